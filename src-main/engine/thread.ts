import { Worker } from 'node:worker_threads'

/**
 * The heap stays below 2 GiB, from where V8 lets it grow to four times what is in use, and not two.
 * `--max-old-space-size` overrides this.
 */
const HEAP_MB = 2000

/** Starts a thread that loads the engine, and then waits for its `WorkerSettings` as its first message. */
export const startEngineThread = (workerFile: string): Worker =>
  new Worker(workerFile, { resourceLimits: { maxOldGenerationSizeMb: HEAP_MB } })
