import { spawn, spawnSync } from 'node:child_process'
import { once } from 'node:events'
import * as fs from 'node:fs'
import { appendFileSync, copyFileSync, existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, it, onTestFinished, vi } from 'vitest'
import { RECORD, writeFolder } from '../../../src-main/files/output/output-folder'
import { CLI, faultline, temporaryFolder } from '../../helpers/cli'
import { cubinWithoutTable, fixtureBytes, fixturePath } from '../../helpers/fixtures'

vi.mock('node:fs', async (original) => {
  const real = await original()
  return { ...real, renameSync: vi.fn(real.renameSync) }
})

const FULL = fixturePath('dumps/gather.nvcudmp.xz')
const OTHER = fixturePath('dumps/policy-light.nvcudmp.xz')
const onUnix = it.skipIf(process.platform === 'win32')

const contentsOf = (folder) =>
  Object.fromEntries(readdirSync(folder).map((name) => [name, readFileSync(join(folder, name), 'latin1')]))
const reproduce = (dump, folder, ...options) => faultline(['reproduce', dump, '-o', folder, ...options])

async function expectRefused(run, folder, name) {
  const before = contentsOf(folder)
  expect(await run()).toEqual({
    status: 2,
    stdout: '',
    stderr: expect.stringContaining(`${join(folder, name)}: it is not what Faultline wrote there`),
  })
  expect(contentsOf(folder)).toEqual(before)
}

describe('reproduce', () => {
  it.each(['repro.py', 'memory.bin'])("keeps a user's %s, and writes nothing", async (name) => {
    const folder = temporaryFolder()
    writeFileSync(join(folder, name), 'mine')
    await expectRefused(() => reproduce(FULL, folder, '--include=memory'), folder, name)
  })

  it('keeps a file of its own that has been edited', async () => {
    const folder = temporaryFolder()
    await reproduce(FULL, folder)
    appendFileSync(join(folder, 'repro.py'), '# tried a smaller grid\n')
    await expectRefused(() => reproduce(OTHER, folder), folder, 'repro.py')
  })

  it('leaves alone a memory.bin that it did not write, and takes away one that it did', async () => {
    const [folder, fresh] = [temporaryFolder(), temporaryFolder()]
    writeFileSync(join(folder, 'memory.bin'), 'mine')
    expect((await reproduce(FULL, folder)).status).toBe(0)
    expect(readFileSync(join(folder, 'memory.bin'), 'utf8')).toBe('mine')

    rmSync(join(folder, 'memory.bin'))
    for (let run = 0; run < 2; run++)
      expect((await reproduce(FULL, folder, '--include=memory')).stdout).toContain('memory.bin')
    await Promise.all([folder, fresh].map((each) => reproduce(OTHER, each)))
    expect(contentsOf(folder)).toEqual(contentsOf(fresh))
  })

  it('runs again on a copy of its files that lacks the record', async () => {
    const folder = temporaryFolder()
    await reproduce(FULL, folder)
    const before = contentsOf(folder)
    rmSync(join(folder, RECORD))
    await reproduce(FULL, folder)
    expect(contentsOf(folder)).toEqual(before)
  })

  it('finds a bad folder before it opens the dump', async () => {
    const { status, stderr } = await reproduce('absent', join(FULL, 'repro'))
    expect([status, stderr]).toEqual([2, expect.stringContaining('part of its path is not a folder')])
  })
})

