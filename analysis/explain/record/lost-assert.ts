import { indexAtOffset } from '../../../parsers/sass/instruction'
import type { SassFunction } from '../../../parsers/sass/model'
import { expressionsOf } from '../../flow/expressions'
import type { Match } from '../../history/find-launch'
import type { History } from '../../history/history'
import { Rerun } from '../../history/rerun'
import type { LaunchStep } from '../../history/timeline'
import { ASSERT_ARGUMENTS } from '../../isa/abi'
import { opcodeOf } from '../../isa/opcodes'
import { evaluate, type Inputs, outputFor } from '../../isa/values/evaluate'
import { NO_CONTENTS } from '../../machine/address-space'
import { programOf } from '../../machine/dump/arguments/program'
import type { Setting } from '../../machine/dump/guided-run'
import { numberIn } from '../../machine/launch'
import { newCause } from '../../model/causes'
import { combined, type ExplainedFault, fact, restingOn } from '../../model/facts'
import { isCauseFact } from '../../model/facts/causes'
import type { Dim3 } from '../../model/faults'
import { anyElement } from '../cuda/cause/bad-index'
import { explainFailedTest } from '../cuda/cause/failed-test'
import { type Found, resting } from '../cuda/cause/found'
import { collectTests, fails } from '../cuda/cause/tests-passed'

const MOST_LAUNCHES = 32
const MOST_CALLS = 32
const NO_INPUTS: Inputs = { register: () => null, constant: () => null, special: () => null }
const SOUND_FROM_HOST = fact('soundFromHost', 'derived', null)

/** A fault from a printed assert message, which always names the block and the thread. */
export type PrintedAssert = ExplainedFault & { block: Dim3; thread: Dim3 }

/**
 * What the thread that an assert's message names does, when a launch is replayed on the memory known from the record.
 */
export interface Trial {
  launch: LaunchStep
  /**
   * `open` means that the record lacks the data that decides the assert, and `never` that the thread does not reach it.
   */
  outcome: 'fails' | 'open' | 'passes' | 'never'
  rerun: Rerun | null
  /** The instruction indices of the calls to the assert handler that gave this outcome. */
  calls: number[]
}

/**
 * Finds the calls to the assert handler that may belong to source line `line`. An assert passes its line number to the
 * handler as a constant.
 */
function callsFrom(sass: SassFunction, line: number | null): number[] {
  return sass.instructions.flatMap((instruction, index) => {
    if (opcodeOf(instruction).raises !== 'assert' || instruction.targets !== null) return []
    const given = expressionsOf(sass)
      .reaching(index, ASSERT_ARGUMENTS.line)
      .expressions.map((each) => outputFor(each.instruction, each.register))
      .map((output) => (output ? evaluate(output, NO_INPUTS) : null))
    const isOther = given.length > 0 && given.every((each) => each !== null && each !== line)
    return line !== null && isOther ? [] : index
  })
}

const settingOf = ({ sass, launch, space }: Rerun, { block }: PrintedAssert): Setting => ({
  sass,
  launch,
  space,
  block,
})

function outcomeAt(rerun: Rerun, index: number, fault: PrintedAssert): Trial['outcome'] {
  const thread = numberIn(rerun.launch.block, fault.thread)
  const [collector] = collectTests(settingOf(rerun, fault), { sass: rerun.sass, index }, thread)
  const { tests, failed, hasAllTests, run } = collector!
  if (failed) return run.wasUndecided ? 'open' : 'fails'
  if (!hasAllTests || run.own.lostAt !== null || tests.some((each) => fails(each) === null)) return 'open'
  return tests.length > 0 ? 'passes' : 'never'
}

function trialOf(rerun: Rerun, calls: readonly number[], fault: PrintedAssert): Trial {
  const outcomes = calls.map((index) => outcomeAt(rerun, index, fault))
  const outcome = (['fails', 'open', 'passes'] as const).find((each) => outcomes.includes(each)) ?? 'never'
  return { launch: rerun.step, outcome, rerun, calls: calls.filter((_, nth) => outcomes[nth] === outcome) }
}

