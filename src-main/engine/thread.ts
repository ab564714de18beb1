import { type ResourceLimits, Worker } from 'node:worker_threads'

/** How much memory an engine's thread gets. `--max-old-space-size` overrides the limit of the old generation. */
export interface Heap {
  limits: ResourceLimits
  /** There is at most one worker for each so many bytes of the machine's memory. */
  bytesPerWorker: number
}

/** This heap stays below 2 GiB, from where V8 lets it grow to four times what is in use, and not two. */
export const USUAL_HEAP: Heap = { limits: { maxOldGenerationSizeMb: 2000 }, bytesPerWorker: 2 ** 30 }

/** Verifying drops all that it has built after each kernel. With this much room, it spends a fifth less time in all. */
export const VERIFYING_HEAP: Heap = {
  limits: { maxYoungGenerationSizeMb: 192, maxOldGenerationSizeMb: 4000 },
  bytesPerWorker: 2 ** 31,
}

/** Starts a thread that loads the engine, and then waits for its `WorkerSettings` as its first message. */
export const startEngineThread = (workerFile: string, heap = USUAL_HEAP): Worker =>
  new Worker(workerFile, { resourceLimits: heap.limits })
