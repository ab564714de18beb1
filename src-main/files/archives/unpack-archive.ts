import { mkdirSync, rmSync } from 'node:fs'
import { join, posix } from 'node:path'
import { isArchive, readArchive } from '../../../parsers/archive/archive'
import { HEAD_SIZE, isDebianPackage, isTar, isZip, unreadContainer } from '../../../parsers/archive/containers'
import type { ByteSource } from '../../../parsers/bytes/byte-source'
import { isElf } from '../../../parsers/elf/header'
import { InputError, type InputErrorCode } from '../../../parsers/errors'
import { isFatbin } from '../../../parsers/fatbin/fatbin'
import { LIMITS, overLimit, requireWithin } from '../../../parsers/limits'
import { isText } from '../../../parsers/text/lines'
import { afterHead, chunksOf } from '../chunks'
import { compressionOf } from '../compression'
import { spool } from '../spool'
import { describeSystemError } from '../system-error'
import { unpackedChunks } from '../unpack-file'
import type { Entry } from './entry'
import { tarEntries } from './tar'
import { zipEntries, zipEntryCount } from './zip'

export interface Refusal {
  code: InputErrorCode
  message: string
}

/** The path that a member was written to, or the reason why it was not. */
type Outcome = { path: string } | { refusal: Refusal }

/** What came of unpacking an archive. It is plain data, so that it can be kept beside the files. */
export interface Unpacked {
  /** `isOlder` is set where a later member was stored under the same name. */
  members: ({ name: string; isOlder: boolean } & Outcome)[]
  /** Why any members after these were not read. */
  rest: Refusal | null
}

/** How many files and bytes an archive, and those inside it, have used of their limits. */
export interface Spent {
  members: number
  bytes: number
}

export interface UnpackJob {
  /** Members are written here, under numbers. */
  folder: string
  spent: Spent
  isWanted: (name: string) => boolean
  report: (done: number) => void
}

const IF_TOO_LARGE = 'unpack it yourself, and give the folder'
/** Source code and a package's description quote the words of errors, and would pass for logs. */
const NO_INPUT =
  /\.(?:py[icx]?|c|cc|cpp|cxx|cuh?|h|hh|hpp|hxx|inl|inc|rs|go|java|[cm]?js|ts|cmake|sh)$|\.(?:dist|egg)-info\/|(?:^|\/)(?:PKG-INFO$|__MACOSX\/|\._[^/]*$)/
/**
 * Writing a file costs far more than counting it. So after this many members, the rest are counted before any more are
 * written.
 */
const MANY_MEMBERS = 2 ** 11
const UNRELATED: Refusal = { code: 'unrecognised', message: 'it is neither GPU code nor a dump nor a log' }

const MAY_MATTER = [isElf, isFatbin, isArchive, isZip, isTar, compressionOf, unreadContainer, isText]

const olderName = (stored: string, nth: number): string => `${stored} (older ${nth})`

function entriesOf(source: ByteSource, report: UnpackJob['report']): AsyncIterable<Entry> | Entry[] {
  if (isZip(source)) return zipEntries(source, report)
  if (isDebianPackage(source))
    return readArchive(source).map(({ name, contents }) => ({
      name,
      size: contents.size,
      contents: chunksOf(contents),
    }))
  const compression = compressionOf(source)
  return tarEntries(compression ? unpackedChunks(source, compression, report) : chunksOf(source, report))
}

/** Counts an archive's members, and stops as soon as there are more than the limit. */
async function memberCount(source: ByteSource): Promise<number> {
  if (isZip(source)) return zipEntryCount(source)
  let [count, bytes] = [0, 0]
  try {
    for await (const { size } of entriesOf(source, () => {}))
      if (++count > LIMITS.archiveMembers.most || (bytes += size) > LIMITS.archiveBytes.most) break
  } catch {
    // The files before the damage are still useful, and unpacking them will report the damage.
  }
  return count
}

function refusalOf(error: unknown): Refusal {
  const { code, message } =
    error instanceof InputError
      ? error
      : describeSystemError(error, 'cannot be unpacked', 'set TMPDIR to a folder with room for it')
  return { code, message }
}

/**
 * Writes out the members that can hold GPU code or tell of a crash. One that is damaged spoils no other, unless they
 * were compressed together. Of several with one name the last has that name, as it would after `tar x` or `unzip -o`.
 */
export async function unpackArchive(
  source: ByteSource,
  { folder, spent, isWanted, report }: UnpackJob,
): Promise<Unpacked> {
  const found: { stored: string; nth: number; outcome: Outcome }[] = []
  const namesakes = new Map<string, number>()
  const earlier = spent.members
  const countedAt = earlier + (isZip(source) ? 1 : MANY_MEMBERS)
  let rest: Refusal | null = null
  try {
    mkdirSync(folder, { recursive: true, mode: 0o700 })
    for await (const { name, size, contents } of entriesOf(source, report)) {
      requireWithin('archiveMembers', ++spent.members, IF_TOO_LARGE)
      if (spent.members === countedAt && earlier + (await memberCount(source)) > LIMITS.archiveMembers.most)
        return { members: [], rest: refusalOf(overLimit('archiveMembers', IF_TOO_LARGE)) }
      requireWithin('archiveBytes', (spent.bytes += size), IF_TOO_LARGE)
      const stored = posix.normalize(`/${name}`).slice(1)
      const nth = (namesakes.get(stored) ?? 0) + 1
      namesakes.set(stored, nth)
      if (!contents || !(isWanted(stored) || isWanted(olderName(stored, nth)))) continue
      const path = join(folder, `${found.length}`)
      const refusal = NO_INPUT.test(stored) ? UNRELATED : await writeOut(contents, path).catch(refusalOf)
      found.push({ stored, nth, outcome: refusal ? { refusal } : { path } })
    }
  } catch (error) {
    rest = refusalOf(error)
    // A changed bit in a cubin would pass for a miscompile, and the checksum does not say which file has it.
    if (rest.code === 'damaged') return { members: [], rest }
  }
  const members = found.map(({ stored, nth, outcome }) => {
    const isOlder = nth < namesakes.get(stored)!
    return { name: isOlder ? olderName(stored, nth) : stored, isOlder, ...outcome }
  })
  return { members: members.filter(({ name }) => isWanted(name)), rest }
}

async function writeOut(contents: NonNullable<Entry['contents']>, path: string): Promise<Refusal | null> {
  if (contents instanceof InputError) throw contents
  let mayMatter = true
  await spool(
    afterHead(contents, HEAD_SIZE, (head) => (mayMatter = MAY_MATTER.some((recognises) => recognises(head)))),
    path,
  )
  if (mayMatter) return null
  rmSync(path)
  return UNRELATED
}
