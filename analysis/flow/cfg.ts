import { filled } from '../../parsers/lazy'
import { indexAtOffset } from '../../parsers/sass/instruction'
import type { SassFunction } from '../../parsers/sass/model'
import { effectTableOf } from '../isa/effect-table'
import { isPadding } from '../isa/idioms'
import { type BasicBlock, splitIntoBlocks } from './blocks'
import { findRoutines, type Routine } from './routines'
import { reversePostorder } from './solver'

/** A place where the graph lacks edges. */
export interface FlowGap {
  reason: 'unknown-targets' | 'target-outside' | 'missing-code'
  /** The index of the instruction whose outgoing edges are missing. */
  index: number
}

export interface ControlFlowGraph {
  /** The blocks, in the order of the code. Block 0 is the entry. */
  readonly blocks: readonly BasicBlock[]
  /** Maps each instruction index to the id of its block. */
  readonly blockOf: Int32Array
  /** Whether each block can be reached from the entry. Padding and local functions that nothing calls cannot. */
  readonly reachable: readonly boolean[]
  /** The local functions that are called, by the id of their first block. */
  readonly routines: ReadonlyMap<number, Routine>
  /**
   * False if the input has only part of the function, or if there are `gaps`. Analyses then cover only the known paths.
   */
  readonly complete: boolean
  readonly gaps: readonly FlowGap[]
}

export function buildCfg(fn: SassFunction): ControlFlowGraph {
  const { blocks, blockOf } = splitIntoBlocks(fn)
  const routines = findRoutines(effectTableOf(fn), blocks)
  linkExits(blocks)
  const reachable = findReachable(blocks, routines)
  for (const { calls, returns } of routines.values())
    for (const call of calls) {
      const { next } = blocks[call]!
      if (next !== null && (reachable[call] || !reachable[next])) for (const from of returns) link(blocks, from, next)
    }
  const gaps = findGaps(fn, blocks, reachable)
  return { blocks, blockOf, reachable, routines, complete: fn.complete && gaps.length === 0, gaps }
}

function link(blocks: readonly BasicBlock[], from: number, to: number): void {
  blocks[from]!.successors.push(to)
  blocks[to]!.predecessors.push(from)
}

function linkExits(blocks: readonly BasicBlock[]): void {
  for (let id = 0; id < blocks.length; id++) {
    const { transfer, targets, next } = blocks[id]!
    for (let nth = 0; nth < targets.length; nth++) link(blocks, id, targets[nth]!)
    if (next !== null && (transfer?.conditional ?? true) && !targets.includes(next)) link(blocks, id, next)
  }
}

/**
 * Marks the blocks that can be reached from the entry. The block after a call counts only if that call is reachable,
 * and not merely because its callee returns to some other caller.
 */
function findReachable(blocks: readonly BasicBlock[], routines: ReadonlyMap<number, Routine>): boolean[] {
  const steps = blocks.map(({ successors }) => successors)
  for (const { calls, returns } of routines.values())
    for (const call of returns.length > 0 ? calls : []) {
      const { next, successors } = blocks[call]!
      if (next !== null) steps[call] = [next, ...successors]
    }
  const reachable = filled(blocks.length, false)
  reversePostorder(blocks.length > 0 ? [0] : [], steps).forEach((id) => (reachable[id] = true))
  return reachable
}

function findGaps(fn: SassFunction, blocks: readonly BasicBlock[], reachable: readonly boolean[]): FlowGap[] {
  const gaps: FlowGap[] = []
  for (let id = 0; id < blocks.length; id++) {
    if (fn.complete && !reachable[id]) continue
    const { last: index, transfer, next, targets: found } = blocks[id]!
    const instruction = fn.instructions[index]!
    const { targets } = instruction
    if (transfer?.kind === 'branch' && targets === null) gaps.push({ reason: 'unknown-targets', index })
    else if (transfer && targets && found.length < targets.length && targets.some((to) => indexAtOffset(fn, to) < 0))
      gaps.push({ reason: 'target-outside', index })
    if (next === null && (transfer?.conditional ?? !isPadding(instruction)))
      gaps.push({ reason: 'missing-code', index })
  }
  return gaps
}
