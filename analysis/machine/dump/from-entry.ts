import type { Lane } from '../../../parsers/cuda-core/threads'
import { instructionOf } from '../../isa/address-terms'
import { controlOf } from '../../isa/opcodes'
import { REGISTER_COUNT } from '../../isa/registers'
import { countBits, lowestLane } from '../../isa/values/words'
import type { RunLimit } from '../../model/facts/causes'
import type { Scheduler } from '../executor/scheduler'
import type { Step } from '../executor/step'
import { hasLane, maskOf } from '../executor/vector'
import { type Guide, GuidedRun, type Manner, type Setting } from './guided-run'
import { pointOf, type Recovery } from './recovery'
import { isInLoop, leadsTo } from './routes'
import { registersOf, threadNumber } from './snapshot'

/** A lane of the dump, and the index of the instruction that it stands at. */
export interface Stopped {
  lane: Lane
  index: number
}

/**
 * A moment of the run at which some lanes stood where the dump has them, and no register was surely different from the
 * dump's.
 */
interface Arrival {
  position: number
  lanes: number
  /** How many registers differ from the dump's, of those that were loaded from memory which can have changed since. */
  doubts: number
}

/** Follows a warp to its stop, which is the time at which its registers are those of the dump. */
class StopFinder implements Guide {
  readonly executions: Step[] = []
  readonly parked: Arrival[] = []
  best: Arrival | null = null
  isAmbiguous = false
  isWhole = true
  hasArrived = false
  private isDone = false
  private passed = 0
  private readonly active: number
  /** By instruction, the lanes that stand there. */
  private readonly standing = new Map<number, number>()
  /** The register that differed last is compared first, since it is likely to differ again. */
  private telling = 0
  /** By lane, its registers in the dump. */
  private readonly dumped: ReturnType<typeof registersOf>[] = []

  constructor(
    private readonly setting: Setting,
    private readonly focus: number,
    private readonly stopped: ReadonlyMap<number, Stopped>,
  ) {
    this.active = maskOf([...stopped.values()].flatMap(({ lane }) => (lane.isActive ? lane.id : [])))
    for (const [id, { index, lane }] of stopped) {
      this.standing.set(index, (this.standing.get(index) ?? 0) | (1 << id))
      this.dumped[id] = registersOf(lane)
    }
  }

  goalOf(lane: number): number | null {
    const stop = this.stopped.get(lane)?.index ?? null
    const { sass, index } = pointOf({ program: this.setting.launch.program, index: this.focus })
    const functionStart = this.focus - index
    const isOnItsWay = !hasLane(this.passed, lane) && (stop === null || leadsTo(sass, index, stop - functionStart))
    return isOnItsWay ? this.focus : stop
  }

  executed(step: Step): void {
    if (step.index !== this.focus) return
    this.executions.push(step)
    this.passed |= step.lanes
  }

  skipped({ program }: Step, passed: readonly number[]): void {
    // If the target instruction is inside a called function, any call that the replay skipped may have executed it.
    const mayHaveCalled = (index: number): boolean =>
      Boolean(this.setting.calls?.length) && controlOf(instructionOf(pointOf({ program, index }))) === 'call'
    if (!this.best && passed.some((index) => index === this.focus || mayHaveCalled(index))) this.isWhole = false
  }

  arrive(scheduler: Scheduler, index: number, lanes: number): number {
    if (this.isDone) return 0
    const here = lanes & (this.standing.get(index) ?? 0)
    if (here === 0) return lanes
    const waiting = this.compare(scheduler, here & ~this.active)
    if (waiting.lanes !== 0) this.parked.push(waiting)
    if ((here & this.active) === 0 || (this.executions.length === 0 && index !== this.focus))
      return lanes & ~waiting.lanes

    this.hasArrived = true
    const arrival = this.compare(scheduler, here & this.active)
    const fits = 2 * countBits(arrival.lanes) >= countBits(this.active)
    if (fits && (!this.best || arrival.doubts <= this.best.doubts)) {
      this.isAmbiguous = arrival.doubts === this.best?.doubts
      if (!this.isAmbiguous) this.best = arrival
    }
    // The same registers could occur in several iterations of a loop, or several calls of a function. In those cases
    // keep running, to see whether the dump matches more than one.
    const isCalled = scheduler.returns[lowestLane(here)] !== null
    this.isDone = fits && here === scheduler.warp.live && !isCalled && !isInLoop(this.setting.sass, index)
    if (!this.best || (fits && !(this.isAmbiguous && arrival.doubts === 0))) return lanes & ~waiting.lanes
    scheduler.stop()
    return 0
  }

