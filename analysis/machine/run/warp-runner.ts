import { groupBy } from '../../../parsers/lazy'
import { indexAtOffset } from '../../../parsers/sass/instruction'
import { type Instruction, type SassFunction, UNDECODED } from '../../../parsers/sass/model'
import { flowOf } from '../../flow/flow'
import { dependsOnOtherLanes, takenIfDiverged, testsConvergence } from '../../isa/control'
import { controlOf, convergenceOf } from '../../isa/opcodes'
import { stretchItem } from '../history'
import { routeFrom } from './routes'
import type { Values } from './values'
import type { WarpLog } from './warp-log'
import { lanesIn, lowestLane, type Quantity, type Step, type Valuer } from './words'

/** Lanes that stand together. */
export interface LaneGroup {
  index: number
  lanes: number
  /** Where the local functions that they are in return to. */
  returns: readonly number[]
}

/** Tells a runner where its lanes are heading, and when to let them go. */
export interface Guide {
  /** The instruction that a lane is known to come to later, if there is one. */
  goalOf(lane: number): number | null
  /** Before a group executes an instruction. Returns the lanes that go on. */
  arrive?(group: LaneGroup): number
  executed?(step: Step): void
  skipped?(step: Step, passed: ReadonlySet<number>): void
  /** Can send all lanes on from an instruction, whatever its condition. Null ends their run. */
  steer?(index: number): number | null | undefined
  /** Takes the nearest way at a branch whose direction is unknown, where the other would otherwise be allowed for too. */
  guesses?: boolean
}

/** A few tenths of a second. */
export const MOST_STEPS = 60_000

/**
 * Runs a warp from its kernel's entry, with unknown values allowed. It evaluates only what branches need. Where one is
 * unknown and both ways lead to the goal, it skips to where they meet, and loses whatever may be written on the way.
 */
export class WarpRunner {
  /** The branch at which a lane was first given up. */
  gaveUpAt: number | null = null
  hasGuessed = false
  private groups: LaneGroup[]
  /** By convergence barrier, the lanes that it waits for. */
  private readonly awaited = new Map<number, number>()
  private isRunning = false

  constructor(
    readonly log: WarpLog,
    private readonly sass: SassFunction,
    lanes: number,
    private readonly values: Values,
    private readonly guide: Guide,
    start = 0,
  ) {
    this.groups = [{ index: start, lanes, returns: [] }]
  }

  get isOutOfSteps(): boolean {
    return this.log.steps.length >= MOST_STEPS
  }

  /** Until no lane is left, or the warp has passed the barrier that ends an epoch. */
  run(lastEpoch = Infinity): void {
    if (this.isRunning) return
    this.isRunning = true
    while (this.groups.length > 0 && this.log.epoch <= lastEpoch && !this.isOutOfSteps) {
      const group = this.takeNext()
      const lanes = this.guide.arrive?.(group) ?? group.lanes
      if (lanes !== 0) this.advance(lanes === group.lanes ? group : { ...group, lanes })
    }
    this.isRunning = false
  }

  /** Ends the run for these lanes. */
  drop(lanes: number): void {
    this.groups = this.groups
      .map((group) => ({ ...group, lanes: group.lanes & ~lanes }))
      .filter((group) => group.lanes !== 0)
  }

  /** The earliest group that waits for no other. So lanes that have split meet again where the hardware makes them. */
  private takeNext(): LaneGroup {
    const { groups } = this
    if (groups.length === 1) return groups.pop()!
    const alive = groups.reduce((all, { lanes }) => all | lanes, 0)
    const waits = ({ index, lanes }: LaneGroup): number => {
      const instruction = this.sass.instructions[index]
      const { rejoins, waitsFor, needsWarp } = instruction ? convergenceOf(instruction) : {}
      if (rejoins === 'closes') return Number(((this.awaited.get(barrierOf(instruction!)) ?? 0) & alive & ~lanes) !== 0)
      return waitsFor === 'block' ? 2 : Number(waitsFor !== undefined || needsWarp === true)
    }
    return groups.sort((a, b) => waits(b) - waits(a) || a.returns.length - b.returns.length || b.index - a.index).pop()!
  }

  private send(index: number | undefined, lanes: number, returns: readonly number[]): void {
    if (lanes === 0 || index === undefined || index < 0) return
    const same = this.groups.find((group) => group.index === index && group.returns.join() === returns.join())
    if (same) same.lanes |= lanes
    else this.groups.push({ index, lanes, returns })
  }

