import type { Warp } from '../../../parsers/cuda-core/threads'
import { groupBy } from '../../../parsers/lazy'
import type { SassFunction } from '../../../parsers/sass/model'
import { WARP_SIZE } from '../../isa/abi'
import type { CodePoint } from '../../isa/address-terms'
import type { LinkedProgram } from '../../isa/linked-program'
import type { SassProgram } from '../../isa/sass-program'
import { lowestLane } from '../../isa/values/words'
import { gridOf, type OpenedDump } from '../../workspace/opened-dump'
import type { AddressSpace } from '../address-space'
import { type Ending, Run } from '../executor/run'
import type { Observer, Scheduler } from '../executor/scheduler'
import type { Step } from '../executor/step'
import { lanesIn, maskOf } from '../executor/vector'
import type { Warp as RunningWarp } from '../executor/warp'
import type { Launch } from '../launch'
import { Trace } from '../trace/trace'
import { type Stretch, stretchItem } from './history'
import { pointOf, Recovery } from './recovery'
import { isInLoop, leadsTo, onlyReturnFrom, routeFrom } from './routes'
import { launchOf, onChipOf, spaceOf } from './snapshot'

/** A launch with its memory, and one block of it. A dump gives these, and so can a record of the launch. */
export interface Setting {
  sass: SassFunction
  launch: Launch
  space: AddressSpace
  block: readonly [number, number, number]
  onChip?: ReturnType<typeof onChipOf>
  /** The call stack from the dump, as the indices of its call instructions, innermost first. */
  calls?: readonly number[]
}

export function settingOf(dump: OpenedDump, warp: Warp, sass: SassFunction, learnt?: Launch['constant']): Setting {
  return {
    sass,
    launch: launchOf(dump, warp, sass, learnt),
    space: spaceOf(dump, warp),
    block: warp.block.index,
    onChip: onChipOf(warp),
  }
}

/** Gives the index that an instruction has in a setting's program, or null if its function is not part of that. */
export function indexIn({ launch }: Setting, { sass, index }: CodePoint): number | null {
  const start = (launch.program as SassProgram | LinkedProgram).startOf(sass.name)
  return start === null ? null : start + index
}

export const canStart = (warp: Warp, sass: SassFunction): boolean => sass.kind === 'kernel' && gridOf(warp) !== null

/** Tells the run of one warp where its lanes are heading, and when to let them go. */
export interface Guide extends Omit<Observer, 'undecided'> {
  /** The instruction that a lane is known to come to later, if there is one. */
  goalOf(lane: number): number | null
  skipped?(step: Step, passed: readonly number[]): void
}

export interface Manner {
  /**
   * If true, the run takes the shortest way at a branch whose direction is unknown. Otherwise it allows for both ways.
   */
  guesses: boolean
  /** Runs the other warps of the block and of its cluster too, so that what they leave in shared memory is known. */
  hasBlock: boolean
}

/** A warp is run for at most this many steps, and a block for twice as many. That takes a few tenths of a second. */
export const MOST_STEPS = 60_000

/** Makes unknown whatever a stretch of code may have changed, for lanes that passed it in an unknown way. */
export function passOver(
  warp: RunningWarp,
  from: Pick<Step, 'program' | 'index'>,
  lanes: number,
  { changes, disturbs }: Stretch,
): Step {
  for (const space of disturbs) warp.block.doubt(space, warp.number, lanes)
  return warp.skip(from.program, from.index, lanes, changes)
}

/** Lists the call instructions that some lanes are inside, the innermost first. */
function callsOf({ returns }: Scheduler, lanes: number): number[] {
  const calls: number[] = []
  for (let back = returns[lowestLane(lanes)]; back; back = back.outer) calls.push(back.index - 1)
  return calls
}

function isCallInLoop(program: Step['program'], call: number): boolean {
  const { sass, index } = pointOf({ program, index: call })
  return isInLoop(sass, index)
}

/**
 * A traced run in which one warp is of interest. Where a branch is unknown and both ways lead to a lane's goal, it skips to
 * where they meet, and loses whatever may be written on the way.
 */
export class GuidedRun implements Observer {
  readonly run: Run
  readonly trace: Trace
  own!: Scheduler
  recovery!: Recovery
  ending: Ending = 'ended'
  /** Whether the run met a branch whose direction is unknown, and whether it guessed the direction of one. */
  wasUndecided = false
  hasGuessed = false

  /** At an unknown branch, the other warps of the block head for the instruction at `focus`. */
  constructor(
    private readonly setting: Setting,
    private readonly guide: Guide,
    private readonly guesses: boolean,
    private readonly focus: number,
    isOwn?: (warp: Step['warp']) => boolean,
  ) {
    this.trace = new Trace(isOwn)
    this.run = new Run(setting.launch, setting.space, {
      observer: this,
      tracer: this.trace,
      hasCompany: true,
      onChip: setting.onChip,
    })
  }

