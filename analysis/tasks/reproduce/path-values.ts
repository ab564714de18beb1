import { isLoaded, type Origins } from '../../explain/cuda/cause/origins'
import { outcomeAt } from '../../machine/dump/recovery'
import type { Step } from '../../machine/executor/step'
import { hasLane } from '../../machine/executor/vector'
import { type Change, type Source, wordChanges } from '../../machine/trace/dependence'
import { Slice, type Term } from '../../machine/trace/slice'
import { inLane, type Quantity, valueOf } from '../../machine/trace/trace'
import { Trial } from '../../machine/trace/trial'

const MOST_CONDITIONS = 600
/**
 * These are tried in turn for a value that the dump lacks. Lengths and counts must be large enough, and flags must be
 * set.
 */
const STAND_INS = [1n, 2n, 4n, 16n, 64n, 256n, 1n << 10n, 1n << 12n, 1n << 16n, -1n]

/** A branch or guard condition on the path to an instruction, and the outcome that it must have. */
interface Condition {
  outcome: Quantity
  wanted: bigint
}

export const keyOf = ({ terms }: Source): Term['key'] => terms[0]!.key

/** A model of memory that is all zeros except for its seeds, which are the values chosen for particular loads. */
export class SeededMemory {
  readonly seeds = new Map<Term['key'], { source: Source; value: bigint }>()
  private readonly met = new Map<Term['key'], Source>()

  constructor(private readonly origins: Origins) {}

  /**
   * Lists the loads that a quantity depends on, and those that their addresses depend on. From now on, each reads zero
   * until it is given a seed.
   */
  loadsIn(quantity: Quantity, depth = 0): Source[] {
    const loads = this.origins.recovery.dependence(quantity).sources.filter(isLoaded)
    for (const source of loads) this.met.set(keyOf(source), source)
    return [
      ...loads,
      ...loads.flatMap(({ leaf }) =>
        depth < 3 && leaf.kind === 'memory' ? this.loadsIn(leaf.load.start, depth + 1) : [],
      ),
    ]
  }

  set(source: Source, value: bigint): void {
    this.seeds.set(keyOf(source), { source, value })
  }

  valueOf(quantity: Quantity): bigint {
    return this.origins.recovery.plainDependence(quantity).given(...this.changes())
  }

  /** Gives the value that a load had in the real crash, or null if the dump does not show it. */
  realValue({ terms }: Source): bigint | null {
    return valueOf(terms)
  }

  /**
   * Chooses seeds so that the lane reaches `target` along the path that the replay took. A load gets a seed only where
   * zero would lead elsewhere. Returns false if no choice was found for some branch.
   */
  leadTo(target: Step, guarded: readonly Step[]): boolean {
    const { recovery, lane } = this.origins
    const conditions = [
      ...branchesIn(recovery.log.steps.slice(0, target.position + 1), lane),
      ...guarded.flatMap((step) => guardsOf(step, lane)),
    ]
    const open = conditions.filter(({ outcome }) => recovery.plainDependence(outcome).sources.some(isLoaded))
    const loads = open.map(({ outcome }) => this.loadsIn(outcome))
    const slice = new Slice(recovery.trace)
    const outcomes = open.map(({ outcome }) => outcome.map((word) => slice.add(word)))
    const asRun = Trial.of(slice)
    const tried = (): Trial => asRun.with(wordChanges(this.changes()))
    const holds = (trial: Trial, nth: number): boolean => trial.valueOf(outcomes[nth]!) === open[nth]!.wanted
    const givenUp = new Set<number>()
    const holdsUpTo = (last: number): boolean => {
      const trial = tried()
      return open.slice(0, last + 1).every((_, nth) => givenUp.has(nth) || holds(trial, nth))
    }
    const kept = new Set(this.seeds.keys())
    for (let nth = 0, trial = tried(); nth < open.length; nth++) {
      if (holds(trial, nth)) continue
      const free = loads[nth]!.filter((source) => !kept.has(keyOf(source)))
      const choices = [
        ...free.map((source) => [[source, this.realValue(source)]] as const),
        free.map((source) => [source, this.realValue(source)] as const),
        ...STAND_INS.flatMap((value) => free.map((source) => [[source, value]] as const)),
      ]
      if (!choices.some((choice) => this.attempt(choice, () => holdsUpTo(nth)))) givenUp.add(nth)
      trial = tried()
    }
    return givenUp.size === 0
  }

  private attempt(choice: readonly (readonly [Source, bigint | null])[], works: () => boolean): boolean {
    const before = new Map(this.seeds)
    for (const [source, value] of choice) if (value !== null) this.set(source, value)
    if (works()) return true
    this.seeds.clear()
    for (const [key, seed] of before) this.seeds.set(key, seed)
    return false
  }

  private changes(): Change[] {
    return [...this.met].map(([key, source]) => [source, this.seeds.get(key)?.value ?? 0n])
  }
}

function branchesIn(steps: readonly Step[], lane: number): Condition[] {
  const own = steps.filter(({ lanes }) => hasLane(lanes, lane))
  const conditions = own.slice(0, -1).flatMap((step, nth) => {
    const next = own[nth + 1]!
    const outcome =
      ['branch', 'exit'].includes(step.action?.control?.kind ?? '') && next.action ? outcomeAt(step, lane) : null
    return outcome ? { outcome, wanted: BigInt(next.index !== step.index + 1) } : []
  })
  return conditions.length > MOST_CONDITIONS
    ? [...conditions.slice(0, MOST_CONDITIONS / 2), ...conditions.slice(-MOST_CONDITIONS / 2)]
    : conditions
}

/**
 * Lists the conditions for a memory access to happen: its guard and, for an asynchronous copy, its last predicate
 * operand.
 */
function guardsOf(step: Step, lane: number): Condition[] {
  const switches = step.action?.accesses.map(({ enabled }) => step.vectorOf(enabled)) ?? []
  return [step.vectorOfGuard(), ...switches].map((vector) => ({ outcome: inLane(lane, vector), wanted: 1n }))
}
