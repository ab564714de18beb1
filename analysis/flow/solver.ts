import { RegisterSet } from '../isa/registers'
import type { BasicBlock, ControlFlowGraph } from './cfg'
import type { ValueEdge, ValueGraph } from './value-edges'

/** The nodes that the roots lead to, each before its successors but for loops. */
export function reversePostorder(
  size: number,
  roots: readonly number[],
  successorsOf: (node: number) => readonly number[],
): number[] {
  const seen = new Uint8Array(size)
  const order: number[] = []
  const stack: { node: number; successors: readonly number[]; visited: number }[] = []
  const enter = (node: number): void => {
    if (seen[node]) return
    seen[node] = 1
    stack.push({ node, successors: successorsOf(node), visited: 0 })
  }
  for (const root of roots) {
    enter(root)
    for (let top = stack.at(-1); top; top = stack.at(-1)) {
      if (top.visited < top.successors.length) enter(top.successors[top.visited++]!)
      else order.push(stack.pop()!.node)
    }
  }
  return order.reverse()
}

/** Visits each node in order, and again whenever a visit asks for it, sweeping until none is asked for. */
export function sweepUntilStable(
  size: number,
  order: readonly number[],
  visit: (node: number, revisit: (node: number) => void) => void,
): void {
  const position = new Int32Array(size).fill(-1)
  order.forEach((node, at) => (position[node] = at))
  const pending = new Uint8Array(order.length).fill(1)
  const revisit = (node: number): void => {
    if (position[node]! >= 0) pending[position[node]!] = 1
  }
  // `indexOf` skips the settled stretches quickly, so that a long chain of loops costs little for each sweep.
  for (let at = pending.indexOf(1); at >= 0;) {
    pending[at] = 0
    visit(order[at]!, revisit)
    const ahead = pending.indexOf(1, at + 1)
    at = ahead >= 0 ? ahead : pending.indexOf(1)
  }
}

/**
 * Solves a problem of the form "on some path": by block id, the registers that have the property at the block's start.
 * `advance` changes a set from what holds at a block's start to what holds at its end, and `across` gives what of it
 * arrives over an edge.
 */
export function solveForward(
  { blocks, reachable }: ControlFlowGraph,
  { order, outgoing }: ValueGraph,
  atEntry: RegisterSet,
  advance: (block: BasicBlock, set: RegisterSet) => void,
  across: (edge: ValueEdge, set: RegisterSet) => RegisterSet = (edge, set) => set.within(edge.carries),
): RegisterSet[] {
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

/** All that `starts` lead to, themselves included and nearest first, never entering a node for which `isBarred` holds. */
export function reachableFrom<Node>(
  starts: readonly Node[],
  step: (node: Node) => readonly Node[],
  isBarred: (node: Node) => boolean = () => false,
  most = Infinity,
): Set<Node> {
  const reached = new Set(starts.filter((node) => !isBarred(node)))
  for (const node of reached)
    for (const next of step(node)) if (reached.size < most && !isBarred(next)) reached.add(next)
  return reached
}
