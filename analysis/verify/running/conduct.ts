import { remember } from '../../../parsers/lazy'
import type { Program } from '../../isa/action'
import { MBARRIER_UPDATE } from '../../isa/values/updates'
import { lowestLane } from '../../isa/values/words'
import { type Memory, SURE } from '../../machine/executor/memory'
import { type Ending, Run } from '../../machine/executor/run'
import type { Observer, Scheduler } from '../../machine/executor/scheduler'
import type { Plan, Step } from '../../machine/executor/step'
import { hasLane } from '../../machine/executor/vector'
import type { Tracer, Warp } from '../../machine/executor/warp'
import type { Launch } from '../../machine/launch'
import { leftInRegister, leftOnChip } from '../inputs/leftovers'
import type { World } from '../inputs/scenario'
import {
  type Deed,
  type Transferred,
  eachStretch,
  isCopyOut,
  lanesOf,
  type Transfer,
  transfersIn,
  transfersOf,
} from './accesses'
import type { Schedule } from './schedules'
import { Writes } from './writes'

export interface Playing {
  mostSteps: number
  /**
   * If set, this seeds random starting contents for registers and on-chip memory, as a GPU has. Otherwise they start
   * unknown.
   */
  garbage?: number
  /** As the executor's `Observer` has it. */
  keepsApart?: boolean
  /**
   * If set, the threads run in this one order. Otherwise the result must hold for any order, so the value that an
   * atomic returns is marked unsure.
   */
  schedule?: Schedule
  /**
   * If set, the run stops this many steps after a lane accesses memory outside its buffers, or can no longer be
   * followed. Arithmetic and branches on the executor's fast path do not count as steps here.
   */
  grace?: number
  tracer?: Tracer
  /** Is told of each step, and `watch` of those that some lane carries out. */
  arrived?: (step: Step) => unknown
  watch?: (step: Step, warp: Warp) => void
  /**
   * Is called for each load, store or atomic that some lane executes. Unlike `watch`, it leaves the executor's fast
   * path on.
   */
  watchMemory?: (step: Step, warp: Warp) => void
  /** Ends the run early, once the caller has seen enough. */
  isOver?: () => boolean
}

/** A warp that waits by polling uses up its whole turn, so turns are short in a kernel that polls. */
const SHORT_TURN = 40

/** The facts about an instruction that the run needs at every step, worked out once. */
interface Traits {
  /** True if it branches, waits or writes memory, so that its guard decides more than a register's value. */
  acts: boolean
  /** True if it lets a thread depend on others of its block. */
  isExchange: boolean
  copiesOut: boolean
  transfers: readonly Transfer[]
  /** True if it only computes registers, and is known exactly. */
  isPlain: boolean
}

function traitsOf(plan: Plan): Traits {
  const { control, action, values } = plan
  const acts = control !== null || action.effects.length > 0
  const isExchange =
    control?.kind === 'barrier' || values.some(({ kind }) => kind === 'shuffle' || kind === 'reduction')
  const isSpecial = acts || isExchange || !action.isExact || action.isStandIn === true
  const isPlain = !isSpecial && values.every(({ kind }) => kind !== 'load')
  return { acts, isExchange, copiesOut: action.effects.some(isCopyOut), transfers: transfersIn(plan), isPlain }
}

const traits = new WeakMap<Program, (Traits | undefined)[]>()

/** What one side did in one world, as far as that shows from outside. */
export class Conduct implements Observer {
  readonly ending: Ending
  readonly steps: number
  readonly keepsApart: boolean
  readonly skims: boolean
  readonly memory: Memory
  readonly writes = new Writes()
  /** The first access with a sure address that no GPU would serve. */
  stray: Transferred | null = null
  trap: Deed | null = null
  /** The instruction at which a lane first could not be followed. */
  lostAt: number | null = null
  /** The first instruction that ran and is not known exactly. */
  inexactAt: number | null = null
  /** True if global memory may have been written where `writes` does not say. */
  hasUnseenWrites = false
  /** True if it used an address that is not sure, and so may have faulted. */
  hasOpenAddresses = false
  /** True if an instruction was given a stand-in for its result. */
  isMadeUp = false
  /** True if the run executed an atomic, other than on an mbarrier. */
  hasAtomics = false
  readonly reached: Uint8Array
  /** By block and warp, the lanes whose way rests on something that is not sure. */
  private readonly swayed = new Map<string, number[]>()
  private hasExchanges = false
  private readonly traits: (Traits | undefined)[]
  private graceLeft: number

  constructor(
    readonly launch: Launch,
    readonly world: World,
    readonly playing: Playing,
  ) {
    const { mostSteps, garbage, schedule, tracer } = playing
    const { program } = launch
    this.graceLeft = playing.grace ?? Infinity
    this.traits = remember(traits, program, () => Array.from({ length: program.length }, () => undefined))
    this.keepsApart = playing.keepsApart ?? false
    this.skims = !playing.arrived && !playing.watch && !playing.isOver
    this.reached = new Uint8Array(program.length)
    const run = new Run({ ...launch, laneOrder: schedule?.laneOrder }, world.space, {
      observer: this,
      tracer,
      turn: schedule?.turn ?? (world.polls ? SHORT_TURN : undefined),
      onChip: garbage === undefined ? undefined : leftOnChip(garbage),
    })
    this.memory = run.device.global
    // All blocks run side by side, as one may wait for another.
    const schedulers = world.blocks.flatMap((index) =>
      world.onlyWarp === undefined ? run.startBlock(index) : run.startWarp(index, world.onlyWarp),
    )
    if (garbage !== undefined)
      for (const { warp } of schedulers) warp.initial = (id) => leftInRegister(program, garbage, id)
    if (schedule?.isReversed) run.schedulers.reverse()
    this.ending = run.finish(mostSteps)
    this.steps = run.steps
    for (const { lostAt } of schedulers) this.lostAt ??= lostAt
    if (!tracer) for (const { warp } of schedulers) warp.release()
  }

