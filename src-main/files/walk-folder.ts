import { readdirSync, statSync } from 'node:fs'
import { join, resolve } from 'node:path'
import type { InputError } from '../../parsers/errors'
import { nameOfBytes, shownPath, systemPath } from './byte-names'
import { describeSystemError } from './system-error'

export function isFolder(path: string): boolean {
  try {
    return statSync(path).isDirectory()
  } catch {
    return false
  }
}

/**
 * The regular files under some folders, sorted by name. Links are followed, and a file with several names comes once.
 */
export function* walkFolders(
  folders: readonly string[],
  onUnreadable: (path: string, error: InputError) => void,
): Generator<string> {
  const seen = new Set<string>()
  function* visit(path: string): Generator<string> {
    let names: string[] = []
    try {
      // A dangling link is skipped without an error, since it holds no code.
      const stats = statSync(systemPath(path), { bigint: true, throwIfNoEntry: false })
      const identity = stats?.ino ? `${stats.dev}:${stats.ino}` : path
      if (!stats || seen.has(identity)) return
      seen.add(identity)
      if (stats.isFile()) yield path
      else if (stats.isDirectory()) names = readdirSync(systemPath(path), 'buffer').map(nameOfBytes).sort()
    } catch (error) {
      onUnreadable(path, describeSystemError(error, 'cannot be read', 'check its permissions').about(shownPath(path)))
    }
    for (const name of names) yield* visit(join(path, name))
  }
  for (const folder of folders) yield* visit(folder)
}

export interface FoundFile {
  path: string
  name: string
  mayBeUnrelated: true
}

export const foundFile = (path: string): FoundFile => ({ path, name: shownPath(path), mayBeUnrelated: true })

/** Replaces each folder with the files under it. A path that cannot be listed is kept, and fails when it is opened. */
export function expandFolders<T extends { path: string }>(given: readonly T[]): (T | FoundFile)[] {
  const named = given.filter(({ path }) => !isFolder(path))
  const namedPaths = new Set(named.map(({ path }) => resolve(path)))
  const unreadable: string[] = []
  const folders = given.map(({ path }) => path).filter(isFolder)
  const found = [...walkFolders(folders, (path) => unreadable.push(path))].filter(
    (path) => !namedPaths.has(resolve(path)),
  )
  return [...named, ...[...found, ...unreadable].map(foundFile)]
}
