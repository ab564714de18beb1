import { ascending } from '../../parsers/sorted'
import { ALWAYS, type Conditions, conditionsOn, contradicts, implies, opposite, predicateOf } from '../isa/conditions'
import type { EffectTable } from '../isa/effect-table'
import type { RegisterId } from '../isa/registers'
import type { ControlFlowGraph } from './cfg'
import type { ValueGraph } from './value-edges'
import { blockOfMerge, ENTRY, type Version, Versions } from './versions'

export interface Definitions {
  /**
   * The instructions whose result the register may hold, ascending. An unknown instruction, or a call to code
   * outside this function, is among them if it may have changed the register: see `Effects.mayWrite`.
   */
  indices: number[]
  /** True if the register may hold what it held on entry, or where control came from code that the input lacks. */
  fromEntry: boolean
}

/**
 * One item of the backward search's worklist. The register has `version` just before instruction `index` (or just after
 * it, with `isAfter`), and `conditions` are known to hold there.
 */
interface Step {
  version: Version
  index: number
  isAfter: boolean
  conditions: Conditions
}

/**
 * Limits how many blocks `guardTestedOnTheWay` walks back. A branch on a write's guard predicate comes soon after that
 * write.
 */
const MOST_BLOCKS_RETRACED = 4

export class ReachingDefinitions {
  private readonly versions = new Map<RegisterId, Versions>()

  constructor(
    private readonly effects: EffectTable,
    private readonly cfg: ControlFlowGraph,
    private readonly graph: ValueGraph,
  ) {}

  /** Finds the definitions of a register that reach an instruction, in the lanes where `conditions` hold. */
  before(index: number, register: RegisterId, conditions: Conditions): Definitions {
    const version = this.versionsOf(register).before(index)
    if (this.hidesAllBefore(version, register)) return { indices: [version], fromEntry: false }
    return this.search({ version, index, isAfter: false, conditions }, register)
  }

  /**
   * Whether a version is an unpredicated write, which kills all earlier definitions. Most searches end at such a write.
   */
  private hidesAllBefore(version: Version, register: RegisterId): boolean {
    return version >= 0 && this.effects.guards[version] === ALWAYS && this.effects.writes(version, register)
  }

  private search(first: Step, register: RegisterId): Definitions {
    const writers = new Set<number>()
    const searchedUnder = new Map<Version, Conditions>()
    const steps = [first]
    let fromEntry = false
    for (let step = steps.pop(); step; step = steps.pop()) {
      const { version } = step
      if (version === ENTRY) fromEntry = true
      else if (this.hidesAllBefore(version, register)) writers.add(version)
      else {
        const earlier = searchedUnder.get(version) ?? -1
        const known = (this.stillKnown(step) | this.guardTestedOnTheWay(step)) & earlier
        if (known === earlier) continue
        searchedUnder.set(version, known)
        if (version >= 0) this.passWrite(version, register, known, steps, writers)
        else if (this.passMerge(blockOfMerge(version), register, known, steps)) fromEntry = true
      }
    }
    return { indices: Array.from(writers).sort(ascending), fromEntry }
  }

  /** Records a write that only some lanes may execute, and continues the search before it for the other lanes. */
  private passWrite(index: number, register: RegisterId, known: Conditions, steps: Step[], writers: Set<number>): void {
    const guard = this.effects.guards[index]!
    const isCertain = this.effects.writes(index, register)
    if (!contradicts(known, guard)) writers.add(index)
    if (isCertain && implies(known, guard)) return
    const conditions = isCertain ? known | opposite(guard) : known
    steps.push({ version: this.versionsOf(register).before(index), index, isAfter: false, conditions })
  }

  /**
   * Continues the search in each predecessor of a block. Returns true if the block is the entry or has no predecessor.
   */
  private passMerge(block: number, register: RegisterId, known: Conditions, steps: Step[]): boolean {
    const versions = this.versionsOf(register)
    const first = this.graph.firstIn[block]
    for (let edge = first; edge; edge = edge.nextIn) {
      if (!edge.carries(register) || contradicts(known, edge.conditions)) continue
      const { last } = this.cfg.blocks[edge.from]!
      // Known predicate values are dropped at calls and returns, because all callers of a local function share its
      // versions.
      const conditions = edge.kind === 'plain' ? known | edge.conditions : ALWAYS
      steps.push({ version: versions.after(last), index: last, isAfter: true, conditions })
    }
    return block === 0 || !first
  }

  /** Keeps only the conditions whose predicates are not rewritten between the step's `version` and its `index`. */
  private stillKnown({ version, index, isAfter, conditions }: Step): Conditions {
    const goal = version >= 0 ? version : this.cfg.blocks[blockOfMerge(version)]!.first
    let known = conditions
    for (let untested = conditions; untested !== ALWAYS;) {
      const predicate = predicateOf(untested)
      const versions = this.versionsOf(predicate)
      const here = isAfter ? versions.after(index) : versions.before(index)
      if (here !== versions.before(goal)) known &= ~conditionsOn(predicate)
      untested &= ~conditionsOn(predicate)
    }
    return known
  }

  /**
   * A step jumps from a reader straight to a write, skipping the branches in between. If one of those branches tests
   * the write's guard predicate, this gives the value that the predicate must have had.
   */
  private guardTestedOnTheWay({ version, index }: Step): Conditions {
    const guard = version >= 0 ? this.effects.guards[version]! : ALWAYS
    if (guard === ALWAYS) return ALWAYS
    const { blocks, blockOf } = this.cfg
    const predicate = predicateOf(guard)
    const versions = this.versionsOf(predicate)
    let block = blockOf[index]!
    for (let left = MOST_BLOCKS_RETRACED; left > 0 && block !== blockOf[version]; left--) {
      const edge = this.graph.firstIn[block]
      if (edge?.kind !== 'plain' || edge.nextIn) break
      const tested = edge.conditions & conditionsOn(predicate)
      if (tested !== ALWAYS && versions.after(blocks[edge.from]!.last) === versions.before(version)) return tested
      block = edge.from
    }
    return ALWAYS
  }

  private versionsOf(register: RegisterId): Versions {
    let versions = this.versions.get(register)
    if (!versions) {
      versions = new Versions(this.cfg, this.graph, register, this.effects.writersOf(register))
      this.versions.set(register, versions)
    }
    return versions
  }
}
