import { spawn } from 'node:child_process'
import { chmodSync, existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { describe, expect, it, vi } from 'vitest'
import { planBatches } from '../../../analysis/tasks/audit/audit'
import { CLI, faultline, faultlineJson, temporaryFolder } from '../../helpers/cli'
import { cubinWithoutTable, fixtureBytes, fixturePath, fixtureText } from '../../helpers/fixtures'
import { itWith } from '../../helpers/programs'

const withNvdisasm = itWith('nvdisasm')
const LISTING = fixturePath('code/policy.sm_90.sass')
const FATBIN = fixturePath('binaries/policy.zstd.fatbin')

const broken = ({ findings }) => findings.filter(({ rule }) => rule === 'cache-policy')

function folderOf(files) {
  const folder = temporaryFolder()
  for (const [name, contents] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true })
    writeFileSync(join(folder, name), contents)
  }
  return folder
}

describe('audit of a listing', () => {
  it('shows the cause, the sibling, the pairs and the checks that ran', async () => {
    const { status, stdout } = await faultline(['audit', LISTING, fixturePath('code/policy.sm_90.ptx')])
    expect(status).toBe(1)
    expect(stdout).toContain('healthy sibling stream_tiles<false>')
    expect(stdout).toMatch(/broken +0190, 01a0 +LDGSTS +evict_first +PTX createpolicy 115, 129 → access 119, 133/)
    expect(stdout).toMatch(/paired +0170, 0180 +LDGSTS +evict_first/)
    expect(stdout).toMatch(/Checked 2 functions \(96 instructions\) for .*cache-policy/)
  })

  it.each([
    [['--fail-on', 'never'], 0, ''],
    [['--kernel', 'tiles<false>', '--fail-on', 'warning'], 0, ''],
    [['--kernel', 'ILb1', '--arch', 'sm_90a'], 1, ''],
    [['--kernel', 'gemm'], 2, 'no function has "gemm" in its name'],
    [['--arch', '80'], 2, 'there is no code for sm_80; the inputs have sm_90'],
    [['--arch', 'hopper'], 2, '--arch takes a name such as sm_90'],
    [['--jobs', '0'], 2, '--jobs takes a number'],
  ])('with %j exits with %i', async (options, expected, complaint) => {
    const { status, stderr } = await faultline(['audit', LISTING, ...options])
    expect([status, stderr]).toEqual([expected, complaint && expect.stringContaining(complaint)])
  })

  it('reports on the rest, and still fails, when a named file is unusable', async () => {
    const { status, stdout, stderr } = await faultline([
      'audit',
      fixturePath('code/faults.sm_90.sass'),
      'missing.cubin',
    ])
    expect(status).toBe(2)
    expect(stdout).toContain('1 part of the input could not be read')
    expect(stderr).toMatch(/^faultline: missing.cubin: .*no such file/)
  })

  it.each([
    [[fixturePath('code/policy.sm_90.ptx')], 'there is no machine code'],
    [[fixturePath('binaries/policy.lto.fatbin')], 'there is no machine code'],
  ])('does not pass %j, of which nothing can be checked', async (args, complaint) => {
    expect(await faultline(['audit', ...args])).toEqual({
      status: 2,
      stdout: '',
      stderr: expect.stringContaining(complaint),
    })
  })

  it('does not pass code that nothing can decode', async () => {
    const { status, stderr } = await faultline([
      'audit',
      folderOf({ 'new.cubin': cubinWithoutTable() }),
      '--nvdisasm',
      'none',
    ])
    expect([status, stderr]).toEqual([2, expect.stringMatching(/no table for sm_130.*--nvdisasm/)])
  })
})

describe('audit of a folder', () => {
  it('pairs namesakes, counts unrelated files, and survives a bad file and a loop', async () => {
    const [listing, ptx] = [readFileSync(LISTING), fixtureText('code/policy.sm_90.ptx')]
    const folder = folderOf({
      'a/kernel.sass': listing,
      'a/kernel.ptx': ptx,
      'a/kernel.json': '{}',
      'b/kernel.sass': listing,
      'b/kernel.ptx': `\n${ptx}`,
      'b/lock': '',
      'c/kernel.cubin': (await fixtureBytes('code/policy.sm_90.cubin')).subarray(0, 3000),
    })
    symlinkSync(folder, join(folder, 'loop'))
    const report = await faultlineJson(['audit', folder])
    expect(
      report.policies.filter(({ offset }) => offset === '0x190').map(({ ptx }) => [ptx.module, ptx.createdAt]),
    ).toEqual([
      [join(folder, 'a/kernel.ptx'), [115]],
      [join(folder, 'b/kernel.ptx'), [116]],
    ])
    expect(report.scope).toMatchObject({ modules: 2, unrelatedFiles: 2 })
    expect(report.warnings).toEqual([expect.stringMatching(/c.kernel.cubin: cut off/)])
  })

  it('keeps functions apart across more files than are opened together', async () => {
    const clutter = Array.from({ length: 600 }, (_, nth) => [`m${nth}.json`, '{}'])
    const listing = readFileSync(LISTING)
    const report = await faultlineJson([
      'audit',
      folderOf({ 'a.sass': listing, ...Object.fromEntries(clutter), 'z.sass': listing }),
    ])
    expect(new Set(broken(report).map(({ functionId }) => functionId)).size).toBe(2)
    expect(report.scope.unrelatedFiles).toBe(600)
  })
})

