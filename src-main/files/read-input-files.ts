import type { Input } from '../../analysis/workspace/inputs/input'
import { counted } from '../../analysis/model/format'
import type { Progress } from '../../analysis/workspace/workspace'
import { InputError } from '../../parsers/errors'
import { isHostBinary } from '../../parsers/fatbin/host-binary'
import type { FileSource } from './file-source'
import { type Opened, openMembers } from './open-members'
import { readAnyInput } from './read-any-input'

export interface InputFile {
  path: string
  /** What to call the file, if not by its path. */
  name?: string
  /** True if the file was found in a folder or an archive, so that it is no error if it is no input. */
  mayBeUnrelated?: boolean
}

export interface ReadFile {
  /** The file stays open, since the input is read lazily. */
  source: FileSource
  input: Input
  /** A program with no GPU code is useful only beside a host core. This is the error to give if there is no core. */
  withoutCore?: InputError
}

export type OnUnusable = (file: InputFile, error: InputError) => void

/** The result of opening one file. An archive can give many inputs, and many errors. */
interface Outcome {
  file: InputFile
  isArchive: boolean
  read: ReadFile[]
  refused: { name: string; error: InputError }[]
}

export const isUnrelated = ({ code }: InputError): boolean => code === 'unrecognised' || code === 'empty'

/**
 * Reads files that are to be open together, with each archive's members in its place. If it rejects, none is left open.
 * Without `onUnusable`, it rejects for a file that gives nothing, and an archive's unread members are noted in
 * `unread`.
 */
export async function readInputFiles(
  files: readonly InputFile[],
  scratchFolder: string,
  progress: (update: Progress) => void,
  onUnusable?: OnUnusable,
): Promise<ReadFile[]> {
  const outcomes: Outcome[] = []
  try {
    for (const file of files) {
      const outcome: Outcome = { file, isArchive: true, read: [], refused: [] }
      outcomes.push(outcome)
      for await (const opened of openMembers(file, scratchFolder, progress)) {
        outcome.isArchive = opened.archive !== null
        const result = opened.isReplaced
          ? passOver(opened)
          : 'error' in opened
            ? opened.error
            : await readOpened(opened, progress)
        if (result instanceof InputError) outcome.refused.push({ name: opened.name, error: result })
        else outcome.read.push(result)
      }
      if (!onUnusable && outcome.read.length === 0) throw whyUnusable(outcome)
    }
    const hasCore = outcomes.some(({ read }) => read.some(({ input }) => input.hostCore))
    for (const outcome of outcomes) {
      if (!hasCore) refuseBarePrograms(outcome)
      accountFor(outcome, onUnusable)
    }
    return outcomes.flatMap(({ read }) => read)
  } catch (error) {
    for (const { source } of outcomes.flatMap(({ read }) => read)) source.close()
    throw error
  }
}

/**
 * Skips an older copy of an archive member, as `tar -u` leaves, so that it is not opened along with its replacement.
 */
function passOver(opened: Opened): InputError {
  if ('source' in opened) opened.source.close()
  return new InputError('unrecognised', 'a later file of the same name replaces it').about(opened.name)
}

function refuseBarePrograms(outcome: Outcome): void {
  for (const { source, input, withoutCore } of outcome.read) {
    if (!withoutCore) continue
    source.close()
    outcome.refused.push({ name: input.name, error: withoutCore })
  }
  outcome.read = outcome.read.filter(({ withoutCore }) => !withoutCore)
}

function accountFor(outcome: Outcome, onUnusable?: OnUnusable): void {
  const { file, isArchive, read, refused } = outcome
  const unread = refused.filter(({ error }) => !isUnrelated(error)).map(({ error }) => error.message)
  if (!onUnusable) {
    if (read.length === 0) throw whyUnusable(outcome)
    if (unread.length > 0) read[0]!.input.unread = unread
  } else if (read.length === 0 && (!isArchive || unread.length === 0)) onUnusable(file, whyUnusable(outcome))
  else for (const { name, error } of refused) onUnusable({ ...file, name, mayBeUnrelated: true }, error)
}

function whyUnusable({ file: { path, name = path }, isArchive, refused }: Outcome): InputError {
  const telling = refused.find(({ error }) => !isArchive || !isUnrelated(error))
  const nothing = `an archive of ${counted(refused.length, 'file')}, with no GPU code, dump or log among them; give the one that has them`
  return telling?.error ?? new InputError('unrecognised', nothing).about(name)
}

async function readOpened(
  { name, archive, source }: Extract<Opened, { source: unknown }>,
  progress: (update: Progress) => void,
): Promise<ReadFile | InputError> {
  const task = `Reading ${archive ?? name}`
  const inArchive = archive === null ? {} : { archive }
  try {
    progress({ task, done: null, total: null })
    const input = await readAnyInput(name, source, (done) => progress({ task, done, total: source.size }))
    // A case is read whole, and Windows cannot save over a file that is held open.
    if (input.savedCase) source.close()
    return { source, input: Object.assign(input, inArchive) }
  } catch (error) {
    if (error instanceof InputError && error.code === 'unrecognised' && isHostBinary(source)) {
      const input = { name, formats: ['host binary'], size: source.size, hostBinary: source, ...inArchive }
      return { source, input, withoutCore: error }
    }
    source.close()
    if (error instanceof InputError) return error
    throw error
  }
}
