import { execFileSync } from 'node:child_process'
import { chmodSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { gzipSync } from 'node:zlib'
import { describe, expect, it } from 'vitest'
import { faultline, faultlineJson, ROOT, temporaryFolder } from '../../helpers/cli'
import { FAULTS_SOURCE, fixtureBytes, fixturePath, fixtureText } from '../../helpers/fixtures'
import { itWith, programPath } from '../../helpers/programs'

const DUMP = fixturePath('dumps/gather-light.nvcudmp.xz')
const LISTING = fixturePath('code/faults.sm_90.sass')
const dump = await fixtureBytes('dumps/gather-light.nvcudmp.xz')

function saved(bytes, name = 'input') {
  const path = join(temporaryFolder(), name)
  writeFileSync(path, bytes)
  return path
}

const faultIn = async (file, ...more) =>
  (await faultlineJson(['inspect', file, LISTING, '--nvdisasm', 'none', ...more])).faults[0]

describe('inspect', () => {
  it.each(JSON.parse(readFileSync(join(ROOT, 'examples/examples.json'), 'utf8')))(
    'explains the $name example in full, with no toolkit',
    async ({ name, files }) => {
      const report = await faultlineJson([
        'inspect',
        ...files.map((file) => `examples/${name}/${file}`),
        '--nvdisasm',
        'none',
      ])
      const [site] = [...report.faults, ...report.waits]
      expect(site.instruction ?? site.waitingOn).toMatch(/^(LDG|BAR|CALL)/)
      expect(site.frames[0].text).toBeTruthy()
      expect(report.warnings).toEqual([])
    },
  )

  it('marks the fault apart from where the warp stopped', async () => {
    const { stdout, status } = await faultline([
      'inspect',
      'examples/gather/gather.nvcudmp.xz',
      'examples/gather/gather.sass',
      '--verbose',
    ])
    expect(status).toBe(0)
    expect(stdout).toMatch(/^Illegal address in gather_rows\(float const\*/)
    expect(stdout).toContain('at faults.cu:10   float v = table[index[i]];')
    expect(stdout).toMatch(
      /▶ 0100 {2}LDG.E R6, desc\[UR4\]\[R6.64\] +fault\n.*\n +0120 {2}FADD R9, R6, R6 +the warp stopped here/,
    )
  })

  it('reads gzip, whatever the name', async () => {
    expect((await faultIn(saved(gzipSync(dump), 'dump.txt'))).offset).toBe('0x100')
  })

  itWith('zstd')('reads zstd', async () => {
    expect((await faultIn(saved(execFileSync(programPath('zstd'), ['-c'], { input: dump })))).offset).toBe('0x100')
  })

  it('reads standard input, and leaves no temporary file', async () => {
    const TMPDIR = temporaryFolder()
    const report = await faultlineJson(['inspect', '-', LISTING], { input: gzipSync(dump), env: { TMPDIR } })
    expect(report.faults).toMatchObject([{ input: 'standard input', offset: '0x100' }])
    expect(readdirSync(TMPDIR)).toEqual([])
  })

  it('finds sources under --source-root, and keeps their text from acting on the terminal', async () => {
    const root = temporaryFolder()
    mkdirSync(join(root, 'crashes'))
    writeFileSync(
      join(root, 'crashes/faults.cu'),
      fixtureText(FAULTS_SOURCE).replace('// fault: gather', '\x1b[2J\u009b'),
    )
    expect((await faultIn(DUMP)).frames[0].text).toBeNull()
    expect((await faultIn(DUMP, '--source-root', `/src=${root}`)).frames[0].text).toContain('table[index[i]]')
    const { stdout } = await faultline(['inspect', DUMP, LISTING, '--source-root', root])
    expect(stdout).toContain('table[index[i]];  \\u001b[2J\\u009b')
    expect(stdout).toMatch(/Warning: .*faults.cu has \d+ bytes, and had \d+ at the build/)
  })

  it('still answers when nvdisasm fails', async () => {
    const broken = saved('#!/bin/sh\necho "out of order" >&2\nexit 3\n')
    chmodSync(broken, 0o755)
    // The faulting load, with a bit set that the built-in decoder cannot account for.
    const [load, odd] = [Buffer.from((await faultIn(DUMP)).bytes, 'hex'), Buffer.from(dump)]
    for (let at = odd.indexOf(load); at >= 0; at = odd.indexOf(load)) odd[at + 15] |= 0x80
    const { faults } = await faultlineJson(['inspect', saved(odd), '--nvdisasm', broken])
    expect(faults[0]).toMatchObject({ offset: '0x100', instruction: null, frames: [{ line: 10 }] })
    expect(JSON.stringify(faults[0].unknowns)).toContain('out of order')
  })
})

describe('unusable input gets one line and status 2', () => {
  it.each([
    ['an empty file', Buffer.alloc(0), /it is empty/],
    ['a dump cut off in its header', dump.subarray(0, 30), /cut off/],
    ['a dump cut off before its code', dump.subarray(0, 1000), /cut off .* section table.* No code was found/],
    ['a cut-off gzip file', gzipSync('MOV R1, R2 ;\n'.repeat(99)).subarray(0, -20), /gzip data is cut off/],
    ['a cut-off xz file', readFileSync(DUMP).subarray(0, 40), /xz data is cut off/],
    ['a JSON report', '{ "schemaVersion": 1, "inputs": [], "instruction": "MOV R1, R2 ;" }', /only triage reads/],
    ['prose', 'Dear all,\nthe meeting has moved.\n', /nothing in it is recognised/],
    ['a picture', Buffer.from('89504e470d0a1a0a0000000d49484452', 'hex'), /nothing in it is recognised/],
  ])('%s', async (_, bytes, cause) => {
    const path = saved(bytes)
    const { status, stdout, stderr } = await faultline(['inspect', path])
    expect({ status, stdout, lines: stderr.split('\n').length }).toEqual({ status: 2, stdout: '', lines: 2 })
    expect(stderr).toContain(`faultline: ${path}: `)
    expect(stderr).toMatch(cause)
  })

  it.each([
    [['no-such-file'], /no-such-file: cannot be opened: no such file/],
    [[], /no file was given/],
    [[DUMP, '--format', 'yaml'], /--format takes text, json/],
    [[DUMP, '--frobnicate'], /Unknown option '--frobnicate'/],
    [[DUMP, '--nvdisasm', 'no-such-program'], /no-such-program: not a program/],
  ])('%j', async (args, cause) => {
    const { status, stderr } = await faultline(['inspect', ...args])
    expect({ status, lines: stderr.split('\n').length }).toEqual({ status: 2, lines: 2 })
    expect(stderr).toMatch(cause)
  })

  it('an output that would overwrite an input', async () => {
    const path = saved(dump)
    expect((await faultline(['inspect', path, '-o', path])).status).toBe(2)
    expect(readFileSync(path).equals(dump)).toBe(true)
  })
})
