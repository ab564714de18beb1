import { WARP_SIZE } from '../isa/abi'
import { isPadding } from '../isa/idioms'
import { volumeOf } from '../machine/launch'
import { Blindness } from './blindness'
import { mix } from './inputs/data'
import { generateScenario, type Scalar, scalarsOf, threadCountsOf } from './inputs/generate'
import { TRACING_COST } from './inputs/needs'
import type { Scenario } from './inputs/scenario'
import { Shapes } from './inputs/shapes'
import { steer } from './inputs/steer'
import { type Survey, surveyOf } from './inputs/survey'
import type { KernelPair } from './kernel-pair'
import { type Counterexample, isExcused, type Obstacle, type Trial, Trials } from './trials'

export interface SearchResult {
  counterexample: Counterexample | null
  /** The launches on which both sides agreed. */
  agreed: number
  /** For each SASS instruction, whether a launch on which PTX and SASS agreed executed it. */
  covered: Uint8Array
  /** Of the words that the agreeing launches wrote, how many were equal, and how many could not be compared. */
  equalWords: number
  openWords: number
  blindness: Blindness
  /** For each launch that could not be compared, the reason. */
  obstacles: Obstacle[]
}

// Work is counted in steps of a warp and not in time, so the result is the same on any machine.
const BASE_STEPS = 60_000
/**
 * Two limits grow with the kernel's length. `budget` sets how long one launch may run, and how long to keep trying
 * while no launch can be compared. `enoughSteps` ends the search once PTX and SASS have agreed on a launch. NOPs do not
 * count towards the length, since ptxas pads FP64 code for sm_120 with so many that they can be most of a kernel.
 */
const [BUDGET_PER_INSTRUCTION, ENOUGH_PER_INSTRUCTION] = [40, 22]
/** Until PTX and SASS have agreed on some launch, the search may take this many times its budget. */
const PATIENCE = 6
/**
 * Once PTX and SASS have agreed on this many launches, the search ends early if coverage stops growing. The next two
 * constants say for how many steps it must have stood still.
 */
const FEWEST_AGREED = 8
const [QUIET_STEPS, QUIET_STEPS_PER_INSTRUCTION] = [15_000, 2]
/** Coverage counts as growing only if a launch adds more than this share of the kernel's instructions. */
const LEAST_GAIN = 0.005
/** The search does not end early before this many launches, in which each kind of data has had its turn. */
const VARIED_LAUNCHES = 16
const MOST_LAUNCHES = 96
/** The first launches have modest numbers and no steering, which shows how long a run is. */
const PLAIN_LAUNCHES = 4
const MOST_DECISIONS = 12
/** So many launches that seem to have the wrong shape are tried again in others. */
const MOST_RESHAPED = 3

class Search {
  readonly result: SearchResult
  private readonly survey: Survey
  private readonly trials: Trials
  private readonly shapes: Shapes
  private readonly scalars: Scalar[]
  private readonly budget: number
  private readonly enoughSteps: number
  private readonly quietSteps: number
  private readonly mayResize: boolean
  private steeringSteps = 0
  /** How many steps had been spent when coverage last grew by more than `LEAST_GAIN`. */
  private spentAtLastGain = 0
  /** The fewest steps that the PTX took in a launch that agreed, and the most in one that ended. */
  private shortest = Infinity
  private longest = 0
  private hasLongRuns = false
  /** The smallest block size at which PTX and SASS have agreed. */
  private fewestThreads = Infinity
  /** By PTX instruction, the ways that it has gone, as `Conduct.reached` has them. */
  private readonly ways: Uint8Array
  /** The decisions that steering has been tried on, with how often. */
  private readonly tried = new Map<number, number>()
  private steered: Scenario[] = []
  private reshaped = 0
  /**
   * For each scalar argument, its share of the launches that were spoilt while it had an arbitrary value instead of a
   * safe one.
   */
  private readonly strikes = new Map<Scalar, number>()

  constructor(private readonly pair: KernelPair) {
    const { length } = pair.sass.instructions
    this.result = {
      counterexample: null,
      agreed: 0,
      covered: new Uint8Array(length),
      equalWords: 0,
      openWords: 0,
      blindness: new Blindness(),
      obstacles: [],
    }
    this.survey = surveyOf(pair)
    this.trials = new Trials(pair, this.survey)
    this.shapes = new Shapes(threadCountsOf(pair))
    this.scalars = scalarsOf(pair, this.survey)
    const working = pair.sass.instructions.filter((each) => !isPadding(each)).length
    this.budget = BASE_STEPS + BUDGET_PER_INSTRUCTION * working
    this.enoughSteps = BASE_STEPS + ENOUGH_PER_INSTRUCTION * working
    this.quietSteps = QUIET_STEPS + QUIET_STEPS_PER_INSTRUCTION * working
    this.mayResize = !pair.source.directives.has('reqntid')
    this.ways = new Uint8Array(pair.ptxProgram.length)
  }

