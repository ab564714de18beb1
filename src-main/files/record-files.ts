import { existsSync, readdirSync } from 'node:fs'
import { basename, dirname, join, resolve } from 'node:path'

const DUMP_ENDING = /\.nvcudmp(?:\.(?:xz|gz|zst))?$/
export const RECORD_ENDING = /\.flrec(?:\.(?:xz|gz|zst))?$/
/** What `capture` calls the errors that a program printed. */
export const PRINTED_ERRORS = 'stderr.txt'
const PACKINGS = ['', '.xz', '.gz', '.zst']

function namesake(path: string, ending: RegExp, extension: string): string | null {
  const names = ending.test(path) ? PACKINGS.map((packing) => path.replace(ending, extension + packing)) : []
  return names.find((name) => existsSync(name)) ?? null
}

/** `capture` gives a process's dump and its record one name, with different extensions. */
const recordBeside = (dump: string): string | null => namesake(dump, DUMP_ENDING, '.flrec')
export const dumpBeside = (record: string): string | null => namesake(record, RECORD_ENDING, '.nvcudmp')

export const hasErrorsBeside = (record: string): boolean =>
  RECORD_ENDING.test(record) && existsSync(join(dirname(record), PRINTED_ERRORS))

/**
 * Finds the recorder's files to open along with `path`. For a dump, that is the record beside it. For the stderr that
 * `capture` saved, it is every record in that folder that has no dump.
 */
export function recordsFor(path: string): string[] {
  if (basename(path) !== PRINTED_ERRORS || !existsSync(path)) return [recordBeside(path) ?? []].flat()
  const beside = readdirSync(dirname(path))
    .sort()
    .map((name) => join(dirname(path), name))
  return beside.filter((each) => RECORD_ENDING.test(each) && !dumpBeside(each))
}

/** Gives the paths, followed by any records that belong with them and were not given. */
export function withRecordsBeside(paths: readonly string[]): string[] {
  const given = new Set(paths.map((path) => resolve(path).replace(RECORD_ENDING, '.flrec')))
  const records = paths.flatMap(recordsFor)
  return [...paths, ...records.filter((path) => !given.has(resolve(path).replace(RECORD_ENDING, '.flrec')))]
}
