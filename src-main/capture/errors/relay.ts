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

/** Node gives its children sockets, on which /dev/stderr cannot be opened. This makes a pipe, and says where it is. */
const PIPE_MAKER = `command -v cat >/dev/null || exit
  exec 3<&0; : | { exec 4<&0; read -r pid _ </proc/self/stat && echo /proc/$pid/fd/4 && read -r _ <&3; }`

/**
 * The writer copies to the real standard error what capture sends it, so capture never blocks on a slow reader. When
 * capture is done or has been killed, it closes descriptor 4 and copies from the pipe itself, for as long as any process
 * holds that. A failed write (status 1) loses its text, as it would have alone. A reader that has gone ends the writer.
 */
const WRITER = `${IGNORE_SIGNALS}
  copy() { until cat; do [ $? = 1 ] || exit; done; }
  copy; exec 4>&-; copy <&3`

/** A pipe holds at most this, so whatever comes beyond it was written after the program's end. */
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
  /** A second descriptor for the pipe's reading end, in blocking mode. */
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

/** A pipe whose contents go on to capture's standard error, with no byte lost and no more held than a few buffers. */
export class Relay {
  private readonly kept = new KeptText()
  private readonly source: Socket
  /** Settles when the writer has written all that it was sent, or has ended. */
  private readonly written: Promise<void>

  private constructor(
    /** The end to write to. */
    readonly stderr: number,
    read: number,
    private readonly writer: ChildProcess,
  ) {
    this.source = new Socket({ fd: read, readable: true, writable: false })
    this.source.on('data', (bytes: Buffer) => this.kept.add(bytes)).pipe(writer.stdin!, { end: false })
    this.written = new Promise((resolve) => (writer.stdio[4] as Readable).resume().once('close', resolve))
    // With no reader left, the program gets SIGPIPE, as it would have alone.
    writer.once('exit', () => this.source.destroy())
  }

  /** Null where there is no /proc, shell or `cat`. */
  static async start(startHelper: StartHelper): Promise<Relay | null> {
    const pipe = await makePipe(startHelper)
    if (!pipe) return null
    const reopened = reopenErrorPipe()
    const writer = startHelper(WRITER, ['pipe', reopened ?? 2, 'ignore', pipe.writersRead, 'pipe'], 'own-session')
    closeSync(pipe.writersRead)
    if (reopened !== null) closeSync(reopened)
    return new Relay(pipe.write, pipe.read, writer)
  }

  /** Waits until what the program wrote has reached the reader, and leaves the rest to the writer. */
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
      // This sends on what the stream has read ahead.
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
