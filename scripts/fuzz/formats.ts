import { execFileSync } from 'node:child_process'
import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { buffer } from 'node:stream/consumers'
import { fileURLToPath } from 'node:url'
import { gzipSync } from 'node:zlib'
import { unzipSync, zipSync } from 'fflate'
import { pack } from 'tar-stream'
import { memorySource } from '../../parsers/bytes/byte-source'
import { MANIFEST } from '../../reports/case/recognise'
import { sha256 } from '../../src-main/cases/machine'
import { compressionOf } from '../../src-main/files/compression'
import type { Random } from '../random'
import { mutateBytes, mutateJson, mutateText, type Range } from './mutate'

const FIXTURES = fileURLToPath(new URL('../../test/fixtures', import.meta.url))

export interface Seed {
  bytes: Buffer
  /** The paths of unchanged files to open beside the seed. */
  beside: string[]
  /** The ranges that Faultline reads, which the first run fills in. */
  ranges: Range[]
}

export interface Format {
  seeds(): Promise<Seed[]>
  /** Mutates a seed, and may change `bytes` in place. */
  mutate(bytes: Buffer, seed: Seed, all: readonly Seed[], random: Random): Buffer
}

async function fixture(name: string): Promise<Buffer> {
  const stored = readFileSync(join(FIXTURES, name))
  const compression = compressionOf(memorySource(stored))
  return compression ? buffer(compression.unpack([stored])) : stored
}

const seedOf = (bytes: Buffer, beside: string[] = []): Seed => ({
  bytes,
  beside: beside.map((name) => join(FIXTURES, name)),
  ranges: [],
})

/** The fixtures whose paths fit a pattern. */
async function seedsLike(pattern: RegExp, ...beside: string[]): Promise<Seed[]> {
  const names = readdirSync(FIXTURES).flatMap((folder) =>
    readdirSync(join(FIXTURES, folder)).map((name) => `${folder}/${name}`),
  )
  const seeds: Seed[] = []
  for (const name of names.filter((each) => pattern.test(each)).sort()) seeds.push(seedOf(await fixture(name), beside))
  return seeds
}

const both = async (...lists: Promise<Seed[]>[]): Promise<Seed[]> => (await Promise.all(lists)).flat()

const binary = (seeds: Format['seeds']): Format => ({
  seeds,
  mutate: (bytes, { ranges }, _, random) => mutateBytes(bytes, ranges, random),
})

const text = (seeds: Format['seeds']): Format => ({
  seeds,
  mutate: (bytes, _, all, random) =>
    Buffer.from(mutateText(bytes.toString(), [bytes.toString(), random.pick(all).bytes.toString()], random)),
})

/** Changes an entry and updates its hash, or the reader would stop at the wrong hash. */
function mutateCase(bytes: Buffer, random: Random): Buffer {
  let files: Record<string, Uint8Array>
  try {
    files = unzipSync(bytes)
    const name = random.pick(Object.keys(files))
    const old = Buffer.from(files[name]!)
    files[name] = name.endsWith('.json')
      ? Buffer.from(mutateJson(old.toString(), random))
      : mutateBytes(Buffer.from(old), [], random)
    files[MANIFEST] = Buffer.from(Buffer.from(files[MANIFEST]!).toString().replace(sha256(old), sha256(files[name])))
  } catch {
    // An earlier change broke the zip itself.
    return bytes
  }
  const zipped = Buffer.from(zipSync(files, { level: 0, mtime: '2000-01-02' }))
  return random.below(8) === 0 ? mutateBytes(zipped, [], random) : zipped
}

/** What a job or a package might hold: a dump, a log, code, and a file of no interest. */
async function packedFiles(): Promise<Record<string, Buffer>> {
  const names = [
    'dumps/trap.nvcudmp.xz',
    'dumps/gather.sanitizer.txt',
    'code/policy.sm_90.cubin',
    'code/policy.sm_90.ptx',
  ]
  const files = names.map((name) => [name, readFileSync(join(FIXTURES, name))] as const)
  return { ...Object.fromEntries(files), [`${'long/'.repeat(30)}é.py`]: Buffer.from('import os\n') }
}

async function tarOf(files: Record<string, Buffer>): Promise<Buffer> {
  const tar = pack()
  for (const [name, bytes] of Object.entries(files)) tar.entry({ name, mtime: new Date(0) }, bytes)
  tar.finalize()
  return buffer(tar as AsyncIterable<Buffer>)
}

