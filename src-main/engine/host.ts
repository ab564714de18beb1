import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import type { Worker } from 'node:worker_threads'
import { Channel, encodeFrame, type Stop, type Transport } from '../../relay/frames'
import { describeScratchError } from '../files/system-error'
import type { EngineSettings, WorkerSettings } from './settings'
import { type Heap, startEngineThread } from './thread'

/**
 * The time that a cancelled worker has to kill the programs that it started, before it is stopped by force. During the
 * build it also writes its bytecode then, which must not be cut short on a busy machine.
 */
const GRACE_MS = process.env.FAULTLINE_WRITE_CODE_CACHE ? 60_000 : 100
/** The packaged desktop app ignores NODE_OPTIONS. */
const LARGER_HEAP = process.versions.electron
  ? 'use "faultline serve" with NODE_OPTIONS=--max-old-space-size=MEGABYTES'
  : 'set NODE_OPTIONS=--max-old-space-size=MEGABYTES'
const OUT_OF_MEMORY = `it ran out of memory; open less at once, or ${LARGER_HEAP}`

/** Runs one engine in a worker thread, and replaces the worker when it dies or is cancelled. */
export class EngineHost implements Transport {
  readonly scratchFolder = makeScratchFolder()
  private readonly listeners: ((frame: Uint8Array) => void)[] = []
  private readonly retiring = new Set<Promise<void>>()
  private worker: Worker | null = null
  private calls = 0

  /** `started` is a thread from `startEngineThread` that the host takes as its first worker. */
  constructor(
    private readonly workerFile: string,
    private readonly settings: EngineSettings,
    started?: Worker,
    private readonly heap?: Heap,
  ) {
    if (started) this.worker = this.adopt(started)
  }

  onFrame(listener: (frame: Uint8Array) => void): void {
    this.listeners.push(listener)
  }

  send(frame: Uint8Array): void {
    if (frame[0] === Channel.cancel) this.stop('cancelled', 'Cancelled')
    else if (frame[0] === Channel.call) {
      this.calls++
      ;(this.worker ??= this.adopt(startEngineThread(this.workerFile, this.heap))).postMessage(frame)
    }
  }

  /** Disconnects a page that has closed. Its uploads, unpacked files and open inputs stay for the next page. */
  detach(): void {
    this.listeners.length = 0
    this.stop('cancelled', 'Cancelled')
    this.calls = 0
  }

  /** Stops the worker and removes its temporary files. */
  async close(): Promise<void> {
    this.stop('cancelled', 'Cancelled')
    await Promise.all(this.retiring)
    rmSync(this.scratchFolder, { recursive: true, force: true, maxRetries: 3 })
  }

  private adopt(worker: Worker): Worker {
    worker.ref()
    worker.postMessage({
      ...this.settings,
      scratchFolder: this.scratchFolder,
      tableFolder: join(dirname(this.workerFile), 'tables'),
    } satisfies WorkerSettings)
    const died = (cause: string): void => {
      if (this.worker === worker) this.stop('engine-died', `The analysis stopped unexpectedly: ${cause}`)
    }
    worker.on('message', (frame: Uint8Array) => this.worker === worker && this.emit(frame))
    worker.on('error', (error: NodeJS.ErrnoException) =>
      died(error.code === 'ERR_WORKER_OUT_OF_MEMORY' ? OUT_OF_MEMORY : error.message),
    )
    worker.on('exit', (status) => died(`its thread exited with status ${status}`))
    return worker
  }

  private stop(code: Stop['code'], message: string): void {
    const { worker } = this
    if (!worker) return
    this.worker = null
    const retired = retire(worker).finally(() => this.retiring.delete(retired))
    this.retiring.add(retired)
    this.emit(encodeFrame(Channel.stopped, { code, message, calls: this.calls } satisfies Stop))
  }

  private emit(frame: Uint8Array): void {
    for (const listener of this.listeners) listener(frame)
  }
}

function retire(worker: Worker): Promise<void> {
  if (worker.threadId < 0) return Promise.resolve()
  worker.postMessage(encodeFrame(Channel.cancel))
  return new Promise((resolve) => {
    const timer = setTimeout(() => void worker.terminate().then(() => resolve()), GRACE_MS)
    worker.once('exit', () => {
      clearTimeout(timer)
      resolve()
    })
  })
}

function makeScratchFolder(): string {
  try {
    return mkdtempSync(join(tmpdir(), 'faultline-'))
  } catch (error) {
    throw describeScratchError(error)
  }
}
