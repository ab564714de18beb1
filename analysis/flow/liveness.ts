import type { SassFunction } from '../../parsers/sass/model'
import { CALLER_MAY_READ } from '../isa/abi'
import { ALWAYS, type Conditions, conditionsLostAt, guardOf, implies, opposite, predicatesIn } from '../isa/conditions'
import { allEffectsOf, type Effects } from '../isa/effects'
import { type RegisterId, RegisterSet } from '../isa/registers'
import type { BasicBlock, ControlFlowGraph } from './cfg'
import { sweepUntilStable } from './solver'
import type { ValueGraph } from './value-edges'

/** Which registers hold a value that may yet be read. Within a block, guards are taken into account. */
export class Liveness {
  private readonly effects: readonly Effects[]
  private readonly atEnd: RegisterSet[]

  constructor(
    private readonly fn: SassFunction,
    private readonly cfg: ControlFlowGraph,
    graph: ValueGraph,
  ) {
    this.effects = allEffectsOf(fn)
    const localReturns = new Set([...cfg.routines.values()].flatMap(({ entry, returns }) => (entry > 0 ? returns : [])))
    this.atEnd = cfg.blocks.map(
      ({ id, transfer }) =>
        new RegisterSet(transfer?.kind === 'return' && !localReturns.has(id) ? CALLER_MAY_READ : []),
    )
    sweepUntilStable(cfg.blocks.length, [...graph.order].reverse(), (id, revisit) => {
      const block = cfg.blocks[id]!
      const live = this.scan(block, block.first)
      for (const edge of graph.incoming[id]!) if (this.atEnd[edge.from]!.addAll(live, edge.carries)) revisit(edge.from)
    })
  }

  before(index: number): RegisterSet {
    return this.scan(this.cfg.blocks[this.cfg.blockOf[index]!]!, index)
  }

  after(index: number): RegisterSet {
    return this.scan(this.cfg.blocks[this.cfg.blockOf[index]!]!, index + 1)
  }

  /** Every write whose result nothing reads, in the order of the code. */
  unreadWrites(): { index: number; register: RegisterId }[] {
    return this.cfg.blocks.flatMap((block) => {
      const unread: { index: number; register: RegisterId }[] = []
      this.scan(block, block.first, (index, register) => unread.push({ index, register }))
      return unread.reverse()
    })
  }

  private scan(
    block: BasicBlock,
    downTo: number,
    onUnread?: (index: number, register: RegisterId) => void,
  ): RegisterSet {
    const live = this.atEnd[block.id]!.copy()
    /** For a register that is live only in some lanes, what holds in all of those. */
    const liveOnlyIf = new Map<RegisterId, Conditions>()
    const read = (register: RegisterId, guard: Conditions): void => {
      if (guard === ALWAYS && liveOnlyIf.size === 0) return live.add(register)
      const conditions = live.has(register) ? (liveOnlyIf.get(register) ?? ALWAYS) & guard : guard
      live.add(register)
      if (conditions === ALWAYS) liveOnlyIf.delete(register)
      else liveOnlyIf.set(register, conditions)
    }

    for (let index = block.last; index >= downTo; index--) {
      const effects = this.effects[index]!
      const guard = guardOf(this.fn.instructions[index]!)
      const lost = liveOnlyIf.size > 0 ? conditionsLostAt(effects) : 0
      if (lost !== 0) for (const [register, conditions] of liveOnlyIf) liveOnlyIf.set(register, conditions & ~lost)
      for (const register of effects.writes) {
        if (!live.has(register)) onUnread?.(index, register)
        else if (guard === ALWAYS && liveOnlyIf.size === 0) live.delete(register)
        else if (implies(liveOnlyIf.get(register) ?? ALWAYS, guard)) {
          live.delete(register)
          liveOnlyIf.delete(register)
        } else liveOnlyIf.set(register, (liveOnlyIf.get(register) ?? ALWAYS) | opposite(guard))
      }
      for (const register of effects.reads) read(register, guard)
      for (const register of effects.mayRead) read(register, guard)
      if (guard !== ALWAYS) read(predicatesIn(guard)[0]!, ALWAYS)
    }
    return live
  }
}
