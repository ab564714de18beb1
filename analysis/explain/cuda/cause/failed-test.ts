import { expressionsOf, walkBack } from '../../../flow/expressions'
import type { CodePoint } from '../../../isa/address-terms'
import { isLoad, memoryUsesOf } from '../../../isa/memory-uses'
import type { Program } from '../../../machine/dump/arguments/program'
import type { Setting } from '../../../machine/dump/guided-run'
import { type Change, type Dependence, firstWhere, type Source } from '../../../machine/trace/dependence'
import { isSure } from '../../../machine/trace/trace'
import type { Confidence } from '../../../model/claims'
import { fact, gap } from '../../../model/facts'
import type { CauseFacts, Subject } from '../../../model/facts/causes'
import { pointerArgument } from '../pointer-argument'
import { anyElement, sharedPlace } from './bad-index'
import { blaming, type Found, missingPartsOf, resting, withoutCause } from './found'
import { guardsOf } from './guards'
import { isArgument, isLoaded, type Origin, Origins } from './origins'
import { isFloatSource, readingOf } from './readings'
import { anyFails, collectTests, fails, type Test, type TestCollector } from './tests-passed'

/** This many of the tests that the dump leaves open are enough to tell whether they all test one value. */
const MOST_LOOKED_AT = 12

interface Range {
  least: bigint | null
  bound: bigint | null
}

/** For a test of a range, finds the lowest value that passes and the lowest above it that fails. */
function rangeOf(fails: (value: bigint) => boolean, bits: number): Range {
  const end = 1n << BigInt(bits - 2)
  const sound = [0n, 1n].find((value) => !fails(value))
  const edge = (sign: bigint): bigint | null => {
    if (sound === undefined) return null
    const far = firstWhere((distance) => fails(sound + sign * distance), end)
    return far < end && [1n, 2n, 3n, 16n, 17n].every((more) => fails(sound + sign * (far + more)))
      ? sound + sign * far
      : null
  }
  const [bound, below] = [edge(1n), edge(-1n)]
  return { least: below === null ? null : below + 1n, bound }
}

/**
 * Whether an assert checks each unknown value against the same fixed range, as `0 <= ids[i] && ids[i] < n` does. False
 * for an assert such as `a[i] < a[i + 1]`, where no fixed range can be reported.
 */
function isOwnRange(test: Dependence, [guilty, ...others]: readonly Origin[], { least, bound }: Range): boolean {
  const unknown = others.filter(({ source }) => test.valueOf(source) === null)
  const probes = [least, bound].flatMap((edge) => (edge === null ? [] : [edge - 2n, edge - 1n, edge, edge + 1n]))
  const isOutside = (value: bigint): boolean => value < (least ?? value) || value >= (bound ?? value + 1n)
  const agrees = (own: bigint, other: bigint): boolean =>
    test.given([guilty!.source, own], ...unknown.map(({ source }): Change => [source, other])) ===
    BigInt(isOutside(own) || isOutside(other))
  return unknown.length === 0 || probes.every((own) => probes.every((other) => agrees(own, other)))
}

/** Gives a key for each load that a test reads. Both halves of a 64-bit value get the same key. */
function loadsOf(origins: Origins, { outcome }: Test): string[] {
  return origins.recovery.plainDependence([outcome]).sources.flatMap(({ leaf }) => {
    if (leaf.kind !== 'memory') return []
    const { address, step, lane } = leaf.load
    return address === null ? `${step.position} ${lane}` : `${address / 8n}`
  })
}

/** `wouldHelp` is true if a dump with memory would tell more. */
interface FailureKind {
  isAssert: boolean
  wouldHelp: boolean
}

/**
 * Names as the cause the value that failed an assert's or a trap's condition, and lists what the dump does not tell
 * about it.
 */
function blamingTested(
  tested: Omit<CauseFacts['failedTest'], 'isAssert'>,
  confidence: Confidence,
  source: Source | null,
  { isAssert, wouldHelp }: FailureKind,
): Found {
  const told = fact('failedTest', confidence, { ...tested, isAssert })
  const found = blaming('index', told, { ...tested, source }, { bound: tested.bound })
  return { ...found, gaps: missingPartsOf(found.cause!, null, wouldHelp, isAssert) }
}

