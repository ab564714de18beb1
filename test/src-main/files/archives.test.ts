import { execFileSync } from 'node:child_process'
import { copyFileSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { createRequire } from 'node:module'
import { basename, join } from 'node:path'
import { buffer } from 'node:stream/consumers'
import { gzipSync } from 'node:zlib'
import { zipSync } from 'fflate'
import { pack } from 'tar-stream'
import { describe, expect, it, onTestFinished, vi } from 'vitest'
import { memorySource } from '../../../parsers/bytes/byte-source'
import { LIMITS } from '../../../parsers/limits'
import { unpackArchive } from '../../../src-main/files/archives/unpack-archive'
import { open, triage } from '../../../src-main/library'
import { faultline, faultlineJson, temporaryFolder } from '../../helpers/cli'
import { fixtureBytes, fixturePath } from '../../helpers/fixtures'
import { itWith } from '../../helpers/programs'

const stored = (name) => readFileSync(fixturePath(name))
const zipOf = (files, level = 6) => Buffer.from(zipSync(files, { level }))

function tarOf(files, header = {}) {
  const tar = pack()
  for (const [name, bytes] of Array.isArray(files) ? files : Object.entries(files))
    tar.entry({ name, ...header }, bytes)
  tar.finalize()
  return buffer(tar)
}

function saved(name, bytes, folder = temporaryFolder()) {
  writeFileSync(join(folder, name), bytes)
  return join(folder, name)
}

const WHEEL = {
  'pkg/__init__.py': Buffer.alloc(0),
  'pkg/errors.py': Buffer.from('RuntimeError: CUDA error: an illegal memory access was encountered\n'),
  'pkg/libpolicy.so': await fixtureBytes('binaries/libpolicy.so.xz'),
  'pkg-1.0.dist-info/METADATA': Buffer.from('RuntimeError: CUDA error: misaligned address\n'),
}
const WATCHDOG =
  '[E] Watchdog caught collective operation timeout: WorkNCCL(SeqNum=7, OpType=ALLREDUCE) ran for 600 s\n'
const JOB = {
  './job/rank0.log': Buffer.from(WATCHDOG),
  './job/rank1.nvcudmp.xz': stored('dumps/gather-light.nvcudmp.xz'),
  './job/weights.bin': Buffer.alloc(300_000, 1),
}
const SEVEN_ZIP = Buffer.from('377abcaf271c0004', 'hex')
const culprits = ({ groups }) => groups.filter(({ role }) => role === 'culprit').flatMap(({ members }) => members)

describe.each([0, 6])('a zip at level %i', (level) => {
  async function unpacked(bytes) {
    const job = { folder: temporaryFolder(), spent: { members: 0, bytes: 0 }, isWanted: () => true, report() {} }
    const { members, rest } = await unpackArchive(memorySource(bytes), job)
    return rest || members[0].refusal ? 'refused' : readFileSync(members[0].path)
  }
  const textOf = (size) => Buffer.from(Array.from({ length: size }, (_, at) => 32 + ((at * at) % 89)))

  it.each([0, 1, 65_535, 65_536, 131_070, 200_000])('gives a file of %i bytes as it was', async (size) =>
    expect(textOf(size).equals(await unpacked(zipOf({ a: textOf(size) }, level)))).toBe(true),
  )

  it.each([
    ['checksum', 16],
    ['size', 24],
  ])('refuses a file whose stated %s is another', async (_, field) => {
    const bytes = zipOf({ a: textOf(1001) }, level)
    bytes[bytes.lastIndexOf('PK\x01\x02') + field] ^= 1
    expect(await unpacked(bytes)).toBe('refused')
  })
})

describe('a wheel', () => {
  it('fails the audit of its folder, and its other files are counted', async () => {
    const folder = temporaryFolder()
    const wheel = saved('pkg.whl', zipOf(WHEEL), folder)
    const { status, stdout } = await faultline(['audit', folder, '--format', 'json'])
    const { findings, scope } = JSON.parse(stdout)
    expect(findings[0].module).toBe(`${wheel}/pkg/libpolicy.so, cubin 2 (sm_90a)`)
    expect([status, scope.unrelatedFiles]).toEqual([1, 3])
  })

  it('has no fault for the errors that its source code quotes', async () => {
    const { faults, inputs } = await faultlineJson(['inspect', saved('pkg.whl', zipOf(WHEEL))])
    expect([faults, inputs.length]).toEqual([[], 1])
  })

  it('gives a log its instruction', async () => {
    const wheel = saved('pkg.whl', zipOf({ 'k.cubin': stored('code/faults.sm_90.cubin') }))
    const { faults } = await faultlineJson(['inspect', fixturePath('dumps/gather.sanitizer.txt'), wheel])
    expect(faults[0].instruction).toBe('LDG.E R6, desc[UR4][R6.64]')
  })

  it('is compared whole with another, and so is one folder of it', async () => {
    const build = (policy) => ({ 'a.cubin': stored('code/faults.sm_90.cubin'), 'b.cubin': stored(`code/${policy}`) })
    const [good, bad] = [build('policy.sm_80.cubin'), build('policy.sm_90.cubin')]
    const both = saved('both.zip', zipOf({ good, bad }))
    for (const sides of [
      [saved('good.whl', zipOf(good)), saved('bad.whl', zipOf(bad))],
      [`${both}/good`, `${both}/bad`],
    ]) {
      const { identical, onlyInGood, onlyInBad } = await faultlineJson(['diff', ...sides])
      expect(identical).toBeGreaterThan(1)
      expect([...onlyInGood, ...onlyInBad].map(({ arch }) => arch)).toEqual(['sm_80', 'sm_80', 'sm_90', 'sm_90'])
    }
  })

  it('is extracted under names that stay in the folder', async () => {
    const folder = temporaryFolder()
    const wheel = saved('a.whl', zipOf({ '../../k.cubin': stored('code/policy.sm_90.cubin') }))
    await faultline(['extract', wheel, '-o', folder, '--no-listings'])
    expect(readdirSync(folder)).toContain('a.whl.1.k.cubin.sm_90.cubin')
  })

  it('is opened by the library', async () => {
    // Only the built library has the decoder's tables beside it.
    const built = createRequire(import.meta.url)('gpu-faultline')
    const inputs = await built.open([saved('pkg.whl', zipOf(WHEEL))], { nvdisasm: 'none' })
    expect((await inputs.audit()).findings.map(({ rule }) => rule)).toContain('cache-policy')
    await inputs.close()
  })

  it('with no GPU code is refused by name', async () => {
    const { status, stderr } = await faultline(['audit', saved('pure.whl', zipOf({ 'a.py': Buffer.from('x') }))])
    expect([status, stderr]).toEqual([2, expect.stringMatching(/pure.whl: an archive of 1 file, with no GPU code/)])
  })
})

describe("a job's archive", () => {
  const packedBy = (program) => async () => execFileSync(program, ['-c'], { input: await tarOf(JOB) })
  const shapes = [
    { shape: 'a zip', make: async () => zipOf(JOB) },
    { shape: 'a tarball', make: () => tarOf(JOB) },
    { shape: 'gzip', make: async () => gzipSync(await tarOf(JOB)) },
    { shape: 'zstd', programs: ['zstd'], make: packedBy('zstd') },
    { shape: 'xz', programs: ['xz'], make: packedBy('xz') },
  ]
  for (const { shape, programs = [], make } of shapes)
    itWith(...programs)(`as ${shape} names its culprit, by a path that opens`, async () => {
      const path = saved('artifact', await make())
      const report = await triage([path])
      expect(report).toMatchObject({ passedOver: 1, unusable: [], groups: { length: 2 } })
      expect(culprits(report)).toMatchObject([{ input: `${path}/job/rank1.nvcudmp.xz` }])
      const { inputs, faults } = await faultlineJson(['inspect', culprits(report)[0].input])
      expect([inputs.length, faults[0].thread]).toEqual([1, [6, 0, 0]])
    })

  it('is read inside another, and from standard input', async () => {
    const input = zipOf({ 'node3.tgz': gzipSync(await tarOf(JOB)) })
    const report = await faultlineJson(['triage', '-'], { input })
    expect(culprits(report)).toMatchObject([{ input: 'standard input/node3.tgz/job/rank1.nvcudmp.xz' }])
  })

  it('keeps files of one name apart', async () => {
    const dump = JOB['./job/rank1.nvcudmp.xz']
    const report = await triage([saved('a.tar', await tarOf(['core', 'core'].map((name) => [name, dump])))])
    expect(culprits(report).map(({ input }) => basename(input))).toEqual(['core (older 1)', 'core'])
  })

  it('says so when a path into it names nothing', async () => {
    const { stderr } = await faultline(['inspect', `${saved('a.zip', zipOf(JOB))}/job/rank9`])
    expect(stderr).toMatch(/a.zip\/job\/rank9: .*a.zip holds no such file/)
  })
})

describe('of two members with one name', () => {
  const [BAD, GOOD] = [stored('code/policy.sm_90.cubin'), stored('code/policy-repaired.sm_90.cubin')]
  function twiceInZip(older, newer) {
    // The library that writes it takes each name once.
    const bytes = zipOf({ 'j.cubin': older, 'k.cubin': newer })
    return Buffer.from(bytes.toString('latin1').replaceAll('j.cubin', 'k.cubin'), 'latin1')
  }
  const twiceInTar = (older, newer) =>
    tarOf([
      ['k.cubin', older],
      ['./k.cubin', newer],
    ])
  const auditStatus = async (path) => (await faultline(['audit', path])).status

  it.each([
    ['tarball', twiceInTar],
    ['zip', twiceInZip],
  ])('in a %s the later is the file, and the older has a name of its own', async (_, make) => {
    const [mended, broken] = [saved('a', await make(BAD, GOOD)), saved('b', await make(GOOD, BAD))]
    const paths = [mended, `${mended}/k.cubin`, `${mended}/k.cubin (older 1)`, broken, `${broken}/k.cubin`]
    expect(await Promise.all(paths.map(auditStatus))).toEqual([0, 0, 1, 1, 1])
  })

  it('only the later crash is explained', async () => {
    const dumps = ['trap', 'gather-light'].map((name) => ['core', stored(`dumps/${name}.nvcudmp.xz`)])
    const { faults } = await faultlineJson(['inspect', saved('a.tar', await tarOf(dumps))])
    expect(faults.map(({ kind }) => kind)).toEqual(['illegal-address'])
  })

  it('the older does not stand in for a later one that is cut off', async () => {
    const path = saved('a.tar', (await twiceInTar(GOOD, BAD)).subarray(0, -4000))
    expect(await faultline(['audit', path])).toMatchObject({ status: 2, stdout: '' })
  })

  it.each([
    ['a link to another file replaces the older', 'good.cubin', 0],
    ['a link to itself, as tar stores a file that it is given twice, does not', 'k.cubin', 1],
  ])('%s', async (_, linkname, status) => {
    const tar = pack()
    tar.entry({ name: 'good.cubin' }, GOOD)
    tar.entry({ name: 'k.cubin' }, BAD)
    tar.entry({ name: 'k.cubin', type: 'link', linkname })
    tar.finalize()
    expect(await auditStatus(saved('a.tar', await buffer(tar)))).toBe(status)
  })
})

describe('what is not read', () => {
  const storedBy = {
    gzip: (input) => gzipSync(input, { level: 0 }),
    zstd: (input) =>
      execFileSync('zstd', ['-c', '--fast=100000', '--no-compress-literals'], { input, maxBuffer: 1 << 24 }),
  }
  for (const [program, compress] of Object.entries(storedBy))
    itWith(...(program === 'zstd' ? [program] : []))(
      `is every file of a tarball that fails ${program}'s checksum`,
      async () => {
        const cubin = stored('code/faults.sm_90.cubin')
        const tarball = await tarOf({ 'a.cubin': cubin, 'b.cubin': cubin, 'c.bin': Buffer.alloc(3 << 20, 1) })
        // The second change also breaks a header, where reading the tarball stops, long before the checksum.
        for (const marks of [['gather_rows'], ['gather_rows', 'b.cubin']]) {
          const bytes = compress(tarball)
          for (const mark of marks) bytes[bytes.indexOf(mark)] ^= 1
          expect(await faultline(['audit', saved('a.tar', bytes)])).toMatchObject({
            status: 2,
            stdout: '',
            stderr: expect.stringContaining(`a.tar: its ${program} data is cut off or damaged`),
          })
        }
      },
    )

  it.each([
    ['inside a file', async () => (await tarOf(JOB)).subarray(0, -200_000)],
    ['between two files', async () => (await tarOf(JOB)).subarray(0, -1024)],
    ['in its compressed data', async () => gzipSync(await tarOf(JOB)).subarray(0, -200)],
  ])('in a tarball that is cut %s is named, and the rest is read', async (_, make) => {
    const path = saved('cut.tar', await make())
    const report = await triage([path])
    expect(culprits(report)).toHaveLength(1)
    expect(report.unusable.at(-1)).toEqual({ input: path, reason: expect.stringContaining('cut off') })
    const { status, stdout, stderr } = await faultline(['inspect', path])
    expect([status, stdout, stderr]).toEqual([
      2,
      expect.stringContaining('gather_rows'),
      expect.stringContaining('cut off'),
    ])
  })

  it('is never audited with a changed byte', async () => {
    const bytes = zipOf(
      { 'bad.cubin': stored('code/faults.sm_90.cubin'), 'good.cubin': stored('code/policy.sm_80.cubin') },
      0,
    )
    bytes[9000] ^= 1
    const { status, stdout, stderr } = await faultline(['audit', saved('a.zip', bytes)])
    expect(stdout).toContain('1 part of the input could not be read')
    expect([status, stderr]).toEqual([2, expect.stringContaining('a.zip/bad.cubin: its data in the zip is damaged')])
  })

  it('is named when it is encrypted', async () => {
    const bytes = zipOf({ core: stored('dumps/trap.nvcudmp.xz') })
    bytes[bytes.lastIndexOf('PK\x01\x02') + 8] |= 1
    await expect(open([saved('a.zip', bytes)])).rejects.toThrow('a.zip/core: it is encrypted')
  })

  it.each([
    [SEVEN_ZIP, 'a 7z archive'],
    [Buffer.from('BZh91AY&SY'), 'compressed with bzip2'],
    [gzipSync(gzipSync('x')), 'compressed twice'],
    [zipOf(JOB).subarray(0, -30), 'cut off or damaged'],
  ])('in a folder is not counted as having no crash: %#', async (bytes, cause) => {
    const folder = temporaryFolder()
    saved('rank0.log', WATCHDOG, folder)
    saved('rank1', bytes, folder)
    expect(await triage([folder])).toMatchObject({
      verdict: { headline: expect.stringContaining('1 more file could not be read') },
      unusable: [{ reason: expect.stringContaining(cause) }],
      passedOver: 0,
    })
  })

  it('is in the headline where no fault was found', async () => {
    const inputs = await open([saved('a.zip', zipOf({ 'rank0.log': Buffer.from(WATCHDOG), 'dumps.7z': SEVEN_ZIP }))])
    expect((await inputs.inspect()).verdict.headline).toBe('A collective timed out; 1 file could not be read')
    await inputs.close()
  })

  it('is refused by its stated size, before it is unpacked', async () => {
    const bytes = await tarOf({ big: Buffer.alloc(1) }, { pax: { size: `${2 ** 40}` } })
    await expect(open([saved('a.tar', bytes)])).rejects.toThrow(LIMITS.archiveBytes.of)
  })

  it.each(['a.zip', 'a.tar'])(
    'is refused whole if it has too many files, before most are written: %s',
    async (name) => {
      const limit = vi.spyOn(LIMITS.archiveMembers, 'most', 'get').mockReturnValue(3000)
      onTestFinished(() => limit.mockRestore())
      const files = Object.fromEntries(Array.from({ length: 3001 }, (_, nth) => [`${nth}.py`, Buffer.alloc(0)]))
      const source = memorySource(name === 'a.zip' ? zipOf(files) : await tarOf(files))
      const job = { folder: temporaryFolder(), spent: { members: 0, bytes: 0 }, isWanted: () => true, report() {} }
      expect(await unpackArchive(source, job)).toMatchObject({ members: [], rest: { code: 'too-large' } })
      expect(job.spent.members).toBeLessThan(3000)
    },
  )

  it('is refused past the depth limit', async () => {
    let bytes = stored('code/policy.sm_90.cubin')
    for (let depth = 0; depth <= LIMITS.archiveDepth.most; depth++) bytes = zipOf({ inner: bytes })
    await expect(open([saved('a.zip', bytes)])).rejects.toThrow(LIMITS.archiveDepth.of)
  })

  itWith('xz')('for its dictionary is not called damaged', async () => {
    const bytes = execFileSync('xz', ['-c', '--lzma2=dict=96MiB,mf=hc3'], { input: WATCHDOG })
    await expect(open([saved('a.xz', bytes)])).rejects.toThrow(LIMITS.xzDictionaryBytes.of)
  })
})

it.runIf(process.platform === 'linux')('reads files and folders whose names are not UTF-8', async () => {
  const folder = temporaryFolder()
  const inLatin1 = (name) => Buffer.concat([Buffer.from(folder), Buffer.from(name, 'latin1')])
  mkdirSync(inLatin1('/n\xe9'))
  for (const name of ['/n\xe9/\xe8', '/n\xe9/\xe9']) copyFileSync(fixturePath('dumps/trap.nvcudmp.xz'), inLatin1(name))
  const report = await faultlineJson(['triage', folder])
  expect(culprits(report).map(({ input }) => input.slice(folder.length))).toEqual(['/n\\xe9/\\xe8', '/n\\xe9/\\xe9'])
})
