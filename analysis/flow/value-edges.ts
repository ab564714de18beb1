import { filled } from '../../parsers/lazy'
import { ALWAYS, type Conditions } from '../isa/conditions'
import type { RegisterId, RegisterSet } from '../isa/registers'
import type { BasicBlock } from './blocks'
import type { ControlFlowGraph } from './cfg'
import type { Routine } from './routines'
import { reversePostorder, Sweep } from './solver'

/**
 * An edge along which register values flow from the end of one block to the start of another. Registers that a local
 * function does not write take a `past-call` edge around it, so that their values do not leak from one of its callers
 * to another.
 */
export class ValueEdge {
  /** The next edge into the same block, and the next one out of the same block. */
  nextIn: ValueEdge | null = null
  nextOut: ValueEdge | null = null

  constructor(
    readonly from: number,
    readonly to: number,
    readonly kind: 'plain' | 'call' | 'return' | 'past-call',
    /** The registers whose values flow along this edge, or null for all registers. */
    readonly registers: RegisterSet | null,
    /** The predicate values that are known in a lane that takes the edge. */
    readonly conditions: Conditions,
  ) {}

  carries(register: RegisterId): boolean {
    return this.registers === null || this.registers.has(register)
  }
}

export class ValueGraph {
  /** By block id, the first edge into it and the first edge out of it. */
  readonly firstIn: (ValueEdge | null)[]
  readonly firstOut: (ValueEdge | null)[]
  /** Every block, reachable or not, in reverse postorder. */
  readonly order: readonly number[]
  /** A worklist over `order`. It is shared, so only one solver may use it at a time. */
  readonly sweep: Sweep
  private readonly edges: ValueEdge[] = []

  constructor(private readonly cfg: ControlFlowGraph) {
    const { blocks, routines } = cfg
    this.firstIn = filled<ValueEdge | null>(blocks.length, null)
    this.firstOut = filled<ValueEdge | null>(blocks.length, null)
    for (let id = 0; id < blocks.length; id++) this.addExits(blocks[id]!)
    routines.forEach((routine) => this.addReturns(routine))
    this.linkEdges()
    this.order = this.findOrder()
    this.sweep = new Sweep(blocks.length, this.order)
  }

  private addExits({ id, transfer, targets, next }: BasicBlock): void {
    const kind = transfer?.kind === 'call' ? 'call' : 'plain'
    for (let nth = 0; nth < targets.length; nth++)
      this.add(new ValueEdge(id, targets[nth]!, kind, null, transfer!.takenIf))
    if (next !== null && (transfer?.conditional ?? true))
      this.add(new ValueEdge(id, next, 'plain', null, transfer?.skippedIf ?? ALWAYS))
  }

  private addReturns({ calls, returns, writes }: Routine): void {
    const untouched = writes.complement()
    for (const call of calls) {
      const to = this.cfg.blocks[call]!.next
      if (to === null || returns.length === 0 || this.comesFromDeadCode(call, to)) continue
      this.add(new ValueEdge(call, to, 'past-call', untouched, ALWAYS))
      for (const from of returns) this.add(new ValueEdge(from, to, 'return', writes, ALWAYS))
    }
  }

  private comesFromDeadCode(from: number, to: number): boolean {
    const { complete, reachable } = this.cfg
    return complete && !reachable[from] && reachable[to]!
  }

  private add(edge: ValueEdge): void {
    if (!this.comesFromDeadCode(edge.from, edge.to)) this.edges.push(edge)
  }

  private linkEdges(): void {
    const { edges, firstIn, firstOut } = this
    for (let nth = edges.length - 1; nth >= 0; nth--) {
      const edge = edges[nth]!
      edge.nextIn = firstIn[edge.to] ?? null
      edge.nextOut = firstOut[edge.from] ?? null
      firstIn[edge.to] = firstOut[edge.from] = edge
    }
  }

  /** Return edges are left out, so that a callee with several callers does not disturb the order of their blocks. */
  private findOrder(): number[] {
    const all: number[] = []
    const successors: number[][] = []
    for (let id = 0; id < this.firstOut.length; id++) {
      const steps: number[] = []
      for (let edge = this.firstOut[id]; edge; edge = edge.nextOut) if (edge.kind !== 'return') steps.push(edge.to)
      all.push(id)
      successors.push(steps)
    }
    return reversePostorder(all, successors)
  }
}
