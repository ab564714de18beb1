import { remember } from '../../../parsers/lazy'
import type { SurveyedFunction } from './audit-worker'

/** nvdisasm takes as long to start as to decode this much. */
const SMALLEST_BATCH = 1 << 18
/** Bounds a worker's memory, and the size of a reply. */
const LARGEST_BATCH = 1 << 20
/** A batch holds all its modules unpacked, however few of their functions it has. */
const MOST_MODULE_BYTES = 64 << 20

/** A worker is through this much code before V8 has finished compiling for it, which takes a second core. */
const WARM_UP_BYTES = 4 << 20

/** A short audit is quicker on half the cores. One that is too small to warm anything up may be waiting on nvdisasm. */
export function workersFor(functions: readonly SurveyedFunction[], cores: number): number {
  const total = functions.reduce((sum, { bytes }) => sum + bytes, 0)
  return total > LARGEST_BATCH && total < cores * WARM_UP_BYTES ? Math.ceil(cores / 2) : cores
}

/** Shares functions out into calls of the disassembler, each for one architecture, so that all workers end together. */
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
  // One architecture after another, so that a worker needs one decoder at a time.
  return batches.sort((a, b) => (a[0]!.arch ?? 0) - (b[0]!.arch ?? 0))
}

export function inChunks<T>(items: readonly T[], size: number): T[][] {
  return Array.from({ length: Math.ceil(items.length / size) }, (_, nth) => items.slice(nth * size, (nth + 1) * size))
}
