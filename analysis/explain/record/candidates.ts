import { memorySource } from '../../../parsers/bytes/byte-source'
import { findSignature } from '../../../parsers/bytes/search'
import type { Dim3 } from '../../../parsers/cuda-core/row'
import { groupBy } from '../../../parsers/lazy'
import type { History } from '../../history/history'
import { isLaunch, type LaunchStep } from '../../history/timeline'
import type { ExplainedFault } from '../../model/facts'
import { baseName } from '../../model/format'
import { nameFit, parseName } from '../../workspace/code/parse-name'

/** The most kernels whose code is searched for an assert's file name. */
const MOST_KERNELS = 128

const isWithin = (index: Dim3 | null, size: Dim3): boolean => index?.every((each, axis) => each < size[axis]!) ?? true

/** Keeps the launches whose kernels pass a test, which is made once for each kernel. */
function byKernel(launches: readonly LaunchStep[], passes: (launch: LaunchStep, nth: number) => boolean): LaunchStep[] {
  const groups = groupBy(launches, ({ event }) => `${event.kernel} ${event.code}`)
  const kept = new Set(groups.filter(([first], nth) => passes(first!, nth)).flat())
  return launches.filter((each) => kept.has(each))
}

/**
 * Whether a launch could have printed an assert from `file`, which needs its module to contain that file name. It is
 * also true if the kernel's code is not available.
 */
function mayPrint(history: History, { event }: LaunchStep, file: string): boolean {
  const origin = history.functionOf(event)?.origin
  if (!origin || !('cubin' in origin)) return true
  const { elf } = origin.cubin
  const strings = memorySource(elf.bytes(elf.find('.nv.global.init')))
  return findSignature(strings, [...new TextEncoder().encode(baseName(file))], 0) >= 0
}

/** Lists the unfinished launches that could have raised a fault from a log, earliest first. */
export function candidatesFor(
  history: History,
  { kernel, block, thread, source, frames }: ExplainedFault,
): LaunchStep[] {
  const shaped = history
    .pendingSteps()
    .filter(isLaunch)
    .filter(({ event }) => isWithin(block, event.grid) && isWithin(thread, event.block))
  const given = kernel && parseName(kernel.name)
  const named = byKernel(shaped, (each) => !given || nameFit(given, parseName(history.nameOf(each) ?? '')) !== null)
  if ((given && named.length > 0) || source !== 'assert') return named
  // An assert's message names the function that contains it, which need not be a kernel. So the file name is tried.
  const file = frames[0]?.file
  return byKernel(shaped, (each, nth) => !file || nth >= MOST_KERNELS || mayPrint(history, each, file))
}
