import { remember } from '../../../parsers/lazy'
import { WARP_SIZE } from '../../isa/abi'
import type { BarrierControl } from '../../isa/action'
import { lowestLane } from '../../isa/values/words'
import type { Step } from '../../machine/executor/step'
import type { Warp } from '../../machine/executor/warp'

/** By warp, the number of the step before which all that it did is known to have happened. */
type Clock = Map<Warp, number>

/** One opening of a barrier. */
interface Meeting {
  clock: Clock
  threads: number
  isOver: boolean
}

function join(into: Clock, other: Clock): void {
  for (const [warp, position] of other) into.set(warp, Math.max(position, into.get(warp) ?? 0))
}

/** What has surely happened before what, by barriers, mbarriers and locks. It counts whole warps, as barriers do. */
export class Ordering {
  private readonly clocks = new Map<Warp, Clock>()
  private readonly meetings = new Map<object, Map<number, Meeting>>()
  /** The meeting that each warp came to last, and whether it waits there. */
  private readonly arrivals = new Map<Warp, { meeting: Meeting; isWaiting: boolean }>()
  /** The lanes that have come to a barrier before the rest of their warp. */
  private readonly early = new Map<Warp, number>()
  private readonly signals = new Map<object, Clock>()

  /** Whether a step of a warp comes before all that a warp does from now on. For one warp, that is for all its lanes. */
  isBefore(warp: Warp, position: number, later: Warp): boolean {
    return position < (this.clockOf(later).get(warp) ?? 0)
  }

  /**
   * Notes any synchronisation that an executed instruction brings about. Call it for every instruction, before
   * checking that instruction's memory accesses for races.
   */
  pass(step: Step, warp: Warp): void {
    const { control } = step.plan!
    const arrival = this.arrivals.get(warp)
    const isTogether = step.executing === warp.live
    if (arrival?.isWaiting) {
      join(this.clockOf(warp), arrival.meeting.clock)
      arrival.meeting.isOver = true
      this.arrivals.delete(warp)
    }
    if (control?.kind === 'barrier') {
      const lanes = (this.early.get(warp) ?? 0) | step.executing
      const isWhole = (warp.live & ~lanes) === 0
      this.early.set(warp, isWhole ? 0 : lanes)
      if (isWhole) this.passBarrier(step, warp, control)
    }
    const mask = control?.kind === 'rejoin' && step.vectorOf(control.mask).valueIn(lowestLane(step.executing))
    if (isTogether && mask && (warp.live & ~mask) === 0) this.clockOf(warp).set(warp, step.position)
  }

  /** Notes an arrival at an mbarrier, or an atomic that may release a lock. `cell` stands for its place in memory. */
  signal(step: Step, warp: Warp, cell: object): void {
    const clock = remember(this.signals, cell, (): Clock => new Map())
    join(clock, this.clockOf(warp))
    clock.set(warp, step.position)
  }

  /** Notes that a warp has read a cell, and so comes after all that was signalled there. */
  observe(warp: Warp, cell: object): void {
    join(this.clockOf(warp), this.signals.get(cell) ?? new Map())
  }

  private clockOf(warp: Warp): Clock {
    return remember(this.clocks, warp, (): Clock => new Map())
  }

  private passBarrier(step: Step, warp: Warp, { scope, id, count, arrives, waits }: BarrierControl): void {
    const [number, expected] = [id, count].map((value) => step.vectorOf(value).get(lowestLane(step.executing))) as [
      number,
      number,
    ]
    let meeting = this.arrivals.get(warp)?.meeting
    if (arrives) {
      const own = remember(
        this.meetings,
        scope === 'block' ? warp.block : warp.block.cluster,
        () => new Map<number, Meeting>(),
      )
      if (own.get(number)?.isOver) own.delete(number)
      meeting = remember(own, number, () => ({ clock: new Map(), threads: 0, isOver: false }))
      join(meeting.clock, this.clockOf(warp))
      meeting.clock.set(warp, step.position)
      meeting.threads += WARP_SIZE
      meeting.isOver = expected > 0 && meeting.threads >= expected
    }
    if (meeting) this.arrivals.set(warp, { meeting, isWaiting: waits })
  }
}
