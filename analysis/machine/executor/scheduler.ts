import { groupBy } from '../../../parsers/lazy'
import { WARP_SIZE } from '../../isa/abi'
import type { BarrierControl, Control, Program } from '../../isa/action'
import type { RegisterId } from '../../isa/registers'
import type { Value } from '../../isa/values/value'
import { lowestLane } from '../../isa/values/words'
import type { Barrier } from './barrier'
import { PackedCode } from './packed-code'
import { Skimmer } from './skim'
import type { Step } from './step'
import { lanesIn, maskOf, UNIFORM, type Vector } from './vector'
import type { Warp } from './warp'

/** Lanes that stand together. */
export interface LaneGroup {
  index: number
  lanes: number
  /**
   * How many whole turns the group has used up. The group with the fewest runs first, so one that spins makes way for
   * the one that it waits for.
   */
  turns: number
  /**
   * Set while the group waits at a barrier, with `index` just after it. The group goes on once the barrier reaches
   * `generation`.
   */
  held: { barrier: Barrier; generation: number } | null
  /**
   * Set while the group waits for other lanes, at the instruction that gathers them. If `register` is set, only lanes
   * with the same mask in it are awaited.
   */
  gathering: { register: RegisterId | null } | null
  /** The number of the warp's step that sent the group here. */
  since: number
}

/** Watches a run, and may steer it. */
export interface Observer {
  /** If true, lanes that have split meet again only where the code gathers them, as on a GPU. That takes more steps. */
  readonly keepsApart?: boolean
  /**
   * If true, arithmetic instructions and branches that all lanes certainly take the same way run on a fast path, the
   * `Skimmer`. The hooks below are not called for them, and they are only noted in `reached`.
   */
  readonly skims?: boolean
  /**
   * Flags for each instruction: 1 is set once a lane has executed it, and 2 once a lane has reached it with a false
   * guard or branch condition.
   */
  readonly reached?: Uint8Array
  /**
   * Is called before some lanes execute an instruction. It returns the lanes that go on, and the run ends for the
   * others.
   */
  arrive?(scheduler: Scheduler, index: number, lanes: number): number
  executed?(step: Step, scheduler: Scheduler): void
  /** Can send all lanes of a step on to an instruction, whatever its condition. Null ends their run. */
  steer?(step: Step): number | null | undefined
  /**
   * Is called for lanes whose way from a step is not known. It may `send` them on, and returns the lanes that it sent.
   * The rest are lost.
   */
  undecided?(scheduler: Scheduler, step: Step, lanes: number): number
}

/** Where a call returns to. */
export interface Return {
  readonly index: number
  readonly depth: number
  readonly outer: Return | null
}

const NO_CALLS: readonly (Return | null)[] = Array.from({ length: WARP_SIZE }, () => null)
const NO_COUNTS: readonly number[] = Array.from({ length: WARP_SIZE }, () => 0)
const NO_GROUPS: readonly LaneGroup[] = []
/** Stands in place of the next instruction for lanes that have been sent on already. */
const SENT = -1
/** A deeper recursion would have run out of any real stack. */
const DEEPEST_CALL = 4096
/** A lane that has yielded so often since it last met the others is taken to be waiting for one of them. */
const MOST_YIELDS = 16

const isFree = ({ gathering, held }: LaneGroup): boolean =>
  !gathering && (!held || held.barrier.generation >= held.generation)

/** Decides which lanes of a warp run next, and where they go: divergence and reconvergence, calls, and waits. */
export class Scheduler {
  groups: LaneGroup[] = []
  /** For each lane, the innermost call that it is in. */
  readonly returns = NO_CALLS.slice()
  /** The instruction at which a lane was first lost. */
  lostAt: number | null = null
  /** By lane, the lanes that it waits for while it is gathering. */
  readonly awaited = NO_COUNTS.slice()
  /** By lane, how often it has yielded since it last met the others. */
  private readonly yields = NO_COUNTS.slice()
  private readonly arrivals = new Map<Barrier, number>()
  private readonly skimmer: Skimmer | null
  private turns = 0
  /** The lanes whose turn ended in straight code. They go on first, since other lanes would overwrite their uniform registers. */
  private interrupted = 0

  constructor(
    readonly warp: Warp,
    readonly program: Program,
    private readonly barrierAt: (scope: BarrierControl['scope'], id: number) => Barrier,
    private readonly observer: Observer,
  ) {
    this.skimmer = warp.isTraced || !observer.skims ? null : new Skimmer(warp, PackedCode.of(program), observer.reached)
  }

