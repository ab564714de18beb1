import { appendFileSync, mkdirSync, readdirSync, statSync } from 'node:fs'
import { dirname, join, resolve } from 'node:path'
import { InputError } from '../../parsers/errors'
import { homeFolder } from '../cases/home-folder'
import { describeSystemError } from '../files/system-error'

const MOST_ENTRIES = 5000

export interface FolderEntry {
  name: string
  path: string
  /** Null for a folder. */
  size: number | null
}

export interface FolderView {
  path: string
  parent: string | null
  /** Folders first. */
  entries: FolderEntry[]
  /** How many more entries the folder holds. */
  omitted: number
  /** Set if a file was asked for; the rest then describes the folder that holds it. */
  file: string | null
}

function entryOf(folder: string, name: string): FolderEntry | null {
  try {
    const path = join(folder, name)
    const stats = statSync(path)
    return stats.isDirectory() || stats.isFile() ? { name, path, size: stats.isFile() ? stats.size : null } : null
  } catch {
    return null
  }
}

/**
 * Lists a folder for a browser, which cannot show a file dialog of the engine's machine. A relative path starts at the
 * folder that is shown, and the empty path is the working folder.
 */
export function listFolder(given: string, shown = ''): FolderView {
  const asked = resolve(shown, given.replace(/^~(?=$|[/\\])/, homeFolder() ?? '~'))
  try {
    const file = statSync(asked).isDirectory() ? null : asked
    const path = file ? dirname(asked) : asked
    const names = readdirSync(path).filter((name) => !name.startsWith('.'))
    const entries = names
      .sort((a, b) => a.localeCompare(b))
      .slice(0, MOST_ENTRIES)
      .flatMap((name) => entryOf(path, name) ?? [])
      .sort((a, b) => Number(a.size !== null) - Number(b.size !== null))
    const parent = dirname(path) === path ? null : dirname(path)
    return { path, parent, entries, omitted: Math.max(0, names.length - MOST_ENTRIES), file }
  } catch (error) {
    throw describeSystemError(error, 'cannot be listed', 'check its path and permissions').about(asked)
  }
}

/**
 * Appends a piece to a file that the page uploads, and returns its path. The file lasts as long as the page's engine.
 */
export function appendUpload(scratchFolder: string, key: string, bytes: Uint8Array): string {
  if (!/^\w{1,64}$/.test(key)) throw new InputError('unreadable', 'an upload is named by letters and digits only')
  const path = join(scratchFolder, 'uploads', key)
  try {
    mkdirSync(dirname(path), { recursive: true })
    appendFileSync(path, bytes, { mode: 0o600 })
    return path
  } catch (error) {
    throw describeSystemError(error, 'the upload cannot be stored', 'set TMPDIR to a folder with room for it')
  }
}
