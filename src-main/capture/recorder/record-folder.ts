import { accessSync, constants, mkdtempSync, readdirSync, rmSync, statfsSync, statSync } from 'node:fs'
import { hostname, tmpdir } from 'node:os'
import { join, resolve } from 'node:path'
import { stateOf } from '../processes'

const SHARED_MEMORY = '/dev/shm'
/** A container often has only 64 MiB there, which the program needs itself. */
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
    // This system has none that can be used.
  }
  return resolve(tmpdir())
}

/** A capture that was killed outright has left its records, which would hold memory until the machine restarts. */
function removeAbandoned(place: string, prefix: string): void {
  for (const name of readdirSync(place))
    if (name.startsWith(prefix) && !stateOf(Number.parseInt(name.slice(prefix.length))))
      rmSync(join(place, name), { recursive: true, force: true })
}

/** Makes the private folder in which a run's records are written. */
export function makeRecordFolder(): string {
  const place = placeForRecords()
  // Containers and machines may share the place, and a process id means something only within its own namespace.
  const namespace = statSync('/proc/self/ns/pid', { throwIfNoEntry: false })?.ino
  const prefix = `faultline-records-${hostname()}-${namespace}-${process.getuid!()}-`
  try {
    if (namespace) removeAbandoned(place, prefix)
  } catch {
    // Tidying up after others must not keep this run from starting.
  }
  return mkdtempSync(join(place, `${prefix}${process.pid}-`))
}
