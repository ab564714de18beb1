import { accessSync, constants, lstatSync, readlinkSync, realpathSync, statSync } from 'node:fs'
import { basename, dirname, isAbsolute, join, sep } from 'node:path'
import { InputError } from '../../../parsers/errors'
import { describeSystemError } from '../system-error'
import { requireWritable, writeAtomically } from '../write-atomically'
import { reasonToKeep, type Writing } from './may-replace'

/** Runs `work`, and turns any failure into an error that names `path` and ends in `wayOut`. */
export function writingTo<T>(path: string, wayOut: string, work: () => T): T {
  try {
    return work()
  } catch (error) {
    throw error instanceof InputError ? error : describeSystemError(error, 'cannot be written', wayOut).about(path)
  }
}

/** Where the links in a path lead, also if there is no file yet at their end. */
export function realTarget(path: string): string {
  if (statSync(path, { throwIfNoEntry: false })) return realpathSync.native(path)
  const folder = realpathSync.native(dirname(path))
  if (!lstatSync(path, { throwIfNoEntry: false })) return join(folder, basename(path))
  const target = readlinkSync(path)
  return realTarget(isAbsolute(target) ? target : folder + sep + target)
}

/**
 * Throws unless a file can and may be written there now. It changes nothing, and returns the path without its links.
 */
export function checkOutputFile(given: string, writing: Writing, wayOut: string): string {
  const refusal = (why: string): InputError => new InputError('mismatch', `${given}: ${why}; ${wayOut}`)
  return writingTo(given, wayOut, () => {
    const stats = statSync(given, { throwIfNoEntry: false })
    if (stats?.isDirectory() || given.endsWith('/') || given.endsWith(sep)) throw refusal('it is a folder')
    if (stats && !stats.isFile()) throw refusal('it is not a file')
    const path = realTarget(given)
    if (stats) {
      const reason = reasonToKeep(path, writing)
      if (reason) throw refusal(reason)
      // A rename would replace even a read-only file, so the permission is checked first.
      accessSync(path, constants.W_OK)
    }
    requireWritable(path)
    return path
  })
}

export function writeOutputFile(given: string, contents: Uint8Array | string, writing: Writing, wayOut: string): void {
  const path = checkOutputFile(given, writing, wayOut)
  writingTo(given, wayOut, () => writeAtomically(path, contents))
}
