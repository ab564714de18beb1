import { appendFileSync, copyFileSync, readFileSync, renameSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, it } from 'vitest'
import { FileSource } from '../../../src-main/files/file-source'
import { engineOn } from '../../helpers/engine'
import { temporaryFolder } from '../../helpers/cli'
import { fixturePath } from '../../helpers/fixtures'

function copyOf(fixture) {
  const path = join(temporaryFolder(), 'input')
  copyFileSync(fixturePath(fixture), path)
  return path
}

const REBUILT = readFileSync(fixturePath('code/policy-repaired.sm_90.cubin'))

it('refuses to read on in a file that was written over, and still saves a note', async () => {
  const path = copyOf('code/policy.sm_90.cubin')
  const { engine, add } = await engineOn([path])
  const source = new FileSource(path)
  writeFileSync(path, REBUILT)
  await expect(engine.listing('0.0')).rejects.toThrow(`${path}: it has changed since it was opened`)
  expect(await engine.changedFiles()).toEqual([path])
  await add({ kind: 'title' }, 'kept')
  expect(source.isOverwritten()).toBe(true)
  source.close()
})

it('reads on in a file that was renamed over, and in a log that grows, but tells of both', async () => {
  const [cubin, log] = ['code/policy.sm_90.cubin', 'dumps/policy.sanitizer.txt'].map(copyOf)
  const { engine } = await engineOn([cubin, log])
  const sizes = await engine.sizes('0.0')
  writeFileSync(`${cubin}.new`, REBUILT)
  renameSync(`${cubin}.new`, cubin)
  appendFileSync(log, 'one more line\n')
  expect(await engine.sizes('0.0')).toEqual(sizes)
  expect(await engine.changedFiles()).toEqual([cubin, log])
})
