import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { createInterface } from 'node:readline'
import { text } from 'node:stream/consumers'
import { expect, it, onTestFinished } from 'vitest'
import { CLI, faultline, temporaryFolder } from '../../helpers/cli'
import { fixturePath } from '../../helpers/fixtures'

const DUMP = fixturePath('dumps/gather-light.nvcudmp.xz')

/** Only root could take a uid that passwd lacks, so this makes Node fail as it does for one when HOME is unset. */
const NO_ACCOUNT = `
const os = require('node:os')
os.homedir = os.userInfo = () => {
  throw Object.assign(new Error('A system error occurred: ENOENT'), { code: 'ERR_SYSTEM_ERROR' })
}`

it.each([
  ['inspect', DUMP],
  ['inspect', DUMP, '--format', 'markdown'],
  ['inspect', DUMP, '-o', 'HERE/crash.faultline'],
  ['audit', fixturePath('code/policy-repaired.sm_90.cubin')],
  ['triage', DUMP, '--redact'],
  ['reproduce', DUMP, '-o', 'HERE/repro'],
  ['capture', '--dump-dir', 'HERE', '--', process.execPath, '-e', '0'],
])('%s works for an account with no home and no name (%#)', async (...args) => {
  const folder = temporaryFolder()
  writeFileSync(join(folder, 'no-account.cjs'), NO_ACCOUNT)
  const unset = { HOME: undefined, USER: undefined, XDG_DATA_HOME: undefined, FAULTLINE_DATA_DIR: undefined }
  const { status, stderr } = await faultline(
    args.map((word) => word.replace(/^HERE/, folder)),
    { env: { ...unset, NODE_OPTIONS: `--require ${JSON.stringify(join(folder, 'no-account.cjs'))}` } },
  )
  expect(status, stderr).toBe(0)
})

it.skipIf(process.platform === 'win32')('serve outlives SIGUSR1, and opens no debugger for it', async () => {
  const server = spawn(process.execPath, ['--inspect-port=0', CLI, 'serve', '--port', '0'])
  onTestFinished(() => void server.kill())
  const errors = text(server.stderr)
  const [url] = await once(createInterface(server.stdout), 'line')
  server.kill('SIGUSR1')
  expect(await (await fetch(url)).text()).toContain('<script')
  server.kill('SIGINT')
  expect(await errors).not.toContain('Debugger')
})
