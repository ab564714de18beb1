import { remember } from '../../../../parsers/lazy'
import { indexAtOffset } from '../../../../parsers/sass/instruction'
import { controlOf } from '../../../isa/opcodes'
import { isPredicateOperand } from '../../../isa/registers'
import type { CodePoint } from '../../../machine/history'
import type { BlockRun } from '../../../machine/run/block-run'
import { runsStraightTo } from '../../../machine/run/routes'
import { type Guide, type LaneGroup, outcomeOf } from '../../../machine/run/warp-runner'
import type { Quantity, Step } from '../../../machine/run/words'

/** More tests than this in one lane are a loop over many values. */
const MOST_TESTS = 2048
/** Enough to have all the tests of the first value. */
const FEWEST_TESTS = 4
/** The other tests of a value lie this near to the one that it failed. */
const STEPS_AFTER_FAILURE = 60

/** A branch of which one way leads to the failure, and nowhere else. */
export interface Test {
  step: Step
  /** 1 if the lane goes that way. */
  fails: Quantity
}

interface Ways {
  failsIfTaken: boolean
  /** Where a lane that passes goes. Null if it exits. */
  onward: number | null
}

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
  run!: BlockRun
  private readonly ways = new Map<number, Ways | null>()

  constructor(
    private readonly failure: CodePoint,
    private readonly lane: number,
    readonly guesses: boolean,
  ) {}

  goalOf(): number {
    return this.failure.index
  }

  steer(index: number): number | null | undefined {
    return this.waysFrom(index)?.onward
  }

  executed(step: Step): void {
    const ways = (step.lanes >>> this.lane) & 1 ? this.waysFrom(step.index) : null
    if (ways) {
      const taken = outcomeOf(step, this.lane)
      const fails: Quantity = (valuer) => {
        const outcome = taken(valuer)
        return outcome === null || ways.failsIfTaken ? outcome : 1n - outcome
      }
      this.tests.push({ step, fails })
      if (fails(this.run.memory.values) === 1n) this.failed ??= this.tests.at(-1)!
    }
    this.hasAllTests &&= this.tests.length < MOST_TESTS
  }

  skipped(step: Step, passed: ReadonlySet<number>): void {
    if ((step.lanes >>> this.lane) & 1 && [...passed].some((index) => index === step.index || this.waysFrom(index)))
      this.hasAllTests = false
  }

  arrive({ index, lanes }: LaneGroup): number {
    const sinceFailure = this.failed ? this.run.runner.log.steps.length - this.failed.step.position : 0
    const isDone = sinceFailure > STEPS_AFTER_FAILURE || (!this.hasAllTests && this.tests.length > FEWEST_TESTS)
    return isDone || (index === this.failure.index && !this.waysFrom(index)) ? 0 : lanes
  }

  private waysFrom(index: number): Ways | null {
    return remember(this.ways, index, () => {
      const { sass, index: goal } = this.failure
      const branch = sass.instructions[index]!
      const control = controlOf(branch)
      if (branch.guard === null && !(control === 'branch' && isPredicateOperand(branch.operands[0]))) return null
      if (index === goal) return { failsIfTaken: true, onward: index + 1 }
      if (control !== 'branch' && control !== 'exit') return null
      const target = control === 'exit' ? -1 : indexAtOffset(sass, branch.targets?.[0] ?? -1)
      const [next, taken] = [index + 1, target].map((at) => at >= 0 && runsStraightTo(sass, at, goal))
      return next === taken ? null : { failsIfTaken: taken!, onward: taken ? index + 1 : target < 0 ? null : target }
    })
  }
}
