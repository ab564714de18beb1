import { remember } from '../../parsers/lazy'
import type { SassFunction } from '../../parsers/sass/model'
import { ascending, lastAtOrBefore } from '../../parsers/sorted'
import { ALWAYS, type Conditions, conditionsOn, contradicts, implies, opposite, predicatesIn } from '../isa/conditions'
import { type EffectTable, effectTableOf } from '../isa/effect-table'
import type { RegisterId } from '../isa/registers'
import type { ControlFlowGraph } from './cfg'
import { sweepUntilStable } from './solver'
import { carries, type ValueGraph } from './value-edges'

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

/** Keeps a search short. The branch that goes with a guarded write is close behind it. */
const MOST_BLOCKS_RETRACED = 4

export class ReachingDefinitions {
  private readonly effects: EffectTable
  private readonly versions = new Map<RegisterId, Versions>()

  constructor(
    fn: SassFunction,
    private readonly cfg: ControlFlowGraph,
    private readonly graph: ValueGraph,
  ) {
    this.effects = effectTableOf(fn)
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
      // Most searches end here, at a write that every lane makes, whatever is known of the predicates.
      if (version >= 0 && this.effects.guards[version] === ALWAYS && this.effects.writes(version, register)) {
        writers.add(version)
        continue
      }
      const earlier = searchedUnder.get(version)
      const known = (this.stillKnown(step) | this.guardTestedOnTheWay(step)) & (earlier ?? -1)
      if (known === earlier) continue
      searchedUnder.set(version, known)

      if (version >= 0) {
        const guard = this.effects.guards[version]!
        const isCertain = this.effects.writes(version, register)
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

  /** A step skips the branches between a write and its reader, though one may tell whether the write's guard held. */
  private guardTestedOnTheWay({ version, index }: Step): Conditions {
    const [predicate] = version >= 0 ? predicatesIn(this.effects.guards[version]!) : []
    if (predicate === undefined) return ALWAYS
    const { blocks, blockOf } = this.cfg
    const versions = this.versionsOf(predicate)
    let block = blockOf[index]!
    for (let left = MOST_BLOCKS_RETRACED; left > 0 && block !== blockOf[version]; left--) {
      const [edge, another] = this.graph.incoming[block]!
      if (edge?.kind !== 'plain' || another) break
      const tested = edge.conditions & conditionsOn(predicate)
      if (tested !== ALWAYS && versions.after(blocks[edge.from]!.last) === versions.before(version)) return tested
      block = edge.from
    }
    return ALWAYS
  }

  private versionsOf(register: RegisterId): Versions {
    return remember(
      this.versions,
      register,
      () => new Versions(this.cfg, this.graph, register, this.effects.writersOf(register)),
    )
  }
}

/** The index of the last write to a register, `ENTRY`, or a `mergeAt` the block where several versions meet. */
type Version = number

const ENTRY: Version = -1
const UNSET: Version = -2

const mergeAt = (block: number): Version => -3 - block
/** The inverse of `mergeAt`. */
const blockOfMerge = mergeAt

/** One register in single-assignment form, which lets a search skip the blocks that do not concern it. */
class Versions {
  private readonly atStart: Int32Array

  constructor(
    private readonly cfg: ControlFlowGraph,
    graph: ValueGraph,
    register: RegisterId,
    /** The instructions that may write it, ascending. */
    private readonly writers: readonly number[],
  ) {
    const atStart = (this.atStart = new Int32Array(cfg.blocks.length).fill(writers.length > 0 ? UNSET : ENTRY))
    if (writers.length === 0) return
    const lastWriter = new Int32Array(cfg.blocks.length).fill(UNSET)
    for (const index of writers) lastWriter[cfg.blockOf[index]!] = index

    sweepUntilStable(cfg.blocks.length, graph.order, (block, revisit) => {
      if (atStart[block] === mergeAt(block)) return
      let version = block === 0 ? ENTRY : UNSET
      for (const edge of graph.incoming[block]!) {
        const arriving = lastWriter[edge.from] === UNSET ? atStart[edge.from]! : lastWriter[edge.from]!
        if (arriving === UNSET || arriving === version || !carries(edge, register)) continue
        version = version === UNSET ? arriving : mergeAt(block)
      }
      // Where nothing has arrived yet, a merge is right whatever comes later.
      if (version === UNSET) version = mergeAt(block)
      if (version === atStart[block]) return
      atStart[block] = version
      if (lastWriter[block] === UNSET) for (const { to } of graph.outgoing[block]!) revisit(to)
    })
  }

  before(index: number): Version {
    return this.within(this.cfg.blockOf[index]!, index - 1)
  }

  after(index: number): Version {
    return this.within(this.cfg.blockOf[index]!, index)
  }

  private within(block: number, upTo: number): Version {
    const writer = this.writers[lastAtOrBefore(this.writers, upTo, (index) => index)]
    return writer !== undefined && writer >= this.cfg.blocks[block]!.first ? writer : this.atStart[block]!
  }
}
