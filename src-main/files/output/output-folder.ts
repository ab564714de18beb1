import { createHash } from 'node:crypto'
import {
  accessSync,
  closeSync,
  constants,
  fsyncSync,
  lstatSync,
  mkdirSync,
  mkdtempSync,
  openSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmdirSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs'
import { dirname, join, resolve } from 'node:path'
import { InputError } from '../../../parsers/errors'
import { whileLocked } from '../lock'
import { stampOf } from '../stamp'
import { describeSystemError } from '../system-error'
import { isAbandoned, requireWritable, writeAtomically } from '../write-atomically'
import { reasonToKeep } from './may-replace'
import { writingTo } from './output-file'

/** The name of a file that lists what Faultline wrote into the folder, in the format of `sha256sum`. */
export const RECORD = '.faultline-written'
const STAGE_PREFIX = '.faultline-saving-'
/** A staging folder that has gained no file for this long was left by a process that was killed. */
const ABANDONED_MS = 24 * 3600_000
const LONGEST_PART = 80
const WAY_OUT = 'give another folder'

type Piece = Uint8Array | string
type Written = [name: string, hash: string][]

/** Makes text from an input into part of a file name: no separator, no leading dot or dash, and not too long. */
function safeNamePart(text: string): string {
  return (
    text
      .replace(/[^\w.-]+/g, '_')
      .slice(0, LONGEST_PART)
      .replace(/^[._-]+|[._-]+$/g, '') || 'unnamed'
  )
}

const nameOf = (parts: readonly string[]): string => parts.map(safeNamePart).join('.')
const exists = (path: string): boolean => lstatSync(path, { throwIfNoEntry: false }) !== undefined

/** Throws unless files can be written into that folder, or it can be made. It changes nothing. */
export function checkOutputFolder(path: string): void {
  writingTo(path, WAY_OUT, () => {
    let nearest = resolve(path)
    while (!statSync(nearest, { throwIfNoEntry: false }) && !exists(nearest)) nearest = dirname(nearest)
    requireWritable(join(nearest, RECORD))
  })
}

/**
 * Has `fill` write files into a folder, which is made if need be. They appear together once it has finished. If
 * anything fails, the folder is as it was before.
 */
export async function writeFolder<T>(path: string, fill: (folder: OutputFolder) => Promise<T>): Promise<T> {
  checkOutputFolder(path)
  const firstMade = writingTo(path, WAY_OUT, () => mkdirSync(resolve(path), { recursive: true }))
  let stage: string | undefined
  try {
    stage = writingTo(path, WAY_OUT, () => mkdtempSync(join(path, STAGE_PREFIX)))
    const folder = new OutputFolder(path, stage)
    const result = await fill(folder)
    await whileLocked(join(path, RECORD), () => folder.commit()).catch((error: unknown) => {
      throw error instanceof InputError ? error : describeSystemError(error, 'cannot be written', WAY_OUT).about(path)
    })
    return result
  } finally {
    tidyUp(resolve(path), stage, firstMade)
  }
}

/** Removes the staging folder, any that killed processes left, and the folders that were made but not filled. */
function tidyUp(path: string, stage: string | undefined, firstMade: string | undefined): void {
  try {
    if (stage) rmSync(stage, { recursive: true, force: true })
    for (const name of readdirSync(path))
      if (name.startsWith(STAGE_PREFIX) && isAbandoned(join(path, name), ABANDONED_MS))
        rmSync(join(path, name), { recursive: true })
    for (let made = path; firstMade && made.length >= firstMade.length; made = dirname(made)) rmdirSync(made)
  } catch {
    // `rmdirSync` fails on a folder that is not empty, and such a folder should stay.
  }
}

/** Gathers files in `stage`, a hidden folder inside the one that they are for. */
export class OutputFolder {
  private readonly staged = new Map<string, { hash: string; outdates: string[] }>()
  /** By name, the stamp that a file had when it was found fit to replace. Hashing memory.bin twice would be slow. */
  private readonly cleared = new Map<string, string | null>()
  private recorded: Written

  constructor(
    private readonly folder: string,
    private readonly stage: string,
  ) {
    this.recorded = this.readRecord()
  }

  /**
   * Returns the path that the file will have. `outdates` names files that belong to an earlier version of this one. If
   * it changes, those that an earlier run wrote are removed, unless they have been edited or are written again.
   */
  async write(
    nameParts: readonly string[],
    pieces: Iterable<Piece> | AsyncIterable<Piece>,
    outdates: readonly (readonly string[])[] = [],
  ): Promise<string> {
    const name = nameOf(nameParts)
    const path = join(this.folder, name)
    const guarded = <T>(work: () => T): T => writingTo(path, WAY_OUT, work)
    const hash = createHash('sha256')
    const descriptor = guarded(() => openSync(join(this.stage, name), 'wx'))
    try {
      for await (const piece of pieces) {
        guarded(() => writeFileSync(descriptor, piece))
        hash.update(piece)
      }
      guarded(() => fsyncSync(descriptor))
    } finally {
      guarded(() => closeSync(descriptor))
    }
    this.staged.set(name, { hash: hash.digest('hex'), outdates: outdates.map(nameOf) })
    this.requireReplaceable(name)
    return path
  }

  /** Call this only under the lock, since runs for other inputs may be adding to the same folder and its record. */
  commit(): void {
    if (this.staged.size === 0) return
    const earlier = (this.recorded = this.readRecord())
    const written: Written = [...this.staged].map(([name, { hash }]) => [name, hash])
    for (const [name] of written) this.requireReplaceable(name)
    const outdated = [...this.staged]
      .filter(([name, { hash }]) => !this.recordedHashes(name).includes(hash))
      .flatMap(([, { outdates }]) => outdates)
      .filter((name) => !this.staged.has(name) && this.reasonToKeep(name) === null)
    const leaving = new Set([...this.staged.keys(), ...outdated])

    // The old and the new hashes are both recorded first, so that the next run can repair the folder after a power cut.
    this.writeRecord([...earlier, ...written])
    const moves: [from: string, to: string][] = []
    function move(from: string, to: string): void {
      renameSync(from, to)
      moves.unshift([from, to])
    }
    try {
      // The old files move into the staging folder with a leading dot, which no staged file's name has.
      for (const name of leaving)
        if (exists(join(this.folder, name))) move(join(this.folder, name), join(this.stage, `.${name}`))
      for (const [name] of written) move(join(this.stage, name), join(this.folder, name))
      this.writeRecord([...earlier.filter(([name]) => !leaving.has(name)), ...written])
    } catch (error) {
      for (const [from, to] of moves) renameSync(to, from)
      this.writeRecord(earlier)
      throw error
    }
  }

  private requireReplaceable(name: string): void {
    const path = join(this.folder, name)
    const reason = writingTo(path, WAY_OUT, () => this.reasonToKeep(name))
    if (reason) throw new InputError('mismatch', `${path}: ${reason}; move it, or ${WAY_OUT}`)
  }

  private reasonToKeep(name: string): string | null {
    const path = join(this.folder, name)
    const stats = lstatSync(path, { throwIfNoEntry: false })
    if (!stats) return null
    if (!stats.isFile()) return 'it is a link or a folder, which Faultline did not make'
    const stamp = stampOf(path)
    if (this.cleared.get(name) === stamp) return null
    // A file that already has the new contents loses nothing, whoever wrote it.
    const hashes = [...this.recordedHashes(name), this.staged.get(name)?.hash ?? []].flat()
    const reason = reasonToKeep(path, { kind: 'known', hashes })
    if (reason) return reason
    accessSync(path, constants.W_OK)
    this.cleared.set(name, stamp)
    return null
  }

  private recordedHashes(name: string): string[] {
    return this.recorded.filter(([each]) => each === name).map(([, hash]) => hash)
  }

  private readRecord(): Written {
    const path = join(this.folder, RECORD)
    const text = writingTo(path, WAY_OUT, () => (stampOf(path) ? readFileSync(path, 'utf8') : ''))
    return [...text.matchAll(/^([\da-f]{64}) {2}(\S+)/gm)].map(([, hash, name]) => [name!, hash!])
  }

  private writeRecord(written: Written): void {
    const path = join(this.folder, RECORD)
    if (written.length === 0) rmSync(path, { force: true })
    else
      writeAtomically(
        path,
        written
          .map(([name, hash]) => `${hash}  ${name}\n`)
          .sort()
          .join(''),
      )
  }
}
