import { accessSync, constants, mkdtempSync, readdirSync, rmSync, statfsSync, statSync } from 'node:fs'
import { hostname, tmpdir } from 'node:os'
import { join, resolve } from 'node:path'
import { stateOf } from '../processes'

const SHARED_MEMORY = '/dev/shm'
/** /dev/shm is used only if it has this much free. In a container it often has only 64 MiB, which the program needs. */
const AMPLE_BYTES = 4 * 2 ** 30

/**
 * Prefers shared memory: the recorder writes there most cheaply, and no failing disk or network can kill the program.
 */
function placeForRecords(): string {
  try {
    const { bavail, bsize } = statfsSync(SHARED_MEMORY)
    accessSync(SHARED_MEMORY, constants.W_OK)
    if (bavail * bsize >= AMPLE_BYTES) return SHARED_MEMORY
  } catch {
    // /dev/shm is missing or is not writable.
  }
  return resolve(tmpdir())
}

/**
 * Removes the record folders of captures that were killed before they could clean up. In /dev/shm, those would take up
 * memory until the machine restarts.
 */
function removeAbandoned(place: string, prefix: string): void {
  for (const name of readdirSync(place))
    if (name.startsWith(prefix) && !stateOf(Number.parseInt(name.slice(prefix.length))))
      rmSync(join(place, name), { recursive: true, force: true })
}

/** Makes the private folder in which a run's records are written. */
export function makeRecordFolder(): string {
  const place = placeForRecords()
  // Containers and machines may share this folder, and a process id is meaningful only within its own PID namespace.
  const namespace = statSync('/proc/self/ns/pid', { throwIfNoEntry: false })?.ino
  const prefix = `faultline-records-${hostname()}-${namespace}-${process.getuid!()}-`
  try {
    if (namespace) removeAbandoned(place, prefix)
  } catch {
    // A failure to clean up after earlier runs must not keep this run from starting.
  }
  return mkdtempSync(join(place, `${prefix}${process.pid}-`))
}
