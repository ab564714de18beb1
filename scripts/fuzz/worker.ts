// Tries inputs for fuzz.ts, and tells it which blocks of code have run.
import { Session } from 'node:inspector/promises'
import { parentPort, workerData } from 'node:worker_threads'
import type { Range } from './mutate'
import type { TrialRequest } from './trial'

export interface WorkerSetup {
  scratchFolder: string
  tableFolder: string
}

export interface Outcome {
  isAnswered: boolean
  /** The stack trace of an unexpected error, or null if the input was accepted or cleanly refused. */
  fault: string | null
  ranges: Range[]
}

export type Question = (TrialRequest & { wantsRanges: boolean }) | 'coverage'

const inspector = new Session()
inspector.connect()
await inspector.post('Profiler.enable')
await inspector.post('Profiler.startPreciseCoverage', { callCount: false, detailed: true })
// V8 collects coverage only for code that it compiles from here on, so the engine is imported only now.
const { trialsIn } = await import('./trial')
const { FileSource } = await import('../../src-main/files/file-source')

/**
 * The longest read at each offset. Repeats count once, or the header, which every recogniser reads, would get most of
 * the changes.
 */
let reads: Map<number, number> | null = null
// oxlint-disable-next-line typescript/unbound-method
const { read } = FileSource.prototype
FileSource.prototype.read = function (offset, length) {
  if (this.path.endsWith('input')) reads?.set(offset, Math.max(length, reads.get(offset) ?? 0))
  return read.call(this, offset, length)
}

/** The blocks that ran since the last call. */
async function coverage(): Promise<string[]> {
  const { result } = await inspector.post('Profiler.takePreciseCoverage')
  return result
    .filter(({ url }) => url.includes('fuzz'))
    .flatMap(({ url, functions }) =>
      functions.flatMap(({ ranges: blocks }) =>
        blocks.filter(({ count }) => count > 0).map(({ startOffset }) => `${url.slice(-12)}:${startOffset}`),
      ),
    )
}

const { scratchFolder, tableFolder } = workerData as WorkerSetup
const tryInput = trialsIn(scratchFolder, tableFolder)

async function answer(question: Question): Promise<Outcome | string[]> {
  if (question === 'coverage') return coverage()
  reads = question.wantsRanges ? new Map() : null
  try {
    return { isAnswered: await tryInput(question), fault: null, ranges: [...(reads ?? [])] }
  } catch (error) {
    return { isAnswered: false, fault: (error as Error).stack ?? String(error), ranges: [] }
  }
}

parentPort!.on('message', (question: Question) => void answer(question).then((reply) => parentPort!.postMessage(reply)))
parentPort!.postMessage('ready')
