import { existsSync, readdirSync } from 'node:fs'
import { basename, dirname, resolve } from 'node:path'
import { present } from '../../parsers/lazy'

const DUMP_ENDING = /\.nvcudmp(?:\.(?:xz|gz|zst))?$/
export const RECORD_ENDING = /\.flrec(?:\.(?:xz|gz|zst))?$/
/** The name of the file in which `capture` saves the errors that a program printed. */
export const PRINTED_ERRORS = 'stderr.txt'
const PACKINGS = ['', '.xz', '.gz', '.zst']

/** The files among which a dump's record is looked for. They are on the disk, or members of an archive. */
export interface Listing {
  has(path: string): boolean
  /** The paths of the files in the same folder. */
  beside(path: string): string[]
}

const DISK: Listing = {
  has: existsSync,
  beside: (path) => readdirSync(dirname(path)).map((name) => sibling(path, name)),
}

export const listingOf = (paths: ReadonlyMap<string, unknown>): Listing => ({
  has: (path) => paths.has(path),
  beside: (path) => [...paths.keys()].filter((each) => dirname(each) === dirname(path)),
})

const sibling = (path: string, name: string): string => path.slice(0, -basename(path).length) + name

function namesake(path: string, ending: RegExp, extension: string, files: Listing): string | null {
  const names = ending.test(path) ? PACKINGS.map((packing) => path.replace(ending, extension + packing)) : []
  return names.find((name) => files.has(name)) ?? null
}

/** `capture` gives a process's dump and its record one name, with different extensions. */
export const dumpBeside = (record: string, files = DISK): string | null =>
  namesake(record, RECORD_ENDING, '.nvcudmp', files)

export const hasErrorsBeside = (record: string, files = DISK): boolean =>
  RECORD_ENDING.test(record) && files.has(sibling(record, PRINTED_ERRORS))

/**
 * Finds the recorder's files to open along with `path`. For a dump, that is the record beside it. For the stderr that
 * `capture` saved, it is every record in that folder that has no dump.
 */
export function recordsFor(path: string, files = DISK): string[] {
  if (basename(path) !== PRINTED_ERRORS || !files.has(path))
    return present([namesake(path, DUMP_ENDING, '.flrec', files)])
  return files
    .beside(path)
    .filter((each) => RECORD_ENDING.test(each) && !dumpBeside(each, files))
    .sort()
}

/** Gives the paths, followed by any records that belong with them and were not given. */
export function withRecordsBeside(paths: readonly string[]): string[] {
  const given = new Set(paths.map((path) => resolve(path).replace(RECORD_ENDING, '.flrec')))
  const records = paths.flatMap((path) => recordsFor(path))
  return [...paths, ...records.filter((path) => !given.has(resolve(path).replace(RECORD_ENDING, '.flrec')))]
}
