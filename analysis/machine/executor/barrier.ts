import { WARP_SIZE } from '../../isa/abi'
import type { BarrierControl } from '../../isa/action'
import { countBits } from '../../isa/values/words'
import type { Step } from './step'
import { Vector } from './vector'
import type { Warp } from './warp'

/** One of a block's barriers, or a cluster's. It counts whole warps, as the hardware does. */
export class Barrier {
  /** How often the barrier has opened. */
  generation = 0
  private warps = 0
  /** How many threads the barrier waits for. Zero stands for all that have not exited. */
  private expected = 0
  /** For each warp of which only some lanes have arrived, those lanes. */
  private readonly partial = new Map<Warp, number>()
  private voters: { warp: Warp; step: Step; vote: NonNullable<BarrierControl['vote']> }[] = []

  constructor(private readonly members: () => readonly Warp[]) {}

  arrive(warp: Warp, lanes: number, count: number): void {
    this.partial.set(warp, (this.partial.get(warp) ?? 0) | lanes)
    this.expected = count
  }

  vote(warp: Warp, step: Step, vote: NonNullable<BarrierControl['vote']>): void {
    this.voters.push({ warp, step, vote })
  }

  /** Opens the barrier if all threads have arrived or exited, and returns true if it opened. */
  update(): boolean {
    for (const [warp, lanes] of this.partial) if ((warp.live & ~lanes) === 0 && this.partial.delete(warp)) this.warps++
    if (this.warps === 0) return false
    const expected = this.expected || WARP_SIZE * this.members().filter(({ live }) => live !== 0).length
    if (WARP_SIZE * this.warps >= expected) this.open(this.members().every(({ lost }) => lost === 0))
    return this.warps === 0
  }

  /**
   * Lets the waiting warps go on. Without `hasAll`, some threads are missing from the run, so the result of a vote is
   * unknown.
   */
  open(hasAll: boolean): void {
    let [yes, all, isKnown] = [0, 0, hasAll]
    for (const { step, vote } of this.voters) {
      const predicate = step.vectorOf(vote.value)
      isKnown &&= (predicate.unknown & step.executing) === 0
      yes += countBits(predicate.nonZero() & step.executing)
      all += countBits(step.executing)
    }
    for (const { warp, step, vote } of this.voters) {
      const result = { count: yes, all: Number(yes === all), any: Number(yes > 0) }[vote.result]
      warp.write(step, vote.register, false, Vector.of(isKnown ? result : null), null)
    }
    this.generation++
    this.warps = 0
    this.voters = []
  }
}
