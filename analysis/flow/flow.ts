import type { SassFunction } from '../../parsers/sass/model'
import { ALWAYS, type Conditions, predicateOf } from '../isa/conditions'
import { type EffectTable, effectTableOf } from '../isa/effect-table'
import { perFunction } from '../isa/per-function'
import type { RegisterId } from '../isa/registers'
import { buildCfg, type ControlFlowGraph } from './cfg'
import { Liveness } from './liveness'
import { type Definitions, ReachingDefinitions } from './reaching-definitions'
import { Uses } from './uses'
import { ValueGraph } from './value-edges'

/**
 * The control flow and data flow of one function. Instructions are identified by their index, and each data-flow
 * analysis is computed on first use.
 */
export class Flow {
  readonly cfg: ControlFlowGraph
  private readonly effects: EffectTable
  private graph: ValueGraph | null = null
  private definitions: ReachingDefinitions | null = null
  private uses: Uses | null = null
  private live: Liveness | null = null

  constructor(fn: SassFunction) {
    this.effects = effectTableOf(fn)
    this.cfg = buildCfg(fn)
  }

  values(): ValueGraph {
    return (this.graph ??= new ValueGraph(this.cfg))
  }

  /** Where any register's value comes from just before an instruction, in the lanes that execute it. */
  definitionsOf(index: number, register: RegisterId): Definitions {
    const guard = this.effects.guards[index]!
    // The guard predicate is read by every lane, including those that then skip the instruction.
    const isGuard = guard !== ALWAYS && predicateOf(guard) === register
    return this.reaching().before(index, register, isGuard ? ALWAYS : guard)
  }

  /** Where a register's value comes from in all lanes, whatever the instruction's guard. */
  definitionsInAllLanes(index: number, register: RegisterId): Definitions {
    return this.reaching().before(index, register, ALWAYS)
  }

  /**
   * Lists, in ascending order, the instructions that may read the value which instruction `index` writes to a register.
   */
  usesOf(index: number, register: RegisterId): number[] {
    return this.readers().of(index, register)
  }

  /** Finds a write's uses in the lanes where `conditions` hold after it, with what is known to hold at each use. */
  usesUnder(index: number, register: RegisterId, conditions: Conditions): Map<number, Conditions> {
    return this.readers().under(index, register, conditions)
  }

  liveness(): Liveness {
    return (this.live ??= new Liveness(this.effects, this.cfg, this.values()))
  }

  private reaching(): ReachingDefinitions {
    return (this.definitions ??= new ReachingDefinitions(this.effects, this.cfg, this.values()))
  }

  private readers(): Uses {
    return (this.uses ??= new Uses(this.effects, this.cfg, this.values()))
  }
}

export const flowOf = perFunction((fn) => new Flow(fn))
