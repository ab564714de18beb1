import type { Lane } from '../../../parsers/cuda-core/threads'
import { lastAtOrBefore } from '../../../parsers/sorted'
import type { CodeLocation } from '../../workspace/code/catalog'
import { gridOf, type OpenedDump } from '../../workspace/opened-dump'

const MOST_CALLERS = 256

export interface CallStack {
  /** The call instructions that led to the lane's PC, innermost first. */
  calls: CodeLocation[]
  /** False if the list of calls ends before it reaches the kernel. */
  isWhole: boolean
}

export function callStackOf(dump: OpenedDump, lane: Lane): CallStack {
  const grid = gridOf(lane.warp)
  const calls: CodeLocation[] = []
  for (const address of lane.returnAddresses()) {
    const call =
      calls.length < MOST_CALLERS ? dump.locate(address - BigInt(lane.warp.device.instructionSize), grid) : null
    if (!call) return { calls, isWhole: false }
    calls.push(call)
  }
  return { calls, isWhole: calls.length >= lane.callDepth }
}

/** Where the function that holds a location starts: a local function, or the section's own. */
export function routineStart({ fn, offset }: CodeLocation): number {
  return fn.localFunctions[lastAtOrBefore(fn.localFunctions, offset, (local) => local.offset)]?.offset ?? 0
}

function inSameRoutine(a: CodeLocation, b: CodeLocation): boolean {
  return a.fn === b.fn && routineStart(a) === routineStart(b)
}

/**
 * The calls that led to an earlier place. The dump has only the stack of where the lane stopped,
 * so they are lost if the function at that place has returned since.
 */
export function callersOf(earlier: CodeLocation, stopped: CodeLocation | null, stack: CallStack): CallStack {
  if (earlier.fn.kind === 'kernel' && routineStart(earlier) === 0) return { calls: [], isWhole: true }
  if (stopped && inSameRoutine(earlier, stopped)) return stack
  const depth = stack.calls.findIndex((call) => inSameRoutine(earlier, call))
  return depth < 0 ? { calls: [], isWhole: false } : { ...stack, calls: stack.calls.slice(depth + 1) }
}
