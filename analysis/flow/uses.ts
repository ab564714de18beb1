import { ascending } from '../../parsers/sorted'
import { ALWAYS, type Conditions, conditionsOn, contradicts, implies, opposite } from '../isa/conditions'
import type { EffectTable } from '../isa/effect-table'
import { isPredicate, type RegisterId, RegisterSet } from '../isa/registers'
import type { BasicBlock } from './blocks'
import type { ControlFlowGraph } from './cfg'
import type { ValueGraph } from './value-edges'

/** Stands for the writer of whatever a register holds on entry. */
export const FROM_ENTRY = -1

/** Stands for a place that no lane gets to. Real `Conditions` have only 28 bits, so none equals this. */
const NOWHERE = -1

/** Follows values forwards to the instructions that read them. */
export class Uses {
  /** By block id, the registers that it may read or surely writes. Most blocks need not be gone through for a register. */
  private readonly touched: RegisterSet[]
  /** By block id, the conditions that any of its instructions loses. */
  private readonly lost: Int32Array

  // The state of the search at hand.
  private register: RegisterId = 0
  private found = new Map<number, Conditions>()
  private readonly enteredUnder = new Map<number, Conditions>()
  /** Each block that is still to be searched, followed by what holds at its start. */
  private readonly pending: number[] = []
  /** A value that a caller brings into a local function comes back only after that call. These hold blocks after calls. */
  private readonly calledFrom = new Set<number | null>()
  private readonly returnedTo = new Set<number | null>()
  private isFromCaller = false

  constructor(
    private readonly effects: EffectTable,
    private readonly cfg: ControlFlowGraph,
    private readonly graph: ValueGraph,
  ) {
    const { blocks } = cfg
    this.touched = RegisterSet.many(blocks.length)
    this.lost = new Int32Array(blocks.length)
    for (let id = 0; id < blocks.length; id++) this.summarise(blocks[id]!)
  }

  /** The instructions that may read what the one at `writer` leaves in a register, ascending. */
  of(writer: number, register: RegisterId): number[] {
    const { guards, lost } = this.effects
    const guard = writer === FROM_ENTRY ? ALWAYS : guards[writer]! & ~lost[writer]!
    return [...this.under(writer, register, guard).keys()].sort(ascending)
  }

  /** Finds a write's uses in the lanes where `initial` holds after it, with what is known to hold at each use. */
  under(writer: number, register: RegisterId, initial: Conditions): Map<number, Conditions> {
    const { blocks, blockOf, routines } = this.cfg
    const start = writer === FROM_ENTRY ? 0 : blockOf[writer]!
    this.register = register
    this.found = new Map()
    this.enteredUnder.clear()
    this.calledFrom.clear()
    this.returnedTo.clear()
    this.isFromCaller = ![...routines.values()].some(({ body }) => body.has(start))
    this.search(blocks[start]!, writer + 1, initial)
    while (this.pending.length > 0) {
      const conditions = this.pending.pop()!
      const block = blocks[this.pending.pop()!]!
      this.search(block, block.first, conditions)
    }
    return this.found
  }

  private summarise({ id, first, last }: BasicBlock): void {
    const { registers, firstRead, mayRead, lost } = this.effects
    const touched = this.touched[id]!
    touched.addSome(registers, firstRead[first]!, firstRead[last + 1]!)
    for (let index = first; index <= last; index++) {
      touched.addEach(mayRead[index]!)
      this.lost[id]! |= lost[index]!
    }
  }

  private search({ id, last, next }: BasicBlock, from: number, conditions: Conditions): void {
    const { register, calledFrom, returnedTo } = this
    const isUntouched = !this.touched[id]!.has(register) && (conditions & this.lost[id]!) === 0
    const known = isUntouched ? conditions : this.scan(from, last, conditions)
    if (known === NOWHERE) return
    for (let edge = this.graph.firstOut[id]; edge; edge = edge.nextOut) {
      if (!edge.carries(register) || contradicts(known, edge.conditions)) continue
      if (edge.kind === 'call') {
        calledFrom.add(next)
        if (returnedTo.has(next)) this.enter(next!, ALWAYS)
      }
      if (edge.kind === 'return' && this.isFromCaller && !calledFrom.has(edge.to)) returnedTo.add(edge.to)
      else this.enter(edge.to, edge.kind === 'plain' ? known | edge.conditions : ALWAYS)
    }
  }

  /** Notes the uses in a stretch of one block, and gives what is known at its end. */
  private scan(from: number, to: number, conditions: Conditions): Conditions {
    const { effects, register, found } = this
    const asGuard = isPredicate(register) ? conditionsOn(register) : 0
    let known = conditions
    for (let index = from; index <= to; index++) {
      const guard = effects.guards[index]!
      const isSkipped = contradicts(known, guard)
      if ((guard & asGuard) !== 0 || (!isSkipped && effects.mayUse(index, register)))
        found.set(index, known & (found.get(index) ?? -1))
      if (isSkipped) continue
      if (effects.writes(index, register)) {
        if (implies(known, guard)) return NOWHERE
        known |= opposite(guard)
      }
      known &= ~effects.lost[index]!
    }
    return known
  }

  private enter(block: number, known: Conditions): void {
    const earlier = this.enteredUnder.get(block) ?? NOWHERE
    const conditions = known & earlier
    if (conditions === earlier) return
    this.enteredUnder.set(block, conditions)
    this.pending.push(block, conditions)
  }
}
