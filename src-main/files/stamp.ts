import { fstatSync, statSync } from 'node:fs'
import { systemPath } from './byte-names'

/**
 * Gives a value that changes when a path holds another file, or the same file with other contents. Null if it holds no
 * file.
 */
export function stampOf(path: string): string | null {
  try {
    const stats = statSync(path)
    return stats.isFile() ? `${stats.ino} ${stats.size} ${stats.mtimeMs}` : null
  } catch {
    return null
  }
}

/** Gives a value that is the same for every name, link and open descriptor of one file. Null if there is no file. */
export function identityOf(file: string | number): string | null {
  try {
    const options = { bigint: true } as const
    const { dev, ino } = typeof file === 'number' ? fstatSync(file, options) : statSync(systemPath(file), options)
    return ino ? `${dev}:${ino}` : null
  } catch {
    return null
  }
}