  /** Runs some steps, and returns how many. None means that all the warp's lanes have ended or are waiting. */
  run(mostSteps: number): number {
    const { warp, program, observer, skimmer } = this
    let steps = 0
    for (let group; steps < mostSteps && (group = this.takeNext());) {
      this.turns = group.turns
      for (let { index, lanes } = group; ;) {
        if (skimmer) {
          const before = warp.steps
          index = skimmer.run(index, lanes, this.stepsAlone(index, mostSteps - steps - 1), this.groups.length === 0)
          steps += warp.steps - before
        }
        if (observer.arrive) {
          const going = observer.arrive(this, index, lanes) & lanes & warp.live
          warp.live &= ~lanes | going
          lanes = going
        }
        const step = lanes === 0 ? null : warp.execute(program, index, lanes)
        steps++
        if (!step) this.lose(index, lanes)
        const next = step ? this.after(step) : SENT
        if (next === SENT) break
        skimmer?.forgetDead(index)
        const mayBeOvertaken = this.groups.length > 0 && (step!.plan!.control !== null || this.isAwaitedAt(next))
        if (steps >= mostSteps || mayBeOvertaken) {
          if (steps >= mostSteps && step!.plan!.control === null) this.interrupted = lanes
          this.send(next, lanes)
          break
        }
        index = next
      }
      if (steps >= mostSteps) for (const each of this.groups) if (each.lanes & group.lanes) each.turns++
    }
    return steps
  }

  send(index: number, lanes: number, held: LaneGroup['held'] = null, gathering: LaneGroup['gathering'] = null): void {
    if (lanes === 0) return
    const since = this.warp.steps
    for (const each of held ? NO_GROUPS : this.groups) {
      if (each.index !== index || each.held || !each.gathering !== !gathering) continue
      if (this.observer.keepsApart && !gathering && each.since !== since) continue
      each.lanes |= lanes
      return
    }
    this.groups.push({ index, lanes, turns: this.turns, held, gathering, since })
  }

  /** Ends the run for all the warp's lanes. */
  stop(): void {
    this.groups = []
    this.warp.live = 0
  }

  /** Takes lanes out of the call that they are in, and returns them. Lanes that are in no call stay as they are. */
  leaveCall(lanes: number, sendOn = (back: Return, those: number): void => this.send(back.index, those)): number {
    const { returns } = this
    const called = lanesIn(lanes).filter((lane) => returns[lane])
    for (const alike of groupBy(called, (lane) => returns[lane]!.index)) {
      const back = returns[alike[0]!]!
      for (const lane of alike) returns[lane] = returns[lane]!.outer
      sendOn(back, maskOf(alike))
    }
    return maskOf(called)
  }

  private isAwaitedAt(index: number): boolean {
    for (const group of this.groups) if (group.index === index) return !this.observer.keepsApart
    return false
  }

  /**
   * Gives how many instructions the lanes at `index` may run in one go, up to `most`. They must stop short of any other
   * lanes of the warp that are waiting further ahead, so that the two groups can reconverge.
   */
  private stepsAlone(index: number, most: number): number {
    let steps = most
    if (!this.observer.keepsApart)
      for (const group of this.groups) if (group.index > index) steps = Math.min(steps, group.index - index - 1)
    return steps
  }

  private depthOf({ lanes }: LaneGroup): number {
    return this.returns[lowestLane(lanes)]?.depth ?? 0
  }

  /** Picks the lanes in the deepest call, and among those the earliest place, so that lanes which have split tend to meet again. */
  private takeNext(): LaneGroup | null {
    const { groups } = this
    const { interrupted } = this
    this.interrupted = 0
    let best = (interrupted !== 0 && groups.find((group) => group.lanes & interrupted && isFree(group))) || null
    for (const group of best ? NO_GROUPS : groups) {
      const gathered = group.gathering ? this.gatheredIn(group) : 0
      if (gathered !== 0) {
        if ((group.lanes &= ~gathered) === 0) groups.splice(groups.indexOf(group), 1)
        return { index: group.index + 1, lanes: gathered, turns: group.turns, held: null, gathering: null, since: 0 }
      }
      if (!isFree(group)) continue
      const order =
        best && (group.turns - best.turns || this.depthOf(best) - this.depthOf(group) || group.index - best.index)
      if (order === null || order < 0) best = group
    }
    if (!best) return null
    let kept = 0
    for (const group of groups) {
      const mayJoin = !this.observer.keepsApart || group === best || group.held !== null
      if (group.index === best.index && mayJoin && isFree(group)) best.lanes |= group.lanes
      else groups[kept++] = group
    }
    while (groups.length > kept) groups.pop()
    return best
  }

  /** Gives lanes of a group that wait for the same others, if all of those have come. */
  private gatheredIn({ lanes, gathering }: LaneGroup): number {
    const { awaited, warp, yields } = this
    const own = gathering!.register === null ? null : warp.register(gathering!.register)
    for (let rest = lanes | 0; rest !== 0;) {
      const mask = awaited[lowestLane(rest)]!
      let missing = mask & warp.live & ~lanes
      for (; own && missing !== 0; missing &= missing - 1)
        if (own.valueIn(lowestLane(missing)) === mask >>> 0 && yields[lowestLane(missing)]! < MOST_YIELDS) break
      let alike = 0
      for (let each = rest; each !== 0; each &= each - 1) if (awaited[lowestLane(each)] === mask) alike |= each & -each
      if (missing === 0) return alike
      rest &= ~alike
    }
    return 0
  }

