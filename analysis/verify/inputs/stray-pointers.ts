import { Replayed } from '../evidence/account'
import { sliceOf } from '../evidence/parting'
import type { Conduct } from '../running/conduct'
import { USUAL_SCHEDULE } from '../running/schedules'

const UPPER_WORD = 1

/**
 * The places in global memory that a stray access took its pointer from, by the address of their upper word. Only a trace
 * finds one that was copied in pieces, as part of a struct that goes through shared or local memory. `isPointer` tells
 * whether a word of constant bank 0 is the upper half of a pointer.
 */
export function strayPointers(
  { launch, world, stray, steps }: Conduct,
  isPointer: (offset: number) => boolean,
): number[] {
  const replayed = new Replayed(launch, world, { mostSteps: steps, schedule: USUAL_SCHEDULE })
  const { terms } = sliceOf(replayed.input(replayed.again(stray!), UPPER_WORD)).slice
  // An address that starts from a pointer among the parameters has only indices added to it, however wide they are.
  if (terms.some(({ leaf }) => leaf?.kind === 'constant' && leaf.bank === 0 && isPointer(leaf.offset))) return []
  const loaded = new Set(terms.flatMap(({ leaf }) => (leaf?.kind === 'memory' ? Number(leaf.load.address) : [])))
  return [...loaded].filter((upper) => upper % 8 === 4 && loaded.has(upper - 4) && world.isMapped(upper))
}