  private compare({ warp }: Scheduler, lanes: number): Arrival {
    const arrival = { position: warp.steps, lanes, doubts: 0 }
    const doubted: number[] = []
    for (let nth = -1; arrival.lanes !== 0 && nth < REGISTER_COUNT; nth++) {
      const id = nth < 0 ? this.telling : nth
      const vector = warp.registers[id]
      for (let rest = vector ? arrival.lanes & ~vector.unknown : 0; rest !== 0; rest &= rest - 1) {
        const lane = lowestLane(rest)
        const real = this.dumped[lane]!(id)
        if (real?.confidence !== 'recorded' || real.value === vector!.valueIn(lane)) continue
        if (!hasLane(vector!.unsure, lane)) [arrival.lanes, this.telling] = [arrival.lanes & ~(1 << lane), id]
        else if (nth >= 0) doubted.push(lane)
      }
    }
    arrival.doubts = doubted.filter((lane) => hasLane(arrival.lanes, lane)).length
    return arrival
  }
}

/**
 * Says why a run from the kernel's entry never reached the state that the dump has for the warp, and at which
 * instruction it gave up.
 */
function whyNotFound(
  finder: StopFinder,
  { own, ending, recovery }: GuidedRun,
  stop: number,
): [RunLimit['why'], number] {
  if (finder.isAmbiguous) return ['rounds', stop]
  if (own.lostAt !== null) return finder.hasArrived ? ['registers', stop] : ['branch', own.lostAt]
  return ending === 'steps' || ending === 'memory' ? ['steps', recovery.log.steps.at(-1)!.index] : ['registers', stop]
}

export interface RunFromEntry {
  recovery: Recovery
  /** Why the run did not find the place where the dump has the warp, or null if it did. */
  failure: RunLimit | null
  wasUndecided: boolean
}

/**
 * Runs a warp from its kernel's entry to its stop. If it does not get there, what it executed on the way is still given,
 * since an access that is bad by itself needs no more.
 */
export function runFromEntry(
  setting: Setting,
  focus: number,
  lanes: readonly Stopped[],
  sample: Lane,
  manner: Manner,
): RunFromEntry {
  const stopped = new Map(lanes.map((each) => [each.lane.id, each]))
  const finder = new StopFinder(setting, focus, stopped)
  const guided = GuidedRun.fromEntry(setting, threadNumber(sample), finder, manner, focus)
  const { recovery, wasUndecided } = guided
  const best = finder.isAmbiguous ? null : finder.best
  for (const { position, lanes: mask } of best ? [best, ...finder.parked] : [])
    recovery.stopAt(
      lanes.flatMap(({ lane }) => (hasLane(mask, lane.id) ? lane : [])),
      position,
      recovery.log.written(),
    )
  recovery.inference.settle()
  // A warp that stands on the instruction has begun it, and raised its fault.
  const isAtFocus = best !== null && stopped.get(lowestLane(best.lanes))!.index === focus
  recovery.executions = finder.executions.filter(
    ({ position }) => !best || position < best.position + Number(isAtFocus),
  )
  recovery.isWhole = finder.isWhole && best !== null
  const stop = stopped.get(sample.id)?.index ?? focus
  const [why, index] = best ? [] : whyNotFound(finder, guided, stop)
  const place = why && pointOf({ program: setting.launch.program, index: index! })
  const failure = why ? { why, at: place!.sass.instructions[place!.index]?.offset ?? 0 } : null
  return { recovery, failure, wasUndecided }
}
