import { accessSync, appendFileSync, constants, statSync } from 'node:fs'
import { InputError } from '../../parsers/errors'
import { homeFolder } from '../cases/home-folder'
import type { Writing } from '../files/output/may-replace'
import { checkOutputFile, writeOutputFile, writingTo } from '../files/output/output-file'
import { saveCaseElsewhere, saveTextElsewhere } from '../files/output/rescue'
import { identityOf, stampOf } from '../files/stamp'
import { isFolder } from '../files/walk-folder'
import { type Invocation, UsageError } from './command'

const WAY_OUT = 'give -o another name'
const STANDARD_INPUT = 0
/** Matches the path of a descriptor. The shell opened that file, and has already emptied it if the user wanted that. */
const DESCRIPTOR = /^\/(?:dev|proc\/self)\/fd\/\d+$/

export interface Destination {
  isColoured: boolean
  /**
   * If the file has become unusable since it was checked, this saves the text elsewhere, and throws an error that says
   * where.
   */
  write(text: string): void
}

/**
 * Gives the path of `-o`, or `-` for standard output. A `~` is expanded here, since a shell leaves it alone in
 * `--output=~/file`.
 */
export function outputPath(invocation: Invocation): string {
  const path = invocation.text('output') ?? '-'
  if (path === '') throw new UsageError('-o was given an empty name')
  return path.replace(/^~(?=[/\\])/, () => homeFolder() ?? '~')
}

/**
 * Lists the inputs that the output must not overwrite. Folders count only if the command searches them, which
 * `capture`, whose operands are a command line, does not.
 */
function inputsOf({ operands }: Invocation, searchesFolders: boolean): (string | number)[] {
  return operands
    .filter((path) => searchesFolders || !isFolder(path))
    .map((path) => (path === '-' ? STANDARD_INPUT : path))
}

function standardStreamAt(path: string): NodeJS.WriteStream | null {
  const identity = path === '-' ? null : identityOf(path)
  if (path === '-' || (identity && identity === identityOf(1))) return process.stdout
  return identity && identity === identityOf(2) ? process.stderr : null
}

function takesStream(path: string): boolean {
  const stats = statSync(path, { throwIfNoEntry: false })
  return stats !== undefined && (stats.isFIFO() || stats.isCharacterDevice() || DESCRIPTOR.test(path))
}

const savedInstead = (error: Error, where: string): InputError =>
  new InputError('unreadable', `${error.message.replace(/;[^;]*$/, '')}; the result is ${where} instead`)

/** Checks `-o` before the work starts. */
export function prepareDestination(invocation: Invocation, searchesFolders: boolean): Destination {
  const path = outputPath(invocation)
  // If the path is the file that standard output or error is redirected to, as /dev/stdout is, replacing that file
  // would lose what is already in it. So the stream is written to instead.
  const stream = standardStreamAt(path)
  if (stream) {
    const isColoured = path === '-' && stream.isTTY && !process.env.NO_COLOR && process.env.TERM !== 'dumb'
    return { isColoured, write: (text) => void stream.write(text) }
  }
  if (writingTo(path, WAY_OUT, () => takesStream(path))) {
    writingTo(path, WAY_OUT, () => accessSync(path, constants.W_OK))
    return { isColoured: false, write: (text) => writingTo(path, WAY_OUT, () => appendFileSync(path, text)) }
  }

  const writing: Writing = { kind: 'report', inputs: inputsOf(invocation, searchesFolders) }
  checkOutputFile(path, writing, WAY_OUT)
  return {
    isColoured: false,
    write(text) {
      try {
        writeOutputFile(path, text, writing, WAY_OUT)
      } catch (error) {
        const saved = saveTextElsewhere(path, text)
        if (!saved) process.stdout.write(text)
        throw savedInstead(error as Error, saved ? `in ${saved}` : 'on standard output')
      }
    },
  }
}

/**
 * Checks `-o` for a case file. Only the engine can write a case, or tell whether an existing one is of the same crash.
 * `isNewCrash` says that the crash is yet to happen, so any existing case is of another crash. The function that is
 * returned calls `save` to write the case.
 */
export function prepareCaseDestination(
  invocation: Invocation,
  isNewCrash: boolean,
): <T>(save: (path: string) => Promise<T>) => Promise<T> {
  const path = outputPath(invocation)
  const inputs = inputsOf(invocation, false)
  checkOutputFile(path, { kind: 'case', inputs, isOfSameCrash: () => !isNewCrash }, WAY_OUT)
  const stamp = stampOf(path)
  return (save) =>
    save(path).catch(async (error: Error & { code?: unknown }) => {
      // If the file is unchanged and was refused for what it holds, nothing went wrong during the work, so the case is
      // not saved elsewhere.
      const wasRefused = error.code !== 'unreadable' && stamp !== null && stamp === stampOf(path)
      const saved = error.name === 'InputError' && !wasRefused ? await saveCaseElsewhere(path, save) : null
      throw saved ? savedInstead(error, `in ${saved}`) : error
    })
}
