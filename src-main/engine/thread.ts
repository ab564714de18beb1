import { type ResourceLimits, Worker } from 'node:worker_threads'

/** The memory settings of a worker thread. Node's `--max-old-space-size` option overrides `maxOldGenerationSizeMb`. */
export interface Heap {
  limits: ResourceLimits
  /** The default number of workers is at most the machine's memory divided by this. */
  bytesPerWorker: number
}

/**
 * The limit is just under 2 GiB to save memory. Below that, V8 lets a heap grow to twice its live data before it
 * collects garbage, and above it to four times.
 */
export const USUAL_HEAP: Heap = { limits: { maxOldGenerationSizeMb: 2000 }, bytesPerWorker: 2 ** 30 }

/**
 * `inspect` uses one worker and usually finishes within a second. With this larger heap limit, V8 delays its second
 * full garbage collection, which would take about a tenth of that time.
 */
export const INSPECTING_HEAP: Heap = { ...USUAL_HEAP, limits: { maxOldGenerationSizeMb: 4000 } }

/**
 * `verify` discards what it built for a kernel as soon as that kernel is done. A larger heap is collected less often,
 * which saves about a fifth of the CPU time.
 */
export const VERIFYING_HEAP: Heap = {
  limits: { maxYoungGenerationSizeMb: 192, maxOldGenerationSizeMb: 4000 },
  bytesPerWorker: 2 ** 31,
}

/** Starts a thread that loads the engine, and then waits for its `WorkerSettings` as its first message. */
export const startEngineThread = (workerFile: string, heap = USUAL_HEAP): Worker =>
  new Worker(workerFile, { resourceLimits: heap.limits })
