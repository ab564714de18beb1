import { inChunks, remember } from '../../../parsers/lazy'
import type { FunctionId } from '../../model/claims'
import type { Audit, FunctionPlace } from '../../model/findings'
import { counted } from '../../model/format'
import { type Selection, selectsArch } from '../../workspace/code/selection'
import type { Progress } from '../../workspace/workspace'
import { inParallel } from '../parallel'
import type { AuditWorker, CheckedBatch, Damage, SurveyedFunction } from './audit-worker'

const MODULES_PER_SURVEY = 32
const PLACES_PER_CALL = 2000
/**
 * A listing is one batch, so that only one worker has to read it. A batch is checked in calls of at most this many
 * functions.
 */
const FUNCTIONS_PER_CALL = 1000

/** Workers that have the same inputs open. */
export interface WorkerPool<Worker> {
  readonly size: number
  /** Waits for a free worker. */
  run<T>(task: (worker: Worker) => Promise<T>): Promise<T>
}

/** The audit of inputs that were open together. */
export interface AuditedCode {
  /** There is an audit for each function that was checked, in the order of the inputs. */
  audits: Audit[]
  /** The architecture of every module, selected or not. */
  archs: (number | null)[]
  modules: number
  identicalFunctions: number
  uncheckedFunctions: number
  /** Why the unchecked functions could not be checked. */
  missing: string[]
  damage: Damage[]
  warnings: string[]
}

/** Runs the checks on every selected function. The result does not depend on the number of workers. */
export async function auditCode(
  pool: WorkerPool<AuditWorker>,
  selection: Selection,
  progress: (update: Progress) => void,
): Promise<AuditedCode> {
  async function share<Item, Result>(
    task: string,
    chunks: Item[][],
    work: (worker: AuditWorker, chunk: Item[]) => Promise<Result>,
    weigh: (item: Item) => number = () => 1,
    workers = pool.size,
  ): Promise<Result[]> {
    const weightOf = (items: Item[]): number => items.reduce((sum, item) => sum + weigh(item), 0)
    const total = weightOf(chunks.flat())
    let done = 0
    if (total > 0) progress({ task, done, total })
    return inParallel(chunks, workers, async (chunk) => {
      const result = await pool.run((worker) => work(worker, chunk))
      progress({ task, done: (done += weightOf(chunk)), total })
      return result
    })
  }

  const modules = await pool.run((worker) => worker.auditModules())
  const selected = modules.filter(({ arch }) => selectsArch(selection, arch)).map(({ id }) => id)
  const surveys = await share(
    `Reading ${counted(selected.length, 'module')}`,
    inChunks(selected, MODULES_PER_SURVEY),
    (worker, ids) => worker.surveyModules(ids, selection),
  )
  const functions = surveys.flatMap((survey) => survey.functions)
  const firstOfKind = new Map<string, SurveyedFunction>()
  const distinct = functions.filter((fn) => remember(firstOfKind, fn.identity, () => fn) === fn)

  const workers = workersFor(distinct, pool.size)
  const batches = planBatches(distinct, workers)
  const checked = await share(
    `Checking ${counted(functions.length, 'function')}`,
    batches,
    checkBatch,
    ({ bytes }) => bytes + 1,
    workers,
  )
  const results = new Map(
    batches.flatMap((batch, nth) => batch.map(({ identity }, at) => [identity, checked[nth]!.audits[at]])),
  )

  const copies = functions.filter((fn) => firstOfKind.get(fn.identity) !== fn && results.get(fn.identity))
  const toPlace = copies.filter(({ identity }) => hasRows(results.get(identity)!)).map(({ id }) => id)
  const placed = await share('Naming identical functions', inChunks(toPlace, PLACES_PER_CALL), (worker, ids) =>
    worker.placeFunctions(ids),
  )
  const places = new Map<FunctionId, FunctionPlace>(placed.flat().map((place) => [place.functionId, place]))

  const audits = functions.flatMap(({ id, identity }) => {
    const audit = results.get(identity)
    return audit ? [movedTo(places.get(id), audit)] : []
  })
  return {
    audits,
    archs: modules.map(({ arch }) => arch),
    modules: new Set(functions.map(({ module }) => module)).size,
    identicalFunctions: copies.length,
    uncheckedFunctions: functions.length - audits.length,
    missing: checked.flatMap(({ missing }) => missing),
    damage: surveys.flatMap(({ damage }) => damage),
    warnings: checked.flatMap(({ warnings }) => warnings),
  }
}

