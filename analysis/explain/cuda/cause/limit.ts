import { controlOf } from '../../../isa/opcodes'
import { outcomeOf } from '../../../machine/run/warp-runner'
import type { Quantity, Step } from '../../../machine/run/words'
import type { Subject } from '../../../model/facts/causes'
import type { Inquiry } from './inquiry'
import { isFromArgument, type Origin } from './origins'

const MOST_STEPS_BACK = 400
const MOST_TESTS = 8

/** The arguments or loaded values that let a lane come this far: those of the nearest test before the access, which zero would fail. */
export function limitsOf(inquiry: Inquiry): Subject[] {
  const { step, origins } = inquiry
  const { log, position, sass, index } = step
  const { lane } = origins
  const isTest = (each: Step): boolean =>
    !each.isSkipped &&
    ((each.lanes >>> lane) & 1) === 1 &&
    ['branch', 'exit'].includes(controlOf(each.sass.instructions[each.index]!) ?? '')
  const tests: Quantity[] = log.steps
    .slice(Math.max(0, position - MOST_STEPS_BACK), position)
    .filter(isTest)
    .reverse()
    .slice(0, MOST_TESTS)
    .map((each) => outcomeOf(each, lane))
  const guard = sass.instructions[index]!.guard ? [outcomeOf(step, lane)] : []
  const moving = new Set(inquiry.others.flatMap(({ source }) => (source.leaf.kind === 'special' ? source.words : [])))

  for (const test of [...guard, ...tests]) {
    const dependence = origins.dependence(test)
    if (moving.size > 0 && !dependence.sources.some(({ words }) => moving.has(words[0]!))) continue
    const real = test(origins.recovery.values)
    const limits = dependence.sources
      .map((source) => origins.of(source))
      .filter((each) => isFromArgument(each) && dependence.valueOf(each.source) !== null)
    const isOwn = ({ source }: Origin): boolean =>
      !inquiry.others.some((other) => other.source.words[0] === source.words[0])
    if (limits.some((each) => isOwn(each) && dependence.given([each.source, 0n]) !== real))
      return limits.filter(isOwn).map((each) => inquiry.subject(each, dependence))
  }
  return []
}
