import { ALWAYS, type Conditions } from '../isa/conditions'
import type { RegisterId, RegisterSet } from '../isa/registers'
import type { ControlFlowGraph } from './cfg'
import { reversePostorder } from './solver'

/**
 * A way for values to get from the end of one block to the start of another. Registers that a local function leaves
 * alone go straight past the call, so that they do not leak from one of its callers to another.
 */
export interface ValueEdge {
  readonly from: number
  readonly to: number
  readonly kind: 'plain' | 'call' | 'return' | 'past-call'
  /** Null for all registers. */
  readonly carries: RegisterSet | null
  /** What holds in a lane that takes the edge. */
  readonly conditions: Conditions
}

export interface ValueGraph {
  /** By block id. */
  readonly incoming: readonly (readonly ValueEdge[])[]
  readonly outgoing: readonly (readonly ValueEdge[])[]
  /** Every block, reachable or not, in reverse postorder. */
  readonly order: readonly number[]
}

export function carries(edge: ValueEdge, register: RegisterId): boolean {
  return edge.carries === null || edge.carries.has(register)
}

export function buildValueGraph({ blocks, routines, reachable, complete }: ControlFlowGraph): ValueGraph {
  const incoming = blocks.map((): ValueEdge[] => [])
  const outgoing = blocks.map((): ValueEdge[] => [])
  const add = (edge: ValueEdge): void => {
    if (complete && !reachable[edge.from] && reachable[edge.to]) return
    incoming[edge.to]!.push(edge)
    outgoing[edge.from]!.push(edge)
  }
  for (const { id: from, transfer, targets, next } of blocks) {
    const kind = transfer?.kind === 'call' ? 'call' : 'plain'
    for (const to of targets) add({ from, to, kind, carries: null, conditions: transfer!.takenIf })
    if (next !== null && (transfer?.conditional ?? true))
      add({ from, to: next, kind: 'plain', carries: null, conditions: transfer?.skippedIf ?? ALWAYS })
  }
  for (const { calls, returns, writes } of routines.values()) {
    const untouched = writes.complement()
    for (const call of calls) {
      const to = blocks[call]!.next
      if (to === null || returns.length === 0 || (complete && !reachable[call] && reachable[to])) continue
      add({ from: call, to, kind: 'past-call', carries: untouched, conditions: ALWAYS })
      for (const from of returns) add({ from, to, kind: 'return', carries: writes, conditions: ALWAYS })
    }
  }
  // Leaving out the returns keeps each caller's blocks in their own order.
  const order = reversePostorder(
    blocks.length,
    blocks.map(({ id }) => id),
    (id) => outgoing[id]!.filter(({ kind }) => kind !== 'return').map(({ to }) => to),
  )
  return { incoming, outgoing, order }
}
