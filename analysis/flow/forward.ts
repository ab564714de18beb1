import type { Block, Flow } from './flow'
import { sweepUntilStable } from './graph'
import { RegisterSet } from './register-set'
import type { ValueEdge } from './value-edges'

/**
 * Solves a problem of the form "on some path": by block id, the registers that have the property at the block's start.
 * `advance` changes a set from what holds at a block's start to what holds at its end, and `across` gives what of it
 * arrives over an edge.
 */
export function solveForward(
  flow: Flow,
  atEntry: RegisterSet,
  advance: (block: Block, set: RegisterSet) => void,
  across: (edge: ValueEdge, set: RegisterSet) => RegisterSet = (edge, set) => set.within(edge.carries),
): RegisterSet[] {
  const { blocks, reachable } = flow.cfg
  const { order, outgoing } = flow.values()
  const atStart = blocks.map(({ id }) => (id === 0 ? atEntry.copy() : new RegisterSet()))
  sweepUntilStable(
    blocks.length,
    order.filter((id) => reachable[id]),
    (id, revisit) => {
      const set = atStart[id]!.copy()
      advance(blocks[id]!, set)
      for (const edge of outgoing[id]!) if (atStart[edge.to]!.addAll(across(edge, set))) revisit(edge.to)
    },
  )
  return atStart
}
