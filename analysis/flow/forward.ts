import { RegisterSet } from '../isa/registers'
import type { BasicBlock } from './blocks'
import type { ControlFlowGraph } from './cfg'
import { Sweep } from './solver'
import type { ValueEdge, ValueGraph } from './value-edges'

/** A property that a register has at some place if it has it on some path to there. */
export interface ForwardProblem {
  /** Changes a set from what holds at a block's start to what holds at its end. */
  advance(block: BasicBlock, set: RegisterSet): void
  /** Adds to `arrived` what of `leaving` gets over an edge. True if that added any. */
  across(edge: ValueEdge, leaving: RegisterSet, arrived: RegisterSet): boolean
}

/** By block id, the registers that have the property at the block's start. */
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
