import { readFileSync, rmSync, writeFileSync } from 'node:fs'
import { hostname } from 'node:os'
import { basename, dirname, join } from 'node:path'
import { setTimeout as delay } from 'node:timers/promises'
import { isSystemError } from './system-error'
import { isAbandoned } from './write-atomically'

const LOCK_POLL_MS = 25
/**
 * Any lock expires after this long. For a lock from another machine, there is no way to ask whether its holder still
 * runs.
 */
const LONGEST_HOLD_MS = 60_000
/**
 * A holder writes its name into the lock at once, so a lock that stays unnamed for this long was left by a killed
 * process.
 */
const LONGEST_UNNAMED_MS = 2000

function isStale(lock: string): boolean {
  try {
    const [, pid, host] = /^(\d+) (.*)$/.exec(readFileSync(lock, 'utf8')) ?? []
    if (host === hostname()) process.kill(Number(pid), 0)
    return isAbandoned(lock, pid ? LONGEST_HOLD_MS : LONGEST_UNNAMED_MS)
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException
    return code === 'ESRCH' || (code !== 'ENOENT' && isAbandoned(lock, LONGEST_HOLD_MS))
  }
}

/** Keeps out other processes that lock the same path, by a file beside it. */
export async function whileLocked<T>(path: string, work: () => T): Promise<T> {
  const lock = join(dirname(path), `.${basename(path)}.lock`)
  for (;;) {
    try {
      writeFileSync(lock, `${process.pid} ${hostname()}`, { flag: 'wx' })
      break
    } catch (error) {
      if (!isSystemError(error) || error.code !== 'EEXIST') throw error
      if (isStale(lock)) rmSync(lock, { force: true })
      else await delay(LOCK_POLL_MS)
    }
  }
  try {
    return work()
  } finally {
    rmSync(lock, { force: true })
  }
}