  run(): void {
    const { result } = this
    for (let [launches, generated] = [0, 0]; !result.counterexample && !this.isDone(launches); launches++) {
      const steered = launches >= PLAIN_LAUNCHES && launches % 3 !== 0 ? this.steered.shift() : undefined
      const bold = steered ? new Set<Scalar>() : this.boldScalars(generated)
      const scenario = steered ?? this.generate(generated++, bold)
      const trial = this.attempt(scenario, launches >= PLAIN_LAUNCHES - 1)
      if (this.seemsMisshapen(trial) && this.reshaped++ < MOST_RESHAPED) this.reshape(trial)
      const { obstacle } = trial
      if (!obstacle) continue
      result.obstacles.push(obstacle)
      for (const each of bold) this.strikes.set(each, (this.strikes.get(each) ?? 0) + 1 / bold.size)
    }
    if (result.counterexample) this.shrink(result.counterexample)
  }

  /** Runs one launch and takes note of it. */
  attempt(given: Scenario, maySteer: boolean, mostSteps = this.mostSteps): Trial {
    const { result } = this
    const trial = this.trials.run(given, mostSteps)
    const { scenario, ptx, compared, obstacle, counterexample } = trial
    this.hasLongRuns ||= ptx.steps > this.budget / 24
    if (counterexample) result.counterexample = counterexample
    // A launch that is long or idle more often has the wrong numbers than the wrong shape.
    if (obstacle?.kind !== 'long' && obstacle?.kind !== 'idle') this.shapes.note(scenario, obstacle ? null : compared!)
    if (!compared || counterexample) return trial

    result.blindness.note(trial)
    this.longest = Math.max(this.longest, ptx.steps)
    for (let index = 0; index < this.ways.length; index++) this.ways[index]! |= ptx.reached[index]!
    const isNew = !obstacle && this.noteAgreement(trial)
    // A variant costs what its launch did, so a long launch is steered only if it has led somewhere new.
    const isWorthSteering = isNew || ptx.steps <= 4 * this.shortest
    if (maySteer && isWorthSteering && compared.differences.length === 0 && this.steered.length === 0)
      this.steerFrom(trial)
    return trial
  }

  private get spent(): number {
    return this.trials.steps + this.steeringSteps
  }

  private isDone(launches: number): boolean {
    const { spent, budget, enoughSteps, result } = this
    if (launches >= MOST_LAUNCHES) return true
    if (result.agreed < FEWEST_AGREED) return spent > (result.agreed === 0 ? PATIENCE * budget : enoughSteps)
    const isQuiet = launches >= VARIED_LAUNCHES && spent - this.spentAtLastGain > this.quietSteps
    const hasDoubts = this.reshaped > 0 || result.openWords > result.equalWords
    return spent > enoughSteps || (isQuiet && !hasDoubts)
  }

  /** A launch that is too long says that its sizes were too large if others have agreed, and otherwise that the limit is too low. */
  private get mostSteps(): number {
    const { agreed, obstacles } = this.result
    const failures = obstacles.filter(({ kind }) => kind === 'long').length
    return Math.max(1.5 * this.longest, (this.budget / 12) * 2 ** (agreed === 0 ? failures : failures === 0 ? 0 : -3))
  }

  /** Gives true if the launch reached a new instruction. */
  private noteAgreement({ scenario, ptx, compared }: Trial): boolean {
    const { result } = this
    const { equal, open, sass } = compared!
    let gained = 0
    for (let index = 0; index < result.covered.length; index++) {
      if (sass.reached[index] === 0 || result.covered[index] === 1) continue
      result.covered[index] = 1
      gained++
    }
    if (gained > LEAST_GAIN * result.covered.length) this.spentAtLastGain = this.spent
    this.shortest = Math.min(this.shortest, ptx.steps)
    this.fewestThreads = Math.min(this.fewestThreads, volumeOf(scenario.block))
    result.agreed++
    result.equalWords += equal
    result.openWords += open
    return gained > 0
  }