describe('extract', () => {
  const build = (folder, name) => copyFileSync(fixturePath(`code/${name}.cubin`), join(folder, 'k'))

  it("replaces an earlier build's files and leaves no listing of it, but keeps one with the user's remarks", async () => {
    const [builds, folder, fresh] = [temporaryFolder(), temporaryFolder(), temporaryFolder()]
    const extract = (to, ...options) => faultline(['extract', join(builds, 'k'), '-o', to, ...options])
    build(builds, 'policy.sm_90')
    await extract(folder)
    await extract(folder, '--no-listings')
    expect(readdirSync(folder)).toContain('k.1.sm_90.sass')

    build(builds, 'faults.sm_90')
    for (const each of [folder, fresh]) await extract(each, '--no-listings')
    expect(contentsOf(folder)).toEqual(contentsOf(fresh))

    await extract(folder)
    appendFileSync(join(folder, 'k.1.sm_90.sass'), '// wrong here\n')
    await expectRefused(() => extract(folder), folder, 'k.1.sm_90.sass')
  })

  it('records the files of runs that share a folder at one time', async () => {
    const folder = join(temporaryFolder(), 'parts')
    const cubins = [80, 90, 100, 120].map((arch) => fixturePath(`code/policy.sm_${arch}.cubin`))
    await Promise.all(cubins.map((cubin) => faultline(['extract', cubin, '-o', folder, '--no-listings'])))
    const { [RECORD]: record, ...files } = contentsOf(folder)
    expect(Object.keys(files).filter((name) => name.endsWith('.cubin'))).toHaveLength(4)
    expect(record.match(/\S+$/gm).sort()).toEqual(Object.keys(files).sort())
  })

  onUnix('leaves no folder when it is interrupted', async () => {
    const root = temporaryFolder()
    const [nvdisasm, cubin, started] = ['nvdisasm', 'new.cubin', 'started'].map((name) => join(root, name))
    writeFileSync(nvdisasm, `#!/bin/sh\ntouch "${started}"\nwhile [ -e "${started}" ]; do sleep 0.1; done\n`, {
      mode: 0o755,
    })
    writeFileSync(cubin, cubinWithoutTable())
    const child = spawn(process.execPath, [CLI, 'extract', cubin, '-o', join(root, 'a/b'), '--nvdisasm', nvdisasm])
    const ended = once(child, 'exit')
    await vi.waitFor(() => expect(existsSync(started)).toBe(true), { timeout: 60_000 })
    child.kill('SIGINT')
    expect([(await ended)[0], existsSync(join(root, 'a'))]).toEqual([130, false])
  })
})

describe('a folder is written whole or not at all', () => {
  onUnix('when a later file finds no room', async () => {
    const folder = temporaryFolder()
    const dump = join(temporaryFolder(), 'core')
    writeFileSync(dump, await fixtureBytes('dumps/gather.nvcudmp.xz'))
    await reproduce(OTHER, folder)
    const before = contentsOf(folder)
    const command = [process.execPath, CLI, 'reproduce', dump, '-o', folder, '--include=memory']
    const { stderr } = spawnSync('sh', ['-c', 'ulimit -f 500; exec "$@"', 'sh', ...command])
    expect(stderr.toString()).toContain('memory.bin: cannot be written')
    expect(contentsOf(folder)).toEqual(before)
  })

  it('whichever rename fails', async () => {
    const { renameSync } = await vi.importActual('node:fs')
    const folder = temporaryFolder()
    const write = (files) =>
      writeFolder(folder, async (output) => {
        for (const [name, text] of Object.entries(files)) await output.write([name], [text], [['old']])
      })
    await write({ a: '1', b: '1', old: '1' })
    const before = contentsOf(folder)
    onTestFinished(() => void vi.mocked(fs.renameSync).mockImplementation(renameSync))
    let failures = 0
    for (;;) {
      let calls = 0
      vi.mocked(fs.renameSync).mockImplementation((from, to) => {
        if (calls++ === failures) throw Object.assign(new Error('EIO'), { code: 'EIO', syscall: 'rename' })
        renameSync(from, to)
      })
      const error = await write({ a: '2', b: '2', c: '2' }).catch((error) => error)
      if (!error) break
      expect([error.message, contentsOf(folder)]).toEqual([expect.stringContaining('input/output error'), before])
      failures++
    }
    expect([failures, contentsOf(folder)]).toEqual([8, { a: '2', b: '2', c: '2', [RECORD]: expect.any(String) }])
  })

  it('when a file is edited while the others are being made', async () => {
    const folder = temporaryFolder()
    await writeFolder(folder, (output) => output.write(['a'], ['first']))
    const written = writeFolder(folder, async (output) => {
      await output.write(['a'], ['second'])
      writeFileSync(join(folder, 'a'), 'edited by hand')
    })
    await expect(written).rejects.toThrow('is not what Faultline wrote there')
    expect(contentsOf(folder).a).toBe('edited by hand')
  })
})