  /** Makes a run from the kernel's entry, in which the warp of interest is the one that holds `thread`. */
  static fromEntry(
    setting: Setting,
    thread: number,
    guide: Guide,
    { guesses, hasBlock }: Manner,
    focus: number,
  ): GuidedRun {
    const [number, index] = [Math.floor(thread / WARP_SIZE), [...setting.block] as [number, number, number]]
    const isOwn = (warp: Step['warp']): boolean => warp.number === number && warp.block.index.join() === index.join()
    const guided = new GuidedRun(setting, guide, guesses, focus, isOwn)
    const all = hasBlock ? guided.run.startBlock(index) : []
    guided.follow(all.find(({ warp }) => isOwn(warp)) ?? guided.run.startWarp(index, number))
    guided.finish()
    return guided
  }

  follow(own: Scheduler): void {
    const { parameters } = this.setting.sass
    const sizeAt = (at: number): number | null =>
      parameters?.find(({ offset, size }) => at >= offset && at < offset + size)?.size ?? null
    this.own = own
    this.recovery = new Recovery(this.trace, own.warp, sizeAt)
  }

  /** Runs until the warp of interest has ended, or the steps are used up. */
  finish(): void {
    const { run } = this
    const limit = run.schedulers.length > 1 ? 2 * MOST_STEPS : MOST_STEPS
    for (let before = -1; before < run.steps && (this.ending = run.finish(limit - run.steps)) === 'stuck';) {
      before = run.steps - Number(before < 0)
      run.releaseAll()
    }
    if (this.hasGuessed) this.recovery.confidence = 'suspected'
  }

  arrive(scheduler: Scheduler, index: number, lanes: number): number {
    if (this.own.warp.live === 0) return 0
    return scheduler === this.own ? (this.guide.arrive?.(scheduler, index, lanes) ?? lanes) : lanes
  }

  executed(step: Step, scheduler: Scheduler): void {
    if (scheduler === this.own) this.guide.executed?.(step, scheduler)
  }

  steer(step: Step): number | null | undefined {
    return this.guide.steer?.(step)
  }

  undecided(scheduler: Scheduler, step: Step, lanes: number): number {
    this.wasUndecided = true
    if (step.action!.control!.kind === 'call') return this.skipCall(scheduler, step, step.index, lanes)
    const goalOf = (lane: number): number | null => (scheduler === this.own ? this.guide.goalOf(lane) : this.focus)
    return groupBy(lanesIn(lanes), goalOf).reduce(
      (sent, alike) => sent | this.goOn(scheduler, step, maskOf(alike), goalOf(alike[0]!)),
      0,
    )
  }

  /**
   * Gives the instruction that the replay should steer these lanes towards. `setting.calls` is the call stack in the
   * dump, and `inside` is the replay's current call stack. If they are equal, the result is `goal`. If the replay is
   * only part of the way down the dump's stack, it is the next call. If the replay is inside some other call, it is
   * null, since the lanes must return first.
   */
  private goalWithin(inside: readonly number[], goal: number | null): number | null {
    const { calls = inside } = this.setting
    const ahead = calls.length - inside.length
    if (goal === null || inside.some((call, nth) => call !== calls[ahead + nth])) return null
    return ahead > 0 ? calls[ahead - 1]! : goal
  }

  private goOn(scheduler: Scheduler, branch: Step, lanes: number, goal: number | null): number {
    const { sass, index } = pointOf(branch)
    const start = branch.index - index
    const inside = callsOf(scheduler, lanes)
    const ownGoal = this.goalWithin(inside, goal)
    const toGoal =
      ownGoal !== null && leadsTo(sass, index, ownGoal - start) ? routeFrom(sass, index, ownGoal - start) : null
    const exit = inside.length > 0 ? onlyReturnFrom(sass, index) : null
    const toReturn = exit === null ? null : routeFrom(sass, index, exit)
    const route = toGoal ?? toReturn
    if (!route)
      return scheduler.leaveCall(lanes, (back, those) => this.skipCall(scheduler, branch, back.index - 1, those))
    const { detour, nearest } = route
    // If the function can be called more than once, the fault may be in a later call. Steering towards it in this call
    // is then a guess.
    const mayCallAgain = !this.setting.calls || inside.some((call) => isCallInLoop(branch.program, call))
    this.hasGuessed ||= toGoal !== null && inside.length > 0 && mayCallAgain && toReturn?.detour !== null
    // The run does not guess how often a loop goes round unless the goal is inside it, since only the dump's registers
    // could end it.
    if (!detour || (this.guesses && toGoal && (!detour.passed.has(index) || detour.join === nearest))) {
      this.hasGuessed ||= detour !== null
      scheduler.send(start + nearest, lanes)
      return lanes
    }
    const skipped = passOver(scheduler.warp, branch, lanes, detour.effects)
    if (scheduler === this.own)
      this.guide.skipped?.(
        skipped,
        [...detour.passed].map((each) => start + each),
      )
    scheduler.send(start + detour.join, lanes)
    return lanes
  }

  /**
   * Skips the rest of a called function, and resumes the lanes after the call instruction at `call`. Whatever the
   * function may write becomes unknown.
   */
  private skipCall(scheduler: Scheduler, from: Step, call: number, lanes: number): number {
    const { sass, index } = pointOf({ program: from.program, index: call })
    const skipped = passOver(scheduler.warp, from, lanes, stretchItem(sass, [index], null))
    if (scheduler === this.own) this.guide.skipped?.(skipped, [call])
    scheduler.send(call + 1, lanes)
    return lanes
  }
}
