import { Replayed } from '../evidence/account'
import { sliceOf } from '../evidence/parting'
import type { Conduct } from '../running/conduct'
import { USUAL_SCHEDULE } from '../running/schedules'

const UPPER_WORD = 1

/**
 * After an access outside every buffer, finds the cells of global memory that its pointer was loaded from, and gives
 * the address of each one's upper half. It runs the launch again with a trace, since the pointer may have been copied
 * through shared or local memory. `isPointer` says whether an offset in constant bank 0 holds the upper half of a
 * pointer parameter.
 */
export function strayPointers(
  { launch, world, stray, steps }: Conduct,
  isPointer: (offset: number) => boolean,
): number[] {
  const replayed = new Replayed(launch, world, { mostSteps: steps, schedule: USUAL_SCHEDULE })
  const { terms } = sliceOf(replayed.input(replayed.again(stray!), UPPER_WORD)).slice
  // If the address is based on a pointer parameter, then any 64-bit value that was loaded and added to it is an index.
  if (terms.some(({ leaf }) => leaf?.kind === 'constant' && leaf.bank === 0 && isPointer(leaf.offset))) return []
  const loaded = new Set(terms.flatMap(({ leaf }) => (leaf?.kind === 'memory' ? Number(leaf.load.address) : [])))
  return [...loaded].filter((upper) => upper % 8 === 4 && loaded.has(upper - 4) && world.isMapped(upper))
}
