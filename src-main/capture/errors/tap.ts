import type { ChildProcess } from 'node:child_process'
import { closeSync, fstatSync, openSync, readSync } from 'node:fs'
import { isatty } from 'node:tty'
import type { StartHelper } from '../helper-shell'
import { KeptText } from './kept-text'
import { openTerminal } from './pseudo-terminal'
import { type Aftermath, Relay } from './relay'

/** At most this much of the end of a log file is read back. Reading all of a long job's log would delay the answer. */
const MOST_READ_BACK = 1 << 28

/**
 * A tap lets capture read the program's standard error, which is the only place where an assert's text and Python's
 * traceback appear. The program still gets the same kind of stream (a file, a pipe or a terminal) as without capture.
 */
export interface ErrorTap {
  stderr: number | 'pipe'
  follow?(program: ChildProcess): void
  /**
   * Call this when the program has ended. It gives the text that was kept, or null if standard error could not be read.
   */
  finish(aftermath: Aftermath): Promise<Buffer | null>
}

export const NO_TAP: ErrorTap = { stderr: 2, finish: () => Promise.resolve(null) }

export async function tapErrors(startHelper: StartHelper): Promise<ErrorTap> {
  if (process.platform === 'win32') return windowsTap()
  const stats = fstatSync(2)
  if (stats.isFile()) return fileTap(stats.size)
  // A device such as /dev/null is left as it is.
  const relay = isatty(2) || stats.isFIFO() || stats.isSocket() ? await Relay.start(startHelper) : null
  if (!relay) return NO_TAP
  if (!isatty(2)) return relay
  const terminal = await openTerminal(relay.stderr, startHelper)
  if (!terminal) return relay.finish({ hasSurvivors: false, wasKilled: false }).then(() => NO_TAP)
  return {
    stderr: terminal.descriptor,
    follow: (program) => terminal.followSize(program),
    finish(aftermath) {
      terminal.close()
      return relay.finish(aftermath)
    },
  }
}

/** The program writes to the file itself, and capture reads afterwards what was added. */
function fileTap(sizeBefore: number): ErrorTap {
  function readBack(): Buffer | null {
    const kept = new KeptText()
    const piece = Buffer.alloc(1 << 20)
    try {
      const file = openSync('/proc/self/fd/2', 'r')
      const { size } = fstatSync(file)
      // If the file has shrunk, it was truncated during the run, for example by logrotate.
      const start = Math.max(size < sizeBefore ? 0 : sizeBefore, size - MOST_READ_BACK)
      for (let at = start; at < size; at += piece.length)
        kept.add(piece.subarray(0, readSync(file, piece, { position: at })))
      closeSync(file)
    } catch {
      return null
    }
    return kept.bytes()
  }
  return { stderr: 2, finish: () => Promise.resolve(readBack()) }
}

const WINDOWS_DRAIN_MS = 200

/** On Windows, Node forwards the output itself, since `Relay` needs /proc and a shell. */
function windowsTap(): ErrorTap {
  const kept = new KeptText()
  let source: ChildProcess['stderr'] = null
  return {
    stderr: 'pipe',
    follow(program) {
      source = program.stderr
      source?.on('data', (bytes: Buffer) => kept.add(bytes)).pipe(process.stderr)
    },
    async finish() {
      await new Promise((resolve) => setTimeout(resolve, WINDOWS_DRAIN_MS))
      source?.destroy()
      return kept.bytes()
    },
  }
}
