import { closeSync, constants, fstatSync, openSync, writeSync } from 'node:fs'
import { Writable } from 'node:stream'
import { isatty } from 'node:tty'
import { plainText } from '../../reports/formats/plain-text'
import { isSystemError } from '../files/system-error'

const RETRY_MS = 10
/** How long an optional message waits for room in a full pipe before it is dropped. */
const PATIENCE_MS = 2000

/**
 * If standard error is a pipe, opens it again in non-blocking mode. Unlike a duplicate, the new descriptor does not
 * share that mode with other processes. Null if it is not a pipe, or cannot be reopened.
 */
export function reopenErrorPipe(): number | null {
  try {
    return fstatSync(2).isFIFO() ? openSync('/proc/self/fd/2', constants.O_WRONLY | constants.O_NONBLOCK) : null
  } catch {
    return null
  }
}

function writeAll(descriptor: number, bytes: Uint8Array, patienceMs = Infinity): void {
  const deadline = performance.now() + patienceMs
  for (let done = 0; done < bytes.length;)
    try {
      done += writeSync(descriptor, bytes, done)
    } catch (error) {
      if (!isSystemError(error) || error.code !== 'EAGAIN' || performance.now() > deadline) throw error
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, RETRY_MS)
    }
}

/**
 * Replaces `process.stdout` and `process.stderr` with streams that write synchronously. Node's own streams make a pipe
 * non-blocking for every process that shares it, and those processes' writes then fail when it is full. This must be
 * called before anything has used either stream.
 */
export function leaveSharedOutputAlone(): void {
  for (const [descriptor, name] of [[1, 'stdout'] as const, [2, 'stderr'] as const]) {
    if (isatty(descriptor)) continue
    const value = new Writable({
      write(bytes: Uint8Array, _, done) {
        try {
          writeAll(descriptor, bytes)
        } catch (error) {
          return done(error as Error)
        }
        done()
      },
    })
    Object.defineProperty(process, name, { value })
  }
}

/**
 * Closes the terminal's descriptors just before exit. Node would otherwise restore the terminal modes that it found at
 * start-up, and abort if the terminal has hung up.
 */
export function leaveTerminalAlone(): void {
  const terminals = [1, 2].filter(isatty)
  process.once('exit', () => terminals.forEach((descriptor) => closeSync(descriptor)))
}

function write(descriptor: number, message: string, patienceMs?: number): void {
  try {
    writeAll(descriptor, Buffer.from(`faultline: ${plainText(message)}\n`), patienceMs)
  } catch {
    // A standard error that is full or closed must not change how the job ends.
  }
}

export function tell(message: string): void {
  write(2, message)
}

/**
 * Prints an optional message. If standard error is a full pipe that nobody reads, the message is dropped, so that it
 * does not block the job.
 */
export function tellIfRead(message: string): void {
  const pipe = reopenErrorPipe()
  write(pipe ?? 2, message, PATIENCE_MS)
  if (pipe !== null) closeSync(pipe)
}