function explainTests(
  origins: Origins,
  { tests, failed, hasAllTests }: TestCollector,
  about: FailureKind,
): Found | null {
  const { recovery } = origins
  const before = tests.filter(({ step }) => step.position < (failed?.step.position ?? Infinity))
  // The lane did fail, so if it passes every test on the dump's memory, that memory has changed since.
  const isStale = (each: Test): boolean => !failed && !isSure([each.outcome])
  const unknown = before.filter((each) => fails(each) === null)
  const open = unknown.length > 0 ? unknown : before.filter(isStale)
  const first = open[0] ?? failed
  if (!first) return null
  const own = loadsOf(origins, first)
  const near = tests.slice(Math.max(0, tests.indexOf(first) - MOST_LOOKED_AT), tests.indexOf(first) + MOST_LOOKED_AT)
  const related = near.filter((test) => test === first || loadsOf(origins, test).some((load) => own.includes(load)))
  const test = recovery.plainDependence(
    related.map(({ outcome }) => outcome),
    anyFails(related),
  )
  const isLost = (of: Dependence, source: Source): boolean =>
    of.valueOf(source) === null || (unknown.length === 0 && !failed && isLoaded(source))
  const met = test.sources.map((source) => origins.of(source))
  const subjectOf = (origin: Origin): Subject => {
    const bits = isLost(test, origin.source) ? null : test.valueOf(origin.source)
    return { place: origin.place, value: bits === null ? null : readingOf(test, origin, bits).text }
  }

  const isDecided = first === failed
  const canMend = ({ source }: Origin): boolean => [0n, 1n].some((value) => test.given([source, value]) === 0n)
  const loaded = met.filter((each) => isLoaded(each.source) && (isDecided ? canMend(each) : isLost(test, each.source)))
  const given = isDecided && !met.some(({ source }) => isLoaded(source)) ? met.filter(isArgument) : []
  const suspects = loaded.length > 0 ? loaded : given.length > 1 ? given.filter(canMend) : given
  const others = open
    .filter((each) => !related.includes(each))
    .slice(0, MOST_LOOKED_AT)
    .flatMap(({ outcome }) => {
      const other = recovery.plainDependence([outcome])
      return other.sources
        .filter((source) => isLoaded(source) && isLost(other, source))
        .map((source) => origins.of(source))
    })
  const [guilty] = suspects
  const place = sharedPlace([...suspects, ...others])
  if (!guilty || !place) {
    const { sources } = isDecided ? recovery.plainDependence([first.outcome]) : test
    const named = sources
      .map((source) => origins.of(source))
      .filter((each) => each.place)
      .map(subjectOf)
    const wouldHelp = about.wouldHelp && !isDecided
    const several = gap('cause', { why: 'severalValues', suspects: named, limit: null, wouldHelp })
    return named.length > 0 ? withoutCause([], [several]) : null
  }

  const isOnly = suspects.length === 1 && others.length === 0 && (isDecided || hasAllTests)
  const subject = isOnly ? subjectOf(guilty) : { place: anyElement(place), value: null }
  const isExact = met.every((each) => suspects.includes(each) || test.valueOf(each.source) !== null)
  const alone =
    isExact && isLoaded(guilty.source) && !isFloatSource(test, guilty)
      ? rangeOf((value) => test.given([guilty.source, value]) === 1n, guilty.source.bits)
      : null
  const range = alone && isOwnRange(test, suspects, alone) ? alone : null
  const [least = null, bound = null] = [range?.least?.toString(), range?.bound?.toString()]
  const limit = met.find((each) => each !== guilty && each.place?.name && String(test.valueOf(each.source)) === bound)
  // The cause is derived only if the test was run as the lane made it, and some other value in this one's place passes.
  const passes = least !== null || bound !== null || canMend(guilty)
  // A value that comes only from the dump's memory is not certain, because another thread may have overwritten it after
  // the assert read it.
  const restsOnMemory = subject.value !== null && !isSure([first.outcome])
  const isConfirmed = passes && !test.restsOnGuess && !restsOnMemory
  const confidence = isConfirmed && (guilty.isPlaceSure || !isOnly) ? 'derived' : 'suspected'
  const tested = { ...subject, least, bound, boundPlace: limit?.place ?? null }
  return blamingTested(tested, confidence, isOnly ? guilty.source : null, about)
}

const MOST_VISITS = 4000

/** Names the array that a failed test reads from the code alone, for when no run gets as far as the test. */
function testedInCode({ arguments: all }: Program, failure: CodePoint, about: FailureKind): Found {
  const { sass } = failure
  const behind = walkBack(
    guardsOf(failure).flatMap(({ index }) => expressionsOf(sass).inputsOf(index)),
    (each) => (isLoad(each.instruction) ? [] : each.inputs()),
    MOST_VISITS,
  )
  const [first, ...others] = behind
    .filter(({ instruction }) => isLoad(instruction))
    .map(({ index, instruction }) => pointerArgument({ sass, index }, memoryUsesOf(instruction)[0]!, all)?.place)
  const isOneArray = others.every((each) => each?.argument === first?.argument && each?.byte === first?.byte)
  if (!first || !isOneArray || behind.length >= MOST_VISITS)
    return withoutCause(
      [],
      [gap('cause', { why: 'lostOrigin', suspects: [], limit: null, wouldHelp: about.wouldHelp })],
    )
  const tested = { place: { ...first, elements: [null] }, value: null, least: null, bound: null, boundPlace: null }
  return blamingTested(tested, 'suspected', null, about)
}

/**
 * Finds the value that made a thread fail an assert or come to a trap, and what it should have been. `failure` is the
 * call or the trap, and `thread` is a thread's number in the setting's block.
 */
export function explainFailedTest(
  setting: Setting,
  program: Program,
  failure: CodePoint,
  thread: number,
  about: FailureKind,
): Found {
  let best: Found | null = null
  for (const collector of collectTests(setting, failure, thread)) {
    const { recovery } = collector.run
    const found = explainTests(new Origins(program, recovery, collector.lane), collector, about)
    if (found && (found.cause || !best)) best = resting(found, recovery.confidence)
    if (best?.cause) break
  }
  return best ?? testedInCode(program, failure, about)
}