  /** True if every thread was followed to its end. */
  get isWhole(): boolean {
    return this.ending === 'ended' && this.lostAt === null && this.graceLeft >= 0
  }

  /** Whether a thread of either side surely went, on this side, the way that it would on a GPU. */
  isSteady({ step: { warp }, lane }: Deed): boolean {
    const lanes = this.swayed.get(warp.block.index.join())
    return !lanes || (!this.hasExchanges && !hasLane(lanes[warp.number] ?? 0, lane))
  }

  /** True if it wrote a word that is not sure. */
  get hasOpenWrites(): boolean {
    return this.writes.words().some((word) => (this.memory.read(word, 4), this.memory.state !== SURE))
  }

  get isAllSteady(): boolean {
    return this.swayed.size === 0
  }

  steer(): null | undefined {
    const isSpoilt = this.stray !== null || this.lostAt !== null
    return (isSpoilt && this.graceLeft-- <= 0) || this.playing.isOver?.() ? null : undefined
  }

  undecided(_: Scheduler, { index }: Step): number {
    this.lostAt ??= index
    return 0
  }

  executed(step: Step, { warp }: Scheduler): void {
    const { index, lanes, executing, uncertain } = step
    const plan = step.plan!
    const { control, action } = plan
    const { acts, isExchange, copiesOut, transfers: planned, isPlain } = (this.traits[index] ??= traitsOf(plan))
    let [taken, open] = [executing, acts && plan.guard >= 0 ? lanes & step.vectorOfGuard().open : 0]
    const isCarriedOut = (executing | uncertain) !== 0
    if (isCarriedOut && !isPlain) {
      const transfers = copiesOut ? transfersOf(step) : planned
      if (control && 'condition' in control) {
        const condition = step.vectorOf(control.condition)
        taken &= condition.nonZero()
        open |=
          (executing & condition.open) |
          ('target' in control && control.kind !== 'return' ? taken & step.vectorOf(control.target).open : 0)
        if (control.kind === 'trap' && taken !== 0) this.trap ??= { step, lane: lowestLane(taken) }
      }
      if (!action.isExact) {
        this.inexactAt ??= index
        this.hasUnseenWrites ||= action.outputs.length === 0 || action.accesses.length > 0
      }
      this.hasUnseenWrites ||= copiesOut && !transfers.some(({ value }) => isCopyOut(value))
      this.isMadeUp ||= action.isStandIn === true
      this.hasExchanges ||= isExchange
      for (const transfer of transfers) open |= this.transferred(step, warp, transfer)
      if (transfers.length > 0) this.playing.watchMemory?.(step, warp)
    }
    if (isCarriedOut) this.playing.watch?.(step, warp)
    this.playing.arrived?.(step)
    this.reached[index]! |= (taken !== 0 ? 1 : 0) | (taken !== lanes ? 2 : 0)
    if (open === 0) return
    const swayed = remember(this.swayed, warp.block.index.join(), () => [])
    swayed[warp.number] = (swayed[warp.number] ?? 0) | open
  }

  /** Returns the lanes that write at an address that is not sure. */
  private transferred(step: Step, { block }: Warp, transfer: Transfer): number {
    const { kind, value, byte, inputs, access } = transfer
    if (kind === 'load' && byte > 0) return 0
    this.hasAtomics ||= value.kind === 'atomic' && value.update !== MBARRIER_UPDATE
    const [low, high, enabled] = [step.vectors[inputs[0]!]!, step.vectors[inputs[1]!]!, step.vectors[inputs[2]!]!]
    const doubtful = low.open | high.open | enabled.open | step.vectorOfGuard().open
    eachStretch(step, block, transfer, (lanes, memory, address) => {
      const isGlobal = memory === this.memory
      if (!memory || (isGlobal && !this.world.isMapped(address))) {
        if ((lanes & ~doubtful) !== 0) this.stray ??= { step, lane: lowestLane(lanes & ~doubtful), transfer }
      } else if (isGlobal && kind !== 'load') this.writes.note(address, step, transfer, lanes)
    })
    const lanes = lanesOf(step, transfer)
    this.hasOpenAddresses ||= (lanes & (low.open | high.open)) !== 0
    const astray = kind === 'load' ? 0 : lanes & doubtful
    if (astray & (low.open | high.open) && access.space !== 'shared' && access.space !== 'local')
      this.hasUnseenWrites = true
    return astray
  }
}

/** Runs one side to its end, or for as many steps as it may take. */
export const play = (launch: Launch, world: World, playing: Playing): Conduct => new Conduct(launch, world, playing)
