import { RegisterSet } from '../isa/registers'
import type { BasicBlock } from './blocks'
import type { ControlFlowGraph } from './cfg'
import { Sweep } from './solver'
import type { ValueEdge, ValueGraph } from './value-edges'

/**
 * A forward "may" data-flow problem: a register has some property at a point if it has it on any path to that point.
 */
export interface ForwardProblem {
  /** The transfer function. It updates `set` in place from the state at a block's start to the state at its end. */
  advance(block: BasicBlock, set: RegisterSet): void
  /** Adds to `arrived` the members of `leaving` that propagate along an edge. Returns true if `arrived` grew. */
  across(edge: ValueEdge, leaving: RegisterSet, arrived: RegisterSet): boolean
}

/** Gives, for each block id, the registers that have the property at that block's start. */
export function solveForward(
  { blocks, reachable }: ControlFlowGraph,
  { order, firstOut }: ValueGraph,
  atEntry: RegisterSet,
  problem: ForwardProblem,
): RegisterSet[] {
  const atStart = RegisterSet.many(blocks.length)
  atStart[0]?.addAll(atEntry)
  const sweep = new Sweep(
    blocks.length,
    order.filter((id) => reachable[id]),
  )
  const set = new RegisterSet()
  for (let id = sweep.start(); id >= 0; id = sweep.next()) {
    set.assign(atStart[id]!)
    problem.advance(blocks[id]!, set)
    for (let edge = firstOut[id]; edge; edge = edge.nextOut)
      if (problem.across(edge, set, atStart[edge.to]!)) sweep.revisit(edge.to)
  }
  return atStart
}
