import type { ChildProcess } from 'node:child_process'
import { closeSync, constants, openSync } from 'node:fs'
import { Socket } from 'node:net'
import type { Readable } from 'node:stream'
import { firstLine, IGNORE_SIGNALS, leave, type StartHelper } from '../helper-shell'
import { reopenErrorPipe } from '../own-output'
import { KeptText } from './kept-text'

export interface Aftermath {
  /** Whether processes that the program started still run, and so may hold its standard error open. */
  hasSurvivors: boolean
  /**
   * Whether a signal killed the program. If so, capture does not wait for ever on a stalled reader of its standard
   * error.
   */
  wasKilled: boolean
}

/**
 * Node connects a child's standard streams with sockets, and a child cannot open /dev/stderr if that is a socket. This
 * shell script creates a real pipe instead, and prints its path under /proc.
 */
const PIPE_MAKER = `command -v cat >/dev/null || exit
  exec 3<&0; : | { exec 4<&0; read -r pid _ </proc/self/stat && echo /proc/$pid/fd/4 && read -r _ <&3; }`

/**
 * The script of the writer, a helper shell that copies what capture sends it to the real standard error, so that
 * capture never blocks on a slow reader. When capture is done or has been killed, the writer closes descriptor 4 and
 * copies directly from the program's pipe, for as long as any process keeps that open. If a write fails (status 1), its
 * text is lost, as it would be without capture. If the reader has gone, the writer exits.
 */
const WRITER = `${IGNORE_SIGNALS}
  copy() { until cat; do [ $? = 1 ] || exit; done; }
  copy; exec 4>&-; copy <&3`

/** A pipe holds at most this many bytes, so anything beyond them was written after the program ended. */
const MOST_LEFT_BYTES = 1 << 20
const TICK_MS = 20
/**
 * How long to wait for the program's standard error to close after it has exited. `CLOSING_MS` applies if none of its
 * child processes is left, and `SURVIVORS_MS` if some still run and may keep the pipe open.
 */
const CLOSING_MS = 3000
const SURVIVORS_MS = 200
const STALLED_MS = 2000

interface Pipe {
  write: number
  read: number
  /** A second descriptor for the pipe's read end, in blocking mode, which is given to the WRITER script. */
  writersRead: number
}

async function makePipe(startHelper: StartHelper): Promise<Pipe | null> {
  const maker = startHelper(PIPE_MAKER, ['pipe', 'pipe', 'ignore'], 'own-session')
  try {
    const path = (await firstLine(maker.stdout!)) ?? ''
    const write = openSync(path, constants.O_WRONLY)
    return { write, read: openSync(path, 'r'), writersRead: openSync(path, 'r') }
  } catch {
    return null
  } finally {
    leave(maker)
  }
}

/**
 * A pipe whose contents are forwarded to capture's standard error, without loss and with only a few buffers in flight.
 */
export class Relay {
  private readonly kept = new KeptText()
  private readonly source: Socket
  /** Settles when the writer has written all that it was sent, or has ended. */
  private readonly written: Promise<void>

  private constructor(
    /** The pipe's write end, which becomes the program's standard error. */
    readonly stderr: number,
    read: number,
    private readonly writer: ChildProcess,
  ) {
    this.source = new Socket({ fd: read, readable: true, writable: false })
    this.source.on('data', (bytes: Buffer) => this.kept.add(bytes)).pipe(writer.stdin!, { end: false })
    this.written = new Promise((resolve) => (writer.stdio[4] as Readable).resume().once('close', resolve))
    // If the reader has gone, closing the pipe gives the program SIGPIPE, as it would get without capture.
    writer.once('exit', () => this.source.destroy())
  }

  /** Gives null on a system without /proc, a shell or `cat`. */
  static async start(startHelper: StartHelper): Promise<Relay | null> {
    const pipe = await makePipe(startHelper)
    if (!pipe) return null
    const reopened = reopenErrorPipe()
    const writer = startHelper(WRITER, ['pipe', reopened ?? 2, 'ignore', pipe.writersRead, 'pipe'], 'own-session')
    closeSync(pipe.writersRead)
    if (reopened !== null) closeSync(reopened)
    return new Relay(pipe.write, pipe.read, writer)
  }

  /**
   * Waits until the program's output has reached the reader, and returns the text that was kept. The writer goes on
   * forwarding whatever surviving child processes print later.
   */
  async finish({ hasSurvivors, wasKilled }: Aftermath): Promise<Buffer> {
    closeSync(this.stderr)
    const delivered = this.drain(hasSurvivors ? SURVIVORS_MS : CLOSING_MS).then(() => {
      this.writer.stdin!.end()
      return this.written
    })
    const stalled = new Promise((resolve) => wasKilled && setTimeout(resolve, STALLED_MS).unref())
    await Promise.race([delivered, stalled])
    this.source.destroy()
    leave(this.writer)
    return this.kept.bytes()
  }

  /** Reads on until the pipe closes. Time spent waiting for a slow reader does not count towards `patienceMs`. */
  private drain(patienceMs: number): Promise<void> {
    const { source, writer } = this
    if (source.destroyed) return Promise.resolve()
    const readBefore = source.bytesRead
    let waitedMs = 0
    function stop(): void {
      source.unpipe()
      // This forwards what the stream has already buffered.
      const rest = source.read() as Buffer | null
      if (rest) writer.stdin!.write(rest)
      source.destroy()
    }
    const timer = setInterval(() => {
      if (!source.isPaused()) waitedMs += TICK_MS
      if (waitedMs > patienceMs || source.bytesRead - readBefore > MOST_LEFT_BYTES) stop()
    }, TICK_MS)
    return new Promise((resolve) => source.once('close', () => resolve(clearInterval(timer))))
  }
}
