import { remember } from '../../parsers/lazy'
import type { SassFunction } from '../../parsers/sass/model'
import { ascending } from '../../parsers/sorted'
import { allEffectsOf, type Effects } from '../semantics/effects'
import { REGISTER_COUNT, type RegisterId } from '../semantics/registers'
import type { ControlFlowGraph } from './cfg'
import { type Conditions, conditionsOn, contradicts, guardOf, implies, opposite, predicatesIn } from './conditions'
import { carries, type ValueGraph } from './value-edges'
import { blockOfMerge, ENTRY, type Version, Versions } from './versions'

export interface Definitions {
  /**
   * The instructions whose result the register may hold, ascending. An unknown instruction, or a call to code
   * outside this function, is among them if it may have changed the register: see `Effects.mayWrite`.
   */
  indices: number[]
  /** Whether it may hold what it held on entry, or where control came from code that the input lacks. */
  fromEntry: boolean
}

/** A search going backwards has come to `version`, knowing that `conditions` hold just before (or after) `index`. */
interface Step {
  version: Version
  index: number
  isAfter: boolean
  conditions: Conditions
}

export class ReachingDefinitions {
  private readonly effects: readonly Effects[]
  private readonly writers = Array.from({ length: REGISTER_COUNT }, (): number[] => [])
  private readonly vagueWriters: number[] = []
  private readonly versions = new Map<RegisterId, Versions>()

  constructor(
    private readonly fn: SassFunction,
    private readonly cfg: ControlFlowGraph,
    private readonly graph: ValueGraph,
  ) {
    this.effects = allEffectsOf(fn)
    this.effects.forEach(({ writes, mayWrite }, index) => {
      for (const register of writes) this.writers[register]!.push(index)
      if (mayWrite.length > 0) this.vagueWriters.push(index)
    })
  }

  /** Just before an instruction, in the lanes where `conditions` hold. */
  before(index: number, register: RegisterId, conditions: Conditions): Definitions {
    const versions = this.versionsOf(register)
    const found: Definitions = { indices: [], fromEntry: false }
    const writers = new Set<number>()
    const searchedUnder = new Map<Version, Conditions>()
    const steps: Step[] = [{ version: versions.before(index), index, isAfter: false, conditions }]

    for (let step = steps.pop(); step; step = steps.pop()) {
      const { version } = step
      if (version === ENTRY) {
        found.fromEntry = true
        continue
      }
      const earlier = searchedUnder.get(version)
      const known = this.stillKnown(step) & (earlier ?? -1)
      if (known === earlier) continue
      searchedUnder.set(version, known)

      if (version >= 0) {
        const guard = guardOf(this.fn.instructions[version]!)
        const isCertain = this.effects[version]!.writes.includes(register)
        if (!contradicts(known, guard)) writers.add(version)
        if (isCertain && implies(known, guard)) continue
        const skipped = isCertain ? known | opposite(guard) : known
        steps.push({ version: versions.before(version), index: version, isAfter: false, conditions: skipped })
        continue
      }
      const block = blockOfMerge(version)
      const edges = this.graph.incoming[block]!.filter((edge) => carries(edge, register))
      if (block === 0 || this.graph.incoming[block]!.length === 0) found.fromEntry = true
      for (const edge of edges) {
        if (contradicts(known, edge.conditions)) continue
        const { last } = this.cfg.blocks[edge.from]!
        // Nothing is carried into or out of a local function, whose versions are shared by all its callers.
        const carried = edge.kind === 'plain' ? known | edge.conditions : 0
        steps.push({ version: versions.after(last), index: last, isAfter: true, conditions: carried })
      }
    }
    found.indices = [...writers].sort(ascending)
    return found
  }

  /** Keeps the conditions whose predicates have the same version where the step leads as where it came from. */
  private stillKnown({ version, index, isAfter, conditions }: Step): Conditions {
    let known = conditions
    for (const predicate of predicatesIn(conditions)) {
      const versions = this.versionsOf(predicate)
      const here = isAfter ? versions.after(index) : versions.before(index)
      const there = versions.before(version >= 0 ? version : this.cfg.blocks[blockOfMerge(version)]!.first)
      if (here !== there) known &= ~conditionsOn(predicate)
    }
    return known
  }

  private versionsOf(register: RegisterId): Versions {
    return remember(this.versions, register, () => {
      const vague = this.vagueWriters.filter((index) => this.effects[index]!.mayWrite.includes(register))
      const writers = [...this.writers[register]!, ...vague].sort(ascending)
      return new Versions(this.cfg, this.graph, register, writers)
    })
  }
}
