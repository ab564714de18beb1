import { guardrailIn, maskedOperationIn } from '../../parsers/cubin/compiler-helpers'
import { WARP_SIZE } from '../isa/abi'
import { type ExplainedFault, fact, type Fact } from '../model/facts'
import type { Frame } from '../model/frames'

/**
 * Matches the CUDA headers whose intrinsics call compiler helpers. Their frames are skipped to find the user's call.
 */
const INTRINSICS_HEADER = /(?:^|[/\\])(?:sm_\d+_\w+|device_functions|cuda_(?:fp|bf)16)\.h(?:pp)?$/

const callerIn = (frames: readonly Frame[]): Frame | null =>
  frames.find(({ file }) => file !== null && !INTRINSICS_HEADER.test(file)) ?? null

/** Explains a fault inside a helper function that the compiler added, such as a tcgen05 guardrail check. */
export function helperFacts({ kind, frames, thread, source }: ExplainedFault): Fact[] {
  const check = frames.map((frame) => guardrailIn(frame.function)).find(Boolean)
  const callers = frames.filter((frame) => !guardrailIn(frame.function))
  if (check) return [fact('guardrail', 'derived', { check, caller: callerIn(callers) })]

  const operation = maskedOperationIn(frames[0]?.function ?? null)
  if (!operation || kind !== 'illegal-instruction') return []
  // Only the sanitizer names the exact thread. Without the block's shape, its lane is known only if its y and z are 0.
  const lane = source === 'sanitizer' && thread?.[1] === 0 && thread[2] === 0 ? thread[0] % WARP_SIZE : null
  return [fact('maskLacksLane', 'suspected', { operation, caller: callerIn(frames), lane })]
}