/** If a worker dies, for example by running out of memory, only its batch is left unchecked and the audit continues. */
async function checkBatch(worker: AuditWorker, batch: SurveyedFunction[]): Promise<CheckedBatch> {
  try {
    const parts: CheckedBatch[] = []
    for (const part of inChunks(batch, FUNCTIONS_PER_CALL))
      parts.push(await worker.checkBatch(part.map(({ id }) => id)))
    return {
      audits: parts.flatMap(({ audits }) => audits),
      missing: parts.flatMap(({ missing }) => missing),
      warnings: parts.flatMap(({ warnings }) => warnings),
    }
  } catch (error) {
    const { code, message } = error as Error & { code?: unknown }
    if (code !== 'engine-died') throw error
    return { audits: batch.map(() => null), missing: [`${message}. Try fewer --jobs.`], warnings: [] }
  }
}

function hasRows({ findings, policies }: Audit): boolean {
  return findings.length + policies.length > 0
}

function movedTo(place: FunctionPlace | undefined, audit: Audit): Audit {
  if (!place) return audit
  return {
    ...audit,
    findings: audit.findings.map((finding) => ({ ...finding, ...place })),
    policies: audit.policies.map((use) => ({ ...use, ...place })),
  }
}

/** Starting nvdisasm takes as long as decoding this many bytes, so a smaller batch would mostly be overhead. */
const SMALLEST_BATCH = 1 << 18
/** Bounds a worker's memory, and the size of a reply. */
const LARGEST_BATCH = 1 << 20
/** A batch holds all its modules unpacked, however few of their functions it has. */
const MOST_MODULE_BYTES = 64 << 20

/**
 * A worker checks about this many bytes of code before V8 has finished optimising it. Until then, V8's compiler keeps a
 * second core busy.
 */
const WARM_UP_BYTES = 4 << 20

/**
 * Picks the number of workers. A short audit is faster with half as many as there are cores, which leaves the others to
 * V8's compiler. A very small audit still gets all cores, since it may be waiting on nvdisasm.
 */
function workersFor(functions: readonly SurveyedFunction[], cores: number): number {
  const total = functions.reduce((sum, { bytes }) => sum + bytes, 0)
  return total > LARGEST_BATCH && total < cores * WARM_UP_BYTES ? Math.ceil(cores / 2) : cores
}

/**
 * Splits functions into batches, each of which is one call of the disassembler for one architecture. Their sizes are
 * chosen so that all workers finish at about the same time.
 */
export function planBatches(functions: readonly SurveyedFunction[], workers: number): SurveyedFunction[][] {
  const total = functions.reduce((sum, { bytes }) => sum + bytes, 0)
  const rounds = Math.ceil(total / workers / LARGEST_BATCH) || 1
  const target = Math.max(SMALLEST_BATCH, total / workers / rounds)

  const batches: SurveyedFunction[][] = []
  const filling = new Map<number | null, { batch: SurveyedFunction[]; bytes: number; moduleBytes: number }>()
  for (const fn of functions) {
    const key = fn.bytes === 0 ? null : fn.arch
    const open = remember(filling, key, () => ({ batch: [], bytes: 0, moduleBytes: 0 }))
    if (open.batch.length === 0) batches.push(open.batch)
    if (open.batch.at(-1)?.module !== fn.module) open.moduleBytes += fn.moduleBytes
    open.batch.push(fn)
    open.bytes += fn.bytes
    const isCrowded = open.batch[0]!.module !== fn.module && open.moduleBytes >= MOST_MODULE_BYTES
    if (open.bytes >= target || isCrowded) filling.delete(key)
  }
  // The batches go one architecture after another, so that a worker needs one decoder at a time.
  return batches.sort((a, b) => (a[0]!.arch ?? 0) - (b[0]!.arch ?? 0))
}
