import { remember } from '../../../../parsers/lazy'
import { WARP_SIZE } from '../../../isa/abi'
import type { CodePoint } from '../../../isa/address-terms'
import { type Guide, GuidedRun, indexIn, type Manner, type Setting } from '../../../machine/dump/guided-run'
import { outcomeAt } from '../../../machine/dump/recovery'
import type { Scheduler } from '../../../machine/executor/scheduler'
import type { Step } from '../../../machine/executor/step'
import { hasLane } from '../../../machine/executor/vector'
import { valueOf, type Word } from '../../../machine/trace/trace'
import { type Guard, guardAt } from './guards'

/** A lane that makes more tests than this is in a loop over many values, and the rest are not collected. */
const MOST_TESTS = 2048
/** This many tests are collected in any case, which covers all the tests of the first value. */
const FEWEST_TESTS = 4
/** The run goes on for this many steps after a failed test, to meet the other tests of the same value. */
const STEPS_AFTER_FAILURE = 60

/** A branch of which one way leads to the failure, and nowhere else. */
export interface Test {
  step: Step
  /** The lane's predicate, and the value of it that leads to the failure. */
  outcome: Word
  failsAt: bigint
}

/** Says whether the lane fails a test, or gives null if the dump does not tell. */
export function fails({ outcome, failsAt }: Test): boolean | null {
  const value = valueOf([outcome])
  return value === null ? null : value === failsAt
}

/** Reads the outcomes of some tests, joined as the words of one number, as 1 if any fails. */
export const anyFails =
  (tests: readonly Test[]) =>
  (outcomes: bigint): bigint =>
    BigInt(tests.some(({ failsAt }, nth) => BigInt.asUintN(32, outcomes >> BigInt(32 * nth)) === failsAt))

/**
 * Sends a warp past every test that guards an assert or a trap, as sound data would, and collects one lane's tests.
 * That shows all the values that the lane tests, and one of them is the bad one.
 */
export class TestCollector implements Guide {
  readonly tests: Test[] = []
  /** The first test that the dump shows the lane to fail. */
  failed: Test | null = null
  /** False if the lane may have made other tests. */
  hasAllTests = true
  readonly run: GuidedRun
  readonly lane: number
  /** The index in the run's program at which the function with the assert or the trap starts. */
  private readonly start: number
  private readonly guards = new Map<number, Guard | null>()

  constructor(
    setting: Setting,
    private readonly failure: CodePoint,
    thread: number,
    manner: Manner,
  ) {
    this.lane = thread % WARP_SIZE
    this.start = indexIn(setting, failure)! - failure.index
    this.run = GuidedRun.fromEntry(setting, thread, this, manner, this.goalOf())
    this.hasAllTests &&= this.run.ending === 'ended' && !this.run.hasGuessed
  }

  goalOf(): number {
    return this.start + this.failure.index
  }

  steer({ index }: Step): number | null | undefined {
    const onward = this.guardAt(index)?.onward
    return typeof onward === 'number' ? this.start + onward : onward
  }

  executed(step: Step): void {
    const guard = hasLane(step.lanes, this.lane) ? this.guardAt(step.index) : null
    const [outcome] = (guard && outcomeAt(step, this.lane)) ?? []
    if (outcome) {
      this.tests.push({ step, outcome, failsAt: BigInt(guard!.failsIfTaken) })
      if (fails(this.tests.at(-1)!)) this.failed ??= this.tests.at(-1)!
    }
    this.hasAllTests &&= this.tests.length < MOST_TESTS
  }

  skipped(step: Step, passed: readonly number[]): void {
    if (hasLane(step.lanes, this.lane) && passed.some((index) => index === step.index || this.guardAt(index)))
      this.hasAllTests = false
  }

  arrive({ warp }: Scheduler, index: number, lanes: number): number {
    const sinceFailure = this.failed ? warp.steps - this.failed.step.position : 0
    const isDone = sinceFailure > STEPS_AFTER_FAILURE || (!this.hasAllTests && this.tests.length > FEWEST_TESTS)
    return isDone || (index === this.goalOf() && !this.guardAt(index)) ? 0 : lanes
  }

  private guardAt(index: number): Guard | null {
    const own = index - this.start
    return own in this.failure.sass.instructions ? remember(this.guards, own, () => guardAt(this.failure, own)) : null
  }
}

/** The runs that can show a thread's tests, the surest first. Each is made only when it is asked for. */
export function* collectTests(setting: Setting, failure: CodePoint, thread: number): Generator<TestCollector> {
  for (let [guesses, isOpen] = [false, true]; isOpen; guesses = true) {
    const alone = new TestCollector(setting, failure, thread, { guesses, hasBlock: false })
    yield alone
    if (alone.run.ending !== 'ended') return
    const whole = alone.run.recovery.readsOthers
      ? new TestCollector(setting, failure, thread, { guesses, hasBlock: true })
      : null
    if (whole) yield whole
    isOpen = !guesses && (whole ?? alone).run.wasUndecided
  }
}
