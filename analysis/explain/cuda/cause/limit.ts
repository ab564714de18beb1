import { effectTableOf } from '../../../isa/effect-table'
import { opcodeOf } from '../../../isa/opcodes'
import { isPredicate } from '../../../isa/registers'
import { outcomeAt, pointOf } from '../../../machine/dump/recovery'
import { leadsTo } from '../../../machine/dump/routes'
import type { Step } from '../../../machine/executor/step'
import { hasLane } from '../../../machine/executor/vector'
import { type Dependence, isSameSource } from '../../../machine/trace/dependence'
import { inLane } from '../../../machine/trace/trace'
import type { Subject } from '../../../model/facts/causes'
import type { Inquiry } from './inquiry'
import { isFromArgument, type Origin } from './origins'

const MOST_STEPS_BACK = 400
const MOST_TESTS = 8

/**
 * Whether a value seems to depend on a loop counter. That is assumed if one instruction contributed to it more than
 * once, or if it depends on a value that the replay could not compute, as happens when it skips a loop.
 */
function hasCounter({ terms }: Dependence): boolean {
  if (terms.some(({ leaf }) => leaf?.kind === 'lost')) return true
  const steps = new Set(terms.flatMap(({ step, operation }) => (operation && step) || []))
  return new Set([...steps].map(({ index }) => index)).size < steps.size
}

/**
 * Whether a branch is the entry test of a loop that contains the access, such as the `n > 0` that the compiler puts
 * before `for (i = 0; i < n; i++)`. If the first iteration faults, that is the only test of `n` so far. It is
 * recognised by comparing a register that the loop also compares and never writes.
 */
function guardsLoopAround(access: Step, { terms }: Dependence): boolean {
  const { sass, index } = pointOf(access)
  const table = effectTableOf(sass)
  const comparisons = table.where((pattern) => opcodeOf(pattern).operation === 'compares')
  const guard = terms
    .flatMap(({ step }) => (step ? pointOf(step) : []))
    .findLast((each) => each.sass === sass && comparisons.includes(each.index))
  if (!guard) return false
  const isInLoop = (at: number): boolean => leadsTo(sass, index, at) && leadsTo(sass, at, index)
  return table.registers
    .subarray(table.firstRead[guard.index], table.firstWrite[guard.index])
    .some(
      (register) =>
        !isPredicate(register) &&
        !table.writersOf(register).some(isInLoop) &&
        comparisons.some((at) => at !== guard.index && table.reads(at, register) && isInLoop(at)),
    )
}

/**
 * Finds the bound that allowed an out-of-bounds access, such as the `n` in `if (i < n)`, so that the report can name
 * it. It searches backwards for the nearest branch whose outcome would change if an argument or a loaded value were 0.
 * With `coordinates` (thread or block indices), the branch must test one of them. Without them, it must test a loop's
 * counter or bound, or an input of the address. Returns null if there is no such branch.
 */
export function limitsOf(inquiry: Inquiry, coordinates: readonly Origin[]): Subject[] | null {
  const { step, origins, access } = inquiry
  const { lane, recovery } = origins
  const isTest = ({ lanes, action }: Step): boolean =>
    hasLane(lanes, lane) && ['branch', 'exit'].includes(action?.control?.kind ?? '')
  const earlier = recovery.log.steps.slice(Math.max(0, step.position - MOST_STEPS_BACK), step.position).filter(isTest)
  const tests = [step, ...earlier.reverse()]
    .flatMap((each) => [outcomeAt(each, lane) ?? []])
    .filter((each) => each.length > 0)
  if (access.enabled.kind !== 'number') tests.unshift(inLane(lane, step.vectorOf(access.enabled)))

  for (const test of tests.slice(0, MOST_TESTS)) {
    const dependence = recovery.dependence(test)
    const isTested = ({ source }: Origin): boolean => dependence.sources.some((each) => isSameSource(each, source))
    const isRelevant =
      coordinates.length > 0
        ? coordinates.some(isTested)
        : inquiry.others.some(isTested) || hasCounter(dependence) || guardsLoopAround(step, dependence)
    if (!isRelevant) continue
    const limits = dependence.sources
      .map((source) => origins.of(source))
      .filter((each) => isFromArgument(each) && dependence.valueOf(each.source) !== null)
    const deciding = limits.filter(({ source }) => dependence.given([source, 0n]) !== dependence.value)
    // A size that goes into the address too, such as a row's length, is the limit only if the test has no other.
    const apart = limits.filter(({ source }) => !inquiry.others.some((other) => isSameSource(other.source, source)))
    const named = apart.some((each) => deciding.includes(each)) ? apart : deciding
    if (named.length > 0) return named.map((each) => inquiry.subject(each, dependence))
  }
  return null
}