const zipOf = (files: Record<string, Buffer>, level: 0 | 6): Buffer =>
  Buffer.from(zipSync(files, { level, mtime: '2000-01-02' }))

/**
 * Makes a format for archives. Half of its mutations go into the members' headers, which random offsets would seldom
 * hit. `mark` is a pattern that occurs `before` bytes into each header.
 */
const archive = (mark: string, before: number, seeds: () => Promise<Buffer[]>): Format => ({
  seeds: async () => (await seeds()).map((bytes) => seedOf(bytes)),
  mutate(bytes, _, __, random) {
    const headers = [...bytes.toString('latin1').matchAll(new RegExp(mark, 'g'))]
    const ranges = headers.map(({ index }): Range => [Math.max(0, index - before), before + 46])
    return mutateBytes(bytes, random.below(2) ? ranges : [], random)
  },
})

const FAULTS = 'code/faults.sm_90.cubin'

export const FORMATS: Record<string, Format> = {
  dump: binary(() =>
    seedsLike(/^dumps\/(?!gather\.|misal|nested\.|null|shared).*\.xz$|^patterns\/.*(-light|sm-only).*\.xz$/),
  ),
  'cut-dump': binary(() => seedsLike(/^damaged\/(?!no-code)/)),
  cubin: binary(() => seedsLike(/^code\/(policy|faults|tma_matmul.sm_90).*\.cubin$/)),
  fatbin: binary(() => seedsLike(/\.fatbin$/)),
  'host-binary': binary(() => seedsLike(/^binaries\/(policy(\.o)?|libpolicy\.so)\.xz$/)),
  archive: binary(() => seedsLike(/\.a\.xz$/)),
  zip: archive('PK[\\x01-\\x08]{2}', 0, async () => {
    const files = await packedFiles()
    return [zipOf(files, 0), zipOf(files, 6), zipOf({ 'job.tar.gz': gzipSync(await tarOf(files)) }, 0)]
  }),
  tar: archive('ustar', 257, async () => {
    const files = await packedFiles()
    return [await tarOf(files), gzipSync(await tarOf(files)), await tarOf({ 'a.whl': zipOf(files, 6) })]
  }),
  'host-core': binary(() => seedsLike(/^host\/(?!divide-gdb).*\.core\.xz$/, 'host/host-faults.xz')),
  'host-symbols': binary(() => seedsLike(/^host\/host-faults/, 'host/divide.core.xz')),
  record: binary(() =>
    both(
      seedsLike(/^records\/overrun\.flrec/, '../../examples/overrun/train.nvcudmp.xz'),
      seedsLike(/^records\/overrun\.flrec/, 'records/overrun.stderr.txt'),
      seedsLike(/^records\/stream-wait/),
    ),
  ),
  listing: text(() =>
    both(
      seedsLike(/^pastes\/sass-/),
      seedsLike(/^code\/policy.*\.sass$/, 'code/policy.sm_90.ptx'),
      seedsLike(/^code\/policy.*\.sass$/, 'dumps/policy-light.nvcudmp.xz'),
    ),
  ),
  ptx: text(() => seedsLike(/^code\/policy.*\.ptx$/, 'code/policy.sm_90.cubin')),
  log: text(() =>
    both(seedsLike(/^pastes\/(?!sass-)|^(?:reports|sanitizer)\/.*\.txt$/), seedsLike(/^dumps\/.*\.txt$/, FAULTS)),
  ),
  'sanitizer-xml': text(() => seedsLike(/^sanitizer\/.*\.xml$/)),
  mudmp: text(() => seedsLike(/\.mudmp$/)),
  case: { seeds: () => seedsLike(/\.faultline$/), mutate: (bytes, _, __, random) => mutateCase(bytes, random) },
  report: {
    async seeds() {
      const report = unzipSync(await fixture('cases/version-1.faultline'))['report.json']!
      return [seedOf(Buffer.from(report))]
    },
    mutate: (bytes, _, __, random) => Buffer.from(mutateJson(bytes.toString(), random)),
  },
  compressed: binary(async () => {
    const name = 'dumps/trap.nvcudmp.xz'
    const plain = await fixture(name)
    const zstd = execFileSync('zstd', ['-c', '--no-check'], { input: plain })
    return [readFileSync(join(FIXTURES, name)), gzipSync(plain), zstd].map((bytes) => seedOf(bytes))
  }),
}