  private advance({ index, lanes, returns }: LaneGroup): void {
    const { sass } = this
    const instruction = sass.instructions[index]
    if (!instruction || instruction.opcode === UNDECODED) return this.giveUp(index)
    const step = this.log.execute({ sass, index }, lanes)
    this.guide.executed?.(step)
    const steered = this.guide.steer?.(index)
    if (steered !== undefined) return this.send(steered ?? undefined, lanes, returns)
    const { blocks, blockOf } = flowOf(sass).cfg
    const { last, transfer } = blocks[blockOf[index]!]!
    const { rejoins } = convergenceOf(instruction)
    if (rejoins === 'opens') this.awaited.set(barrierOf(instruction), lanes)
    if (rejoins === 'leaves')
      this.awaited.set(
        barrierOf(instruction),
        (this.awaited.get(barrierOf(instruction)) ?? 0) & ~this.split(step).taken,
      )
    if (index < last || !transfer) return this.send(index + 1, lanes, returns)

    const { taken, open } = this.split(step)
    const target = instruction.targets?.length === 1 ? indexAtOffset(sass, instruction.targets[0]!) : undefined
    const unsure = transfer.kind === 'branch' && target === undefined ? open | taken : open
    this.send(index + 1, lanes & ~taken & ~open, returns)
    if (transfer.kind === 'return') this.send(returns.at(-1), taken, returns.slice(0, -1))
    else if (transfer.kind !== 'exit')
      this.send(target, taken, transfer.kind === 'call' ? [...returns, index + 1] : returns)
    if (unsure === 0) return
    if (transfer.kind === 'call') return this.skipCall(step, unsure, index, returns)
    for (const alike of groupBy(lanesIn(unsure), (lane) => this.guide.goalOf(lane))) this.goOn(step, alike, returns)
  }

  /** The lanes that take a branch, and those for which that is unknown. */
  private split(step: Step): { taken: number; open: number } {
    const branch = step.sass.instructions[step.index]!
    if (controlOf(branch) && dependsOnOtherLanes(branch) && !testsConvergence(branch))
      return { taken: 0, open: step.lanes }
    // The code for a warp that has diverged computes the same, more slowly.
    if (controlOf(branch) && testsConvergence(branch) && takenIfDiverged(branch)) return { taken: 0, open: 0 }
    let [taken, open] = [0, 0]
    for (const lane of step.isUniform ? [lowestLane(step.lanes)] : lanesIn(step.lanes)) {
      const mask = step.isUniform ? step.lanes : 1 << lane
      const takes = takesBranch(step, lane, this.values)
      if (takes) taken |= mask
      if (takes === null) open |= mask
    }
    return { taken, open }
  }

  private goOn(branch: Step, group: number[], returns: readonly number[]): void {
    const { guide, sass } = this
    const lanes = group.reduce((mask, lane) => mask | (1 << lane), 0)
    const goal = guide.goalOf(group[0]!)
    const route = goal === null ? null : routeFrom(sass, branch.index, goal)
    if (!route)
      return returns.length > 0
        ? this.skipCall(branch, lanes, returns.at(-1)! - 1, returns.slice(0, -1))
        : this.giveUp(branch.index)
    // A loop is not guessed at unless it holds the goal, since only the dump's registers could end it.
    const mayGuess =
      guide.guesses && route.detour && (!route.detour.passed.has(branch.index) || route.detour.join === route.nearest)
    if (!route.detour || mayGuess) {
      this.hasGuessed ||= route.detour !== null
      return this.send(route.nearest, lanes, returns)
    }
    const skipped = this.log.skip({ sass, index: branch.index }, lanes, route.detour.effects)
    guide.skipped?.(skipped, route.detour.passed)
    this.send(route.detour.join, lanes, returns)
  }

  /** Passes over the whole of the local function that the instruction at `call` calls. */
  private skipCall({ sass, index }: Step, lanes: number, call: number, returns: readonly number[]): void {
    this.log.skip({ sass, index }, lanes, stretchItem(sass, [call], null))
    this.send(call + 1, lanes, returns)
  }

  private giveUp(index: number): void {
    this.gaveUpAt ??= index
    this.log.hasAllLanes = false
  }
}

/** Whether a lane's guard and predicate both hold at a branch. */
function takesBranch(step: Step, lane: number, valuer: Valuer): boolean | null {
  const { guard, operands } = step.sass.instructions[step.index]!
  const conditions = [guard, operands[0]].map((operand) => step.log.truth(step.position, operand, lane, valuer))
  return conditions.includes(false) ? false : conditions.includes(null) ? null : true
}

function barrierOf({ operands }: Instruction): number {
  return (
    operands.flatMap((operand) => (operand.kind === 'register' && operand.file === 'B' ? operand.index : []))[0] ?? -1
  )
}

/** Whether a step's guard, and a branch's own predicate, hold in a lane: 1 or 0, computed from the values that were compared. */
export function outcomeOf({ sass, index, log, position }: Step, lane: number): Quantity {
  const { guard, operands } = sass.instructions[index]!
  const conditions = controlOf(sass.instructions[index]!) ? [guard, operands[0]] : [guard]
  return (valuer) => {
    const asData: Valuer = {
      of: (word) => valuer.of(word),
      holds: (word, wanted) => {
        const value = valuer.of(word)
        return value === null ? null : value === wanted
      },
    }
    const truths = conditions.map((operand) => log.truth(position, operand, lane, asData))
    return truths.includes(false) ? 0n : truths.includes(null) ? null : 1n
  }
}
