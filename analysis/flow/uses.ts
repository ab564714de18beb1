import { ascending } from '../../parsers/sorted'
import { ALWAYS, type Conditions, conditionsOn, contradicts, implies, opposite } from '../isa/conditions'
import type { EffectTable } from '../isa/effect-table'
import { isPredicate, type RegisterId, RegisterSet } from '../isa/registers'
import type { BasicBlock } from './blocks'
import type { ControlFlowGraph } from './cfg'
import type { ValueGraph } from './value-edges'

/** Takes the place of a writer's index, for the value that a register holds on entry to the function. */
export const FROM_ENTRY = -1

/** The conditions of a point that no lane reaches. Real `Conditions` have only 28 bits, so none equals this. */
const NOWHERE = -1

/** Follows values forwards to the instructions that read them. */
export class Uses {
  /**
   * For each block, the registers that it may read or certainly writes. A search can skip the instructions of a block
   * that does not touch its register, as most blocks do not.
   */
  private readonly touched: RegisterSet[]
  /** For each block, the conditions that it invalidates, because its instructions may rewrite their predicates. */
  private readonly lost: Int32Array

  // The fields below hold the state of the current search.
  private register: RegisterId = 0
  private found = new Map<number, Conditions>()
  private readonly enteredUnder = new Map<number, Conditions>()
  /** The worklist, as flat pairs: a block's id, and then the conditions that hold at its start. */
  private readonly pending: number[] = []
  /**
   * A value that enters a local function through one call must come back only to the block after that same call.
   * `calledFrom` holds the blocks after the calls that the value has entered. `returnedTo` holds the blocks to which a
   * return is put off until the value also reaches their call.
   */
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

  /**
   * Lists, in ascending order, the instructions that may read the value which instruction `writer` writes to a
   * register.
   */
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

  /**
   * Records the uses in a range of one block's instructions. Returns the conditions known at its end, or `NOWHERE` if
   * the value is overwritten in every lane.
   */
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