  private lose(index: number, lanes: number): void {
    if (lanes === 0) return
    this.lostAt ??= index
    this.warp.lost |= lanes
    this.warp.live &= ~lanes
  }

  /** Gives the instruction to which all the lanes of a step go on together. Otherwise it sends each on, and gives `SENT`. */
  private after(step: Step): number {
    const { observer } = this
    observer.executed?.(step, this)
    const steered = observer.steer?.(step)
    if (steered !== undefined) {
      if (steered === null) this.warp.live &= ~step.lanes
      else this.send(steered, step.lanes)
      return SENT
    }
    const { control } = step.plan!
    if (!control || (step.executing | step.uncertain) === 0) return step.index + 1
    if (control.kind === 'barrier') return this.passBarrier(step, control)
    if (control.kind === 'rejoin') return this.rejoin(step, control)
    if (control.kind !== 'yield') return this.branch(step, control)
    let isSpinning = false
    for (let rest = step.executing | 0; rest !== 0; rest &= rest - 1)
      if (++this.yields[lowestLane(rest)]! >= MOST_YIELDS) isSpinning = true
    this.turns += Number(isSpinning)
    return step.index + 1
  }

  private rejoin(step: Step, control: Extract<Control, { kind: 'rejoin' }>): number {
    const { index, lanes, executing } = step
    const mask = step.vectorOf(control.mask)
    if (this.groups.length === 0 && mask.spread === UNIFORM) return index + 1
    for (let rest = executing | 0; rest !== 0; rest &= rest - 1) {
      this.awaited[lowestLane(rest)] = (mask.valueIn(lowestLane(rest)) ?? 0) | 0
      this.yields[lowestLane(rest)] = 0
    }
    const register = control.isMutual && control.mask.kind === 'register' ? control.mask.id : null
    this.send(index + 1, lanes & ~executing)
    this.send(index, executing, null, { register })
    return SENT
  }

  private branch(step: Step, control: Extract<Control, { condition: Value }>): number {
    const { index, lanes, executing, uncertain } = step
    const condition = step.vectorOf(control.condition)
    const holds = condition.nonZero(lanes)
    const taken = executing & holds
    let open = (executing & condition.unknown) | (uncertain & (holds | condition.unknown))
    if ((taken | open) === 0) return index + 1
    if (taken === lanes && control.kind === 'branch' && control.target.kind === 'number' && control.target.value >= 0)
      return control.target.value
    this.send(index + 1, lanes & ~taken & ~open)
    if (!('target' in control)) this.warp.live &= ~taken
    else if (control.kind === 'return') open |= this.jump(step.vectorOf(control.target), taken & ~this.leaveCall(taken))
    else open |= this.jump(step.vectorOf(control.target), taken, control.kind === 'call' ? index + 1 : null)
    if (open !== 0) this.lose(index, open & ~(this.observer.undecided?.(this, step, open) ?? 0))
    return SENT
  }

  /** Sends lanes to their targets, into a call if there is a place to return to. Returns those whose target is not known. */
  private jump(target: Vector, lanes: number, returnTo: number | null = null): number {
    let open = 0
    for (let rest = lanes | 0; rest !== 0;) {
      const lane = lowestLane(rest)
      const mask = returnTo === null ? lanes & target.bitOf(lane) : 1 << lane
      const outer = this.returns[lane]!
      const depth = (outer?.depth ?? 0) + 1
      if (target.valueIn(lane) === null || target.get(lane) < 0 || depth > DEEPEST_CALL) open |= mask
      else this.send(target.get(lane), mask)
      if (returnTo !== null && !(open & mask)) this.returns[lane] = { index: returnTo, depth, outer }
      rest &= ~mask
    }
    return open
  }

  private passBarrier(step: Step, { scope, id, count, arrives, waits, vote }: BarrierControl): number {
    const { index, lanes, executing, uncertain } = step
    const { warp } = this
    const first = lowestLane(executing | uncertain)
    const [number, expected] = [step.vectorOf(id).valueIn(first), step.vectorOf(count).valueIn(first)]
    const barrier = this.barrierAt(scope, number ?? 0)
    if (vote) barrier.vote(warp, step, vote)
    if (!warp.block.isWhole || uncertain !== 0 || number === null || expected === null) {
      // The other warps are not run in step with this one, so they may have written anything before the barrier opens.
      if (warp.block.isWhole) warp.block.shared.doubt()
      else if (waits) warp.block.shared.reset()
      if (vote) barrier.open(false)
      return index + 1
    }
    if (arrives) {
      this.arrivals.set(barrier, barrier.generation + 1)
      barrier.arrive(warp, executing, expected)
    }
    this.send(index + 1, waits ? lanes & ~executing : lanes)
    if (waits) this.send(index + 1, executing, { barrier, generation: this.arrivals.get(barrier) ?? 0 })
    barrier.update()
    return SENT
  }
}
