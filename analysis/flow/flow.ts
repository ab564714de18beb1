import { lazy, remember } from '../../parsers/lazy'
import type { SassFunction } from '../../parsers/sass/model'
import { ALWAYS, guardOf, predicateOf } from '../isa/conditions'
import type { RegisterId } from '../isa/registers'
import { buildCfg, type ControlFlowGraph } from './cfg'
import { Liveness } from './liveness'
import { type Definitions, ReachingDefinitions } from './reaching-definitions'
import { findUses } from './uses'
import { buildValueGraph, type ValueGraph } from './value-edges'

/** Control flow and data flow of one function. Instructions go by their index, and each part is computed on demand. */
export interface Flow {
  readonly cfg: ControlFlowGraph
  values(): ValueGraph
  /** Where any register's value comes from just before an instruction, in the lanes that execute it. */
  definitionsOf(index: number, register: RegisterId): Definitions
  /** The same for all lanes, whatever the instruction's guard. */
  definitionsInAllLanes(index: number, register: RegisterId): Definitions
  /** The instructions that may read what this one leaves in a register, ascending. */
  usesOf(index: number, register: RegisterId): number[]
  liveness(): Liveness
}

const flows = new WeakMap<SassFunction, Flow>()

export function flowOf(fn: SassFunction): Flow {
  return remember(flows, fn, buildFlow)
}

function buildFlow(fn: SassFunction): Flow {
  const cfg = buildCfg(fn)
  const values = lazy(() => buildValueGraph(cfg))
  const definitions = lazy(() => new ReachingDefinitions(fn, cfg, values()))
  return {
    cfg,
    values,
    definitionsOf(index, register) {
      const guard = guardOf(fn.instructions[index]!)
      // Every lane reads the guard itself.
      return definitions().before(index, register, guard !== ALWAYS && predicateOf(guard) === register ? ALWAYS : guard)
    },
    definitionsInAllLanes: (index, register) => definitions().before(index, register, ALWAYS),
    usesOf: (index, register) => findUses(fn, cfg, values(), index, register),
    liveness: lazy(() => new Liveness(fn, cfg, values())),
  }
}
