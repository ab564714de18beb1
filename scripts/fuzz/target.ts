import { once } from 'node:events'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { Worker } from 'node:worker_threads'
import { build } from 'vite'
import type { Outcome, Question, WorkerSetup } from './worker'

const HEAP_MB = 512
const TIME_LIMIT_MS = 10_000

const inProject = (path: string): string => fileURLToPath(new URL(`../../${path}`, import.meta.url))

/** A worker thread cannot load TypeScript. The bundle goes inside node_modules, to find its libraries. */
export async function buildWorker(): Promise<string> {
  const outDir = inProject(`node_modules/.cache/fuzz-${process.pid}`)
  await build({
    configFile: false,
    logLevel: 'error',
    ssr: { noExternal: ['gecko-profiler-demangle', 'xz-decompress'] },
    build: {
      ssr: inProject('scripts/fuzz/worker.ts'),
      outDir,
      target: 'node20',
      rolldownOptions: { output: { entryFileNames: '[name].mjs', chunkFileNames: '[name]-[hash].mjs' } },
    },
  })
  return join(outDir, 'worker.mjs')
}

/** Runs the engine in a thread with a small heap. A thread that runs out of memory or time is replaced. */
export class Target {
  private worker: Promise<Worker> | null = null

  constructor(
    private readonly file: string,
    private readonly scratchFolder: string,
  ) {}

  async try(question: Exclude<Question, 'coverage'>): Promise<Outcome> {
    try {
      return await this.ask<Outcome>(question)
    } catch (error) {
      await this.stop()
      const { name, message } = error as Error
      return { isAnswered: false, fault: name === 'AbortError' ? 'It ran out of time' : message, ranges: [] }
    }
  }

  coverage(): Promise<string[]> {
    return this.ask('coverage')
  }

  async stop(): Promise<void> {
    await (await this.worker)?.terminate()
    this.worker = null
  }

  private async ask<T>(question: Question): Promise<T> {
    const worker = await (this.worker ??= this.start())
    worker.postMessage(question)
    const [reply] = await once(worker, 'message', { signal: AbortSignal.timeout(TIME_LIMIT_MS) })
    return reply as T
  }

  private async start(): Promise<Worker> {
    const workerData: WorkerSetup = {
      scratchFolder: this.scratchFolder,
      tableFolder: inProject('parsers/sass/decoder/tables'),
    }
    const worker = new Worker(this.file, {
      workerData,
      execArgv: [],
      env: { ...process.env, FAULTLINE_DATA_DIR: join(this.scratchFolder, 'data') },
      resourceLimits: { maxOldGenerationSizeMb: HEAP_MB },
    })
    await once(worker, 'message')
    return worker
  }
}