  private generate(nth: number, bold: ReadonlySet<Scalar>): Scenario {
    const { needs } = this.trials
    const shape = this.shapes.next(nth, this.mayResize && needs.synchronising.size > 0)
    // If launches take so many steps that only a few fit in the budget, small blocks are used, so that more inputs get
    // tried.
    const isDear = this.result.agreed > 0 && this.spent > (nth * this.budget) / FEWEST_AGREED
    const threads = isDear ? Math.min(shape.threads, Math.max(this.fewestThreads, WARP_SIZE)) : shape.threads
    const leanings = { ...shape, threads, bold, isThrifty: nth % 4 !== 1 && this.hasLongRuns }
    const scenario = generateScenario(this.pair, this.survey, nth, this.scalars, leanings)
    // What atomics make of a cell shows best if that starts at zero, as a counter or a mask does.
    return nth % 4 === 1 || nth % 4 === 2 ? needs.withZeros(scenario) : scenario
  }

  private boldScalars(nth: number): Set<Scalar> {
    if (nth < PLAIN_LAUNCHES) return new Set()
    const isBold = (scalar: Scalar): boolean =>
      mix(nth, scalar.offset) / 2 ** 32 <
      Math.min(0.6, 2 / this.scalars.length) / (1 + 2 * (this.strikes.get(scalar) ?? 0))
    return new Set(this.scalars.filter(isBold))
  }

  private steerFrom({ scenario, ptx }: Trial): void {
    const { pair, tried } = this
    const decisions: number[] = []
    for (let index = 0; index < this.ways.length && decisions.length < MOST_DECISIONS; index++) {
      if (this.ways[index] === 3 || ptx.reached[index] === 0 || (tried.get(index) ?? 0) >= 2) continue
      const { guard, control } = pair.ptxProgram.action(index) ?? {}
      if ((control && 'condition' in control ? control.condition : guard)?.kind !== 'number') decisions.push(index)
    }
    if (decisions.length === 0) return
    for (const index of decisions) tried.set(index, (tried.get(index) ?? 0) + 1)
    const { variants, steps } = steer(pair, this.survey, scenario, new Set(decisions), this.budget / 16)
    this.steeringSteps += TRACING_COST * steps
    this.steered.push(...variants)
  }

  /** A kernel that races, leaves its bounds or reads shared memory that nobody has set may only have been given the wrong shape. */
  private seemsMisshapen({ scenario, ptx, compared, obstacle }: Trial): boolean {
    if (obstacle && isExcused(obstacle)) return true
    const lacksThreads = compared !== undefined && compared.unset > compared.equal && ptx.inexactAt === null
    return lacksThreads && this.mayResize && !this.shapes.isOutdone(volumeOf(scenario.block))
  }

  /** Tries the same inputs on one block of each size. Variants that wait for their turn get the size that does best. */
  private reshape({ scenario, ptx }: Trial): void {
    const { cluster, grid, block } = scenario
    const others = this.mayResize ? this.shapes.sizes.filter((threads) => threads !== volumeOf(block)) : []
    if (volumeOf(grid) > volumeOf(cluster)) this.attempt({ ...scenario, grid: cluster }, false)
    for (const threads of others) {
      if (this.result.counterexample) return
      const mostSteps = Math.max(this.mostSteps, (2 * ptx.steps * threads) / Math.max(WARP_SIZE, volumeOf(block)))
      this.attempt({ ...scenario, grid: cluster, block: [threads, 1, 1] }, false, mostSteps)
    }
    if (others.length > 0)
      this.steered = this.steered.map((each) =>
        this.shapes.isOutdone(volumeOf(each.block)) ? { ...each, block: [this.shapes.fitting()[0]!, 1, 1] } : each,
      )
  }

  /**
   * Makes a launch that shows a difference smaller, and so easier to read: it tries the same inputs on one block or
   * cluster, and then on one warp.
   */
  private shrink({ scenario }: Counterexample): void {
    const { cluster, grid, block } = scenario
    if (volumeOf(grid) > volumeOf(cluster)) this.attempt({ ...scenario, grid: cluster }, false)
    if (volumeOf(block) > WARP_SIZE && this.mayResize)
      this.attempt({ ...this.result.counterexample!.scenario, block: [WARP_SIZE, 1, 1] }, false)
  }
}

/** Runs both forms of a kernel on generated launches, until they differ or the work that its size allows is done. */
export function search(pair: KernelPair): SearchResult {
  const each = new Search(pair)
  each.run()
  return each.result
}

/** Tries one launch only, such as that on which a larger version of the kernel went wrong. */
export function retry(pair: KernelPair, scenario: Scenario): Counterexample | null {
  const each = new Search(pair)
  each.attempt(scenario, false)
  return each.result.counterexample
}