/** Replays the asserting thread in each launch, and stops after the first launch in which it certainly fails. */
export async function tryLaunches(
  history: History,
  launches: readonly LaunchStep[],
  fault: PrintedAssert,
): Promise<Trial[]> {
  const trials: Trial[] = []
  let reruns = 0
  for (const launch of launches) {
    const rerun = reruns < MOST_LAUNCHES ? await Rerun.of(history, launch) : null
    if (rerun) reruns++
    const calls = rerun && callsFrom(rerun.sass, fault.frames[0]?.line ?? null)
    trials.push(
      calls && calls.length <= MOST_CALLS
        ? trialOf(rerun, calls, fault)
        : { launch, outcome: 'open', rerun, calls: [] },
    )
    if (trials.at(-1)!.outcome === 'fails') break
  }
  return trials
}

/**
 * Merges the causes found at several assert calls. A thread that tests several elements of one array may have failed at
 * any of them, so the merged cause leaves the element unknown.
 */
function anyOf([first, ...others]: Found[]): Found | null {
  const test = first?.facts.find((each) => each.kind === 'failedTest')
  if (!test?.data.place || others.length === 0) return first ?? null
  const { argument, byte, bound } = first!.cause!
  if (others.some(({ cause }) => cause?.argument !== argument || cause.byte !== byte || cause.bound !== bound))
    return null
  const place = anyElement(test.data.place)
  return {
    cause: newCause('index', test.confidence, place, { bound }),
    facts: [fact('failedTest', test.confidence, { ...test.data, place, value: null }, ...test.evidence)],
    gaps: [],
  }
}

/**
 * Finds the value that failed the assert, and its bound. If the assert passes on the recorded memory, something must
 * have overwritten that memory, so its contents are not used.
 */
export function explainTrial(history: History, { rerun, calls, outcome }: Trial, fault: PrintedAssert): Found | null {
  if (!rerun) return null
  const setting = settingOf(rerun, fault)
  if (outcome === 'passes') setting.space = { ...setting.space, contents: NO_CONTENTS }
  const program = programOf(history.workspace, rerun.fn, fault.arguments)
  const thread = numberIn(rerun.launch.block, fault.thread)
  const founds = (outcome === 'fails' ? calls.slice(0, 1) : calls).map((index) =>
    explainFailedTest(setting, program, { sass: rerun.sass, index }, thread, { isAssert: true, wouldHelp: false }),
  )
  const found = anyOf(founds)
  const facts = [...(found?.facts ?? []), ...(outcome === 'passes' ? [SOUND_FROM_HOST] : [])]
  // The gaps are dropped, because their wording assumes a dump.
  return found?.cause ? { ...found, facts, gaps: [] } : null
}

/** If a dump does not show which value failed its assert, looks for that value in the memory known from the record. */
export async function withRecordedMemory(
  { history, launch, confidence }: Match,
  fault: ExplainedFault,
): Promise<ExplainedFault> {
  const { kind, badValue, block, thread, offset, functionId } = fault
  const rerun =
    kind === 'assert' && !badValue && block && thread && offset !== null && (await Rerun.of(history, launch))
  if (!rerun || history.workspace.catalog.function(functionId!).name !== rerun.fn.name) return fault
  const call = indexAtOffset(rerun.sass, Number(offset))
  if (!callsFrom(rerun.sass, null).includes(call)) return fault
  const printed = { ...fault, block, thread }
  const trial = trialOf(rerun, [call], printed)
  if (trial.outcome === 'passes') return combined(fault, { facts: restingOn(confidence, [SOUND_FROM_HOST]) })
  const found = trial.outcome === 'fails' && explainTrial(history, trial, printed)
  if (!found) return fault
  const facts = fault.facts.filter((each) => !isCauseFact(each.kind))
  const gaps = fault.gaps.filter((each) => each.kind !== 'cause' && each.kind !== 'causePart')
  return combined({ ...fault, facts, gaps }, resting(found, confidence))
}
