import { existsSync, mkdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { afterEach, describe, expect, it, vi } from 'vitest'
import { runWindow } from '../../../src-main/electron/runtime'
import { temporaryFolder } from '../../helpers/cli'

const WORKING = '#!/bin/sh\necho "faultline: the window is up"\n'

/** A program whose electron package has an installer that asks no server, as when the archive is in its cache. */
function programWith(unpackingMs) {
  const folder = temporaryFolder()
  const electron = join(folder, 'node_modules/electron')
  mkdirSync(join(electron, 'dist'), { recursive: true })
  writeFileSync(join(electron, 'index.js'), '')
  writeFileSync(
    join(electron, 'install.js'),
    `const { writeFileSync } = require('node:fs')
    setTimeout(() => {
      writeFileSync(__dirname + '/dist/electron', ${JSON.stringify(WORKING)}, { mode: 0o755 })
      writeFileSync(__dirname + '/path.txt', 'electron')
    }, ${unpackingMs})`,
  )
  for (const [name, value] of [
    ['FAULTLINE_OFFLINE', '0'],
    ['DISPLAY', ':none'],
    ['ELECTRON_OVERRIDE_DIST_PATH', ''],
  ])
    vi.stubEnv(name, value)
  const run = () =>
    runWindow(folder, temporaryFolder(), { request: { files: [] }, settings: {} }, new AbortController().signal)
  return { electron, run }
}

afterEach(() => vi.unstubAllEnvs())

describe.skipIf(process.platform !== 'linux')("Electron's runtime", () => {
  it('is installed again if it was left half unpacked', async () => {
    const { electron, run } = programWith(0)
    writeFileSync(join(electron, 'dist/electron'), '#!/bin/sh\nexit 1\n', { mode: 0o755 })
    await run()
    expect(existsSync(join(electron, 'path.txt'))).toBe(true)
  })

  it('may take longer to unpack than a server may take to answer', async () => {
    await expect(programWith(6500).run()).resolves.toBeUndefined()
  })
})
