import { CALLER_MAY_READ } from '../isa/abi'
import { ALWAYS, type Conditions, implies, opposite, predicateOf } from '../isa/conditions'
import type { EffectTable } from '../isa/effect-table'
import { REGISTER_COUNT, type RegisterId, RegisterSet } from '../isa/registers'
import type { BasicBlock } from './blocks'
import type { ControlFlowGraph } from './cfg'
import { Sweep } from './solver'
import type { ValueGraph } from './value-edges'

/** Which registers hold a value that may yet be read. Within a block, guards are taken into account. */
export class Liveness {
  private readonly atEnd: RegisterSet[]

  constructor(
    private readonly effects: EffectTable,
    private readonly cfg: ControlFlowGraph,
    graph: ValueGraph,
  ) {
    this.atEnd = RegisterSet.many(cfg.blocks.length)
    const localReturns = new Set([...cfg.routines.values()].flatMap(({ entry, returns }) => (entry > 0 ? returns : [])))
    for (const { id } of cfg.blocks.filter(({ transfer }) => transfer?.kind === 'return'))
      if (!localReturns.has(id)) this.atEnd[id]!.addEach(CALLER_MAY_READ)
    this.solve(new Sweep(cfg.blocks.length, graph.order.slice().reverse()), graph)
  }

  before(index: number): RegisterSet {
    return this.scan(this.cfg.blocks[this.cfg.blockOf[index]!]!, index, new RegisterSet())
  }

  after(index: number): RegisterSet {
    return this.scan(this.cfg.blocks[this.cfg.blockOf[index]!]!, index + 1, new RegisterSet())
  }

  /** Every write whose result nothing reads, in the order of the code. */
  unreadWrites(): { index: number; register: RegisterId }[] {
    return this.cfg.blocks.flatMap((block) => {
      const unread: { index: number; register: RegisterId }[] = []
      this.scan(block, block.first, new RegisterSet(), (index, register) => unread.push({ index, register }))
      return unread.reverse()
    })
  }

  private solve(sweep: Sweep, { firstIn }: ValueGraph): void {
    const live = new RegisterSet()
    for (let id = sweep.start(); id >= 0; id = sweep.next()) {
      const block = this.cfg.blocks[id]!
      this.scan(block, block.first, live)
      for (let edge = firstIn[id]; edge; edge = edge.nextIn)
        if (this.atEnd[edge.from]!.addAll(live, edge.registers)) sweep.revisit(edge.from)
    }
  }

  /**
   * Scans backwards from the end of a block, and leaves in `live` the registers that are live before instruction
   * `downTo`.
   */
  private scan(
    block: BasicBlock,
    downTo: number,
    live: RegisterSet,
    onUnread?: (index: number, register: RegisterId) => void,
  ): RegisterSet {
    const { registers, firstRead, firstWrite, guards, lost, mayRead } = this.effects
    live.assign(this.atEnd[block.id]!)
    for (let index = block.last; index >= downTo; index--) {
      const guard = guards[index]!
      if (lost[index] !== 0) onlyIf.forget(lost[index]!)
      for (let at = firstWrite[index]!; at < firstRead[index + 1]!; at++) {
        const register = registers[at]!
        if (!live.has(register)) onUnread?.(index, register)
        else if (implies(onlyIf.of[register]!, guard)) {
          live.delete(register)
          onlyIf.of[register] = ALWAYS
        } else onlyIf.set(register, onlyIf.of[register]! | opposite(guard))
      }
      for (let at = firstRead[index]!; at < firstWrite[index]!; at++) noteRead(live, registers[at]!, guard)
      const perhaps = mayRead[index]!
      for (let at = 0; at < perhaps.length; at++) noteRead(live, perhaps[at]!, guard)
      if (guard !== ALWAYS) noteRead(live, predicateOf(guard), ALWAYS)
    }
    onlyIf.forget(-1)
    return live
  }
}

function noteRead(live: RegisterSet, register: RegisterId, guard: Conditions): void {
  if (guard === ALWAYS) onlyIf.of[register] = ALWAYS
  else onlyIf.set(register, live.has(register) ? onlyIf.of[register]! & guard : guard)
  live.add(register)
}

/** For each register that is live only in some lanes, the predicate values that all of those lanes have. */
class LaneConditions {
  readonly of = new Int32Array(REGISTER_COUNT)
  /** The registers that may have conditions, which spares `forget` a pass over all of them. */
  private readonly listed = new Uint16Array(REGISTER_COUNT)
  private readonly isListed = new Uint8Array(REGISTER_COUNT)
  private count = 0

  set(register: RegisterId, conditions: Conditions): void {
    this.of[register] = conditions
    if (this.isListed[register]) return
    this.isListed[register] = 1
    this.listed[this.count++] = register
  }

  forget(conditions: Conditions): void {
    let kept = 0
    for (let at = 0; at < this.count; at++) {
      const register = this.listed[at]!
      if ((this.of[register]! &= ~conditions) === ALWAYS) this.isListed[register] = 0
      else this.listed[kept++] = register
    }
    this.count = kept
  }
}

/** All scans share this one object, and each scan leaves it empty for the next. */
const onlyIf = new LaneConditions()
