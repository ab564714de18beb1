import { Replayed } from '../evidence/account'
import { sliceOf } from '../evidence/parting'
import type { Conduct } from '../running/conduct'
import { USUAL_SCHEDULE } from '../running/schedules'

const UPPER_WORD = 1

/**
 * The places in global memory that a stray access took its pointer from, by the address of their upper word. Only a trace
 * finds one that was copied in pieces, as part of a struct that goes through shared or local memory.
 */
export function strayPointers({ launch, world, stray, steps }: Conduct): number[] {
  const replayed = new Replayed(launch, world, { mostSteps: steps, schedule: USUAL_SCHEDULE })
  const { terms } = sliceOf(replayed.input(replayed.again(stray!), UPPER_WORD)).slice
  const loaded = new Set(terms.flatMap(({ leaf }) => (leaf?.kind === 'memory' ? Number(leaf.load.address) : [])))
  return [...loaded].filter((upper) => upper % 8 === 4 && loaded.has(upper - 4) && world.isMapped(upper))
}
