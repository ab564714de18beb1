import { randomBytes } from 'node:crypto'
import { closeSync, fsyncSync, openSync, readdirSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs'
import { basename, dirname, join } from 'node:path'

/** A temporary file this old was left by a process that was killed. */
const ABANDONED_MS = 60_000

function syncAndClose(descriptor: number): void {
  try {
    fsyncSync(descriptor)
  } finally {
    closeSync(descriptor)
  }
}

export function isAbandoned(path: string, afterMs: number): boolean {
  return Date.now() - (statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? Infinity) > afterMs
}

/** Only 50 characters of the name are used, because a file name may have 255 bytes and a character takes up to 4. */
const temporaryPrefix = (path: string): string => `.${Array.from(basename(path)).slice(0, 50).join('')}.saving-`
const temporaryFor = (path: string): string =>
  join(dirname(path), temporaryPrefix(path) + randomBytes(6).toString('hex'))

/**
 * Writes a trial file as `writeAtomically` will, since permissions alone do not show a full disk or a file server's
 * refusal.
 */
export function requireWritable(path: string): void {
  const temporary = temporaryFor(path)
  const descriptor = openSync(temporary, 'wx')
  try {
    writeFileSync(descriptor, '\n')
  } finally {
    try {
      closeSync(descriptor)
    } finally {
      rmSync(temporary, { force: true })
    }
  }
}

/** Whenever the process or the machine stops, the path has either all of its old contents or all of the new. */
export function writeAtomically(path: string, contents: Uint8Array | string, mode = 0o666): void {
  const folder = dirname(path)
  const prefix = temporaryPrefix(path)
  const temporary = temporaryFor(path)
  try {
    const descriptor = openSync(temporary, 'wx', statSync(path, { throwIfNoEntry: false })?.mode ?? mode)
    try {
      writeFileSync(descriptor, contents)
    } finally {
      syncAndClose(descriptor)
    }
    renameSync(temporary, path)
  } catch (error) {
    rmSync(temporary, { force: true })
    throw error
  }
  try {
    for (const name of readdirSync(folder))
      if (name.startsWith(prefix) && isAbandoned(join(folder, name), ABANDONED_MS)) rmSync(join(folder, name))
    syncAndClose(openSync(folder, 'r'))
  } catch {
    // The file is in place. Windows and some network file systems cannot sync a folder.
  }
}