describe('audit of binaries', () => {
  withNvdisasm('gives the same report with one worker and with three', async () => {
    const args = ['audit', ...['binaries/libpolicy.gnu.a.xz', 'code/policy.sm_120.cubin'].map(fixturePath)]
    const one = await faultlineJson([...args, '-j', '1'])
    expect(await faultlineJson([...args, '-j', '3'])).toEqual(one)
    expect(broken(one).map(({ arch }) => arch)).toEqual(['sm_90', 'sm_120'])
    expect(one.policies.find(({ arch }) => arch === 'sm_90').ptx.module).toContain('policy.o, PTX 1 (sm_90a)')
  })

  withNvdisasm('checks identical code once, and reports it at each place', async () => {
    const report = await faultlineJson([
      'audit',
      '--kernel',
      'ILb1',
      folderOf({ one: await withoutPtx(), two: await withoutPtx() }),
    ])
    expect(report.scope.identicalFunctions).toBe(1)
    expect(broken(report).map(({ module }) => module.slice(-3))).toEqual(['one', 'two'])
  })

  withNvdisasm("finds the miscompile in a dump's module, with the exact PTX lines", async () => {
    const report = await faultlineJson(['audit', fixturePath('dumps/policy.nvcudmp.xz'), '--kernel', 'ILb1'])
    expect(report.policies.map(({ ptx }) => [ptx.createdAt, ptx.usedAt])).toEqual([
      [[115], [119]],
      [[129], [133]],
    ])
  })

  withNvdisasm('checks the other cubins of a fatbin in which one is damaged', async () => {
    const bytes = Buffer.from(readFileSync(FATBIN)).fill(0, 80, 84)
    const report = await faultlineJson(['audit', join(folderOf({ damaged: bytes }), 'damaged')])
    expect(report.warnings).toEqual([expect.stringContaining('cubin 1 (sm_80): its zstd data is damaged')])
    expect(broken(report)).toHaveLength(1)
  })

  it.skipIf(process.platform === 'win32')('ends its programs and removes its files when interrupted', async () => {
    const [tools, scratch] = [temporaryFolder(), temporaryFolder()]
    const [program, pids] = [join(tools, 'nvdisasm'), join(tools, 'pids')]
    writeFileSync(program, `#!/bin/sh\necho $$ >>"${pids}"\nexec sleep 60\n`)
    chmodSync(program, 0o755)
    const inputs = folderOf({ 'a.cubin': cubinWithoutTable(), 'b.cubin': cubinWithoutTable(101) })
    const child = spawn(process.execPath, [CLI, 'audit', inputs, '-j', '2', '--nvdisasm', program], {
      env: { ...process.env, TMPDIR: scratch },
    })
    const started = () => (existsSync(pids) ? readFileSync(pids, 'utf8').trim().split('\n') : [])
    await vi.waitFor(() => expect(started()).toHaveLength(2), { timeout: 60_000 })
    child.kill('SIGINT')
    expect(await new Promise((resolve) => child.on('exit', resolve))).toBe(130)
    expect(readdirSync(scratch)).toEqual([])
    const isRunning = (pid) => existsSync(`/proc/${pid}/cwd`)
    await vi.waitFor(() => expect(started().filter(isRunning)).toEqual([]), { timeout: 10_000 })
  })
})

/** The sm_90 cubin of the plain fatbin, which has no line info. */
async function withoutPtx() {
  const fatbin = await fixtureBytes('binaries/policy.plain.fatbin')
  return fatbin.subarray(fatbin.lastIndexOf('\x7fELF'))
}

describe('planBatches', () => {
  const functions = (count, bytes, moduleBytes = 1000) =>
    Array.from({ length: count }, (_, nth) => ({
      id: `${nth}.0`,
      module: `${nth}`,
      arch: nth % 2 ? 80 : 90,
      bytes,
      moduleBytes,
    }))

  it('gives small modules one call for each architecture', () => {
    expect(planBatches(functions(200, 1000), 8).map((batch) => batch.length)).toEqual([100, 100])
  })

  it('bounds the code and the modules that a batch holds, and loses nothing', () => {
    for (const [all, most] of [
      [functions(1000, 100_000), 11],
      [functions(1000, 16, 16 << 20), 4],
    ]) {
      const batches = planBatches(all, 2)
      expect(Math.max(...batches.map((batch) => batch.length))).toBe(most)
      expect(new Set(batches.flat()).size).toBe(1000)
    }
  })
})
