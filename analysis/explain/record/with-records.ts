import type { Grid } from '../../../parsers/cuda-core/launches'
import { InputError } from '../../../parsers/errors'
import { present } from '../../../parsers/lazy'
import { findLaunch, isOfSameProcess } from '../../history/find-launch'
import { type History, historyOf } from '../../history/history'
import { isLaunch } from '../../history/timeline'
import { contentsOf } from '../../machine/dump/snapshot'
import { combined, type ExplainedFault, fact, type Fact, type Gap, gap, type Outcome } from '../../model/facts'
import { newFrame } from '../../model/faults'
import { namedFrames } from '../../model/host-frames'
import { newWait, STREAM_WAIT, type Wait } from '../../model/waits'
import { type Input, isDump } from '../../workspace/inputs/input'
import { passedOver } from '../../workspace/inputs/records'
import { findWarp, gridOf } from '../../workspace/opened-dump'
import type { Workspace } from '../../workspace/workspace'
import type { Explanation } from '../explanation'
import { explainLaunch, sitesOf, stackGaps } from './explain-launch'
import { findUnmapped, withStray } from './lost-access'
import { withRecordedMemory } from './lost-assert'
import { polledValueWriter } from './polled-value'
import { hostWaits, stuckStreams } from './stream-waits'
import { explainLogged, recordedError } from './without-dump'

/** Only the first faults of a report are shown in full, and each costs a search through the record. */
const MOST_FAULTS = 8

/** The faults and the outcome of the inputs, after their records have been applied. */
export interface WithRecords {
  faults: ExplainedFault[]
  /**
   * Used if there is no fault. It is added to the outcome of the other inputs or, if it has a headline, replaces that.
   */
  outcome: Partial<Outcome> | null
  /** The streams that are stuck. */
  waits: Wait[]
  warnings: string[]
}

const gapsIn = ({ record }: History): Gap[] =>
  [...record.gaps].flatMap((each) => (each === 'dumpMemory' ? [] : gap('notRecorded', { gap: each })))

/**
 * Lists the grids in which a dump's fault can be: that of the faulting warp or, if the warp has exited, all of them.
 */
function gridsOf(workspace: Workspace, input: Input, { warpId }: ExplainedFault): Grid[] {
  const own = warpId === null ? null : gridOf(findWarp(workspace, warpId).warp)
  return own ? [own] : (input.dump?.devices.flatMap((device) => device.grids()) ?? [])
}

async function explainDumped(history: History, input: Input, fault: ExplainedFault): Promise<ExplainedFault | null> {
  if (isOfSameProcess(input, history) === false) return null
  const matches = gridsOf(history.workspace, input, fault)
    .flatMap((grid) => findLaunch(history, input, grid) ?? [])
    .filter(({ launch }) => fault.warpId !== null || history.kernelOf(launch.event) === fault.kernel?.mangled)
  const [first] = matches
  if (!first) return fault.warpId === null && isOfSameProcess(input, history) ? explainLogged(history, fault) : null
  const alike = matches.flatMap((each) => each.alike)
  const match = { ...first, alike, confidence: alike.length > 1 ? 'suspected' : first.confidence } as const
  const named = fault.arguments.length > 0 ? fault : { ...fault, arguments: history.argumentsOf(first.launch.event) }
  // Where the warp has exited, running the launch again may still show the address.
  const isLost = fault.kind === 'illegal-address' && fault.offset !== null && !fault.access?.address
  const dumped = contentsOf(input.dump!.globalMemory())
  const found = isLost && (await findUnmapped(history, first.launch, { offset: Number(fault.offset), dumped }))
  return explainLaunch(
    found ? withStray(history, named, found.rerun, found.stray) : await withRecordedMemory(match, named),
    match,
  )
}

/** Where the kernels that a dump shows running were launched from. */
function runningKernels(history: History, input: Input): Fact[] {
  return (input.dump?.devices ?? [])
    .flatMap((device) => device.grids())
    .slice(0, MOST_FAULTS)
    .flatMap((grid) => findLaunch(history, input, grid) ?? [])
    .map(({ launch, alike }) => {
      const confidence = alike.every(({ event }) => event.stack === launch.event.stack) ? 'derived' : 'suspected'
      return fact('kernelLaunched', confidence, { kernel: history.nameOf(launch)!, site: history.siteOf(launch) })
    })
}

function unfinishedLaunches(history: History): Fact[] {
  const launches = history.pendingSteps().filter(isLaunch)
  const sites = sitesOf(history, launches)
  return launches.length > 0 ? [fact('unfinished', 'recorded', { count: launches.length, sites })] : []
}

/** Explains what a run without a fault was waiting for. Null if the record cannot be matched with any of the dumps. */
async function explainWaits(
  history: History,
  dumps: readonly Input[],
  waits: readonly Wait[],
): Promise<Partial<Outcome> | null> {
  const own = dumps.filter((input) => isOfSameProcess(input, history) !== false)
  const running = own.flatMap((input) => runningKernels(history, input))
  const hasKernels = own.some(({ dump }) => dump?.devices.some((device) => device.grids().length > 0))
  if (dumps.length > 0 && (own.length === 0 || (hasKernels && running.length === 0))) return null
  const stuck = await stuckStreams(history)
  const written = await Promise.all(own.map((input) => polledValueWriter(history, input, waits)))
  const facts = [...stuck, ...present(written), ...running, ...hostWaits(history)]
  if (dumps.length === 0 && stuck.length === 0 && facts.length > 0) facts.push(...unfinishedLaunches(history))
  const gaps = facts.length > 0 ? [...stackGaps(history), ...gapsIn(history)] : []
  if (stuck.length > 0 && !hasKernels) return { headline: { kind: 'streamWaits', data: null }, facts, gaps }
  return { facts, gaps }
}

function streamWaitsIn({ input }: History, facts: readonly Fact[]): Wait[] {
  return facts.flatMap((each) => {
    if (each.kind !== 'endlessWait' && each.kind !== 'blockedWrite') return []
    const frames = namedFrames(each.data.site.frames).map(({ function: name, file, line }) =>
      newFrame({ function: name, file, line }),
    )
    return { ...newWait(input.name), state: 'blocked', waitingOn: STREAM_WAIT, frames }
  })
}

/** Goes through the records, and adds what each one shows to the faults that come from the same process. */
export async function withRecords(
  workspace: Workspace,
  given: readonly ExplainedFault[],
  waits: readonly Wait[],
): Promise<WithRecords> {
  const result: WithRecords = { faults: [...given], outcome: null, waits: [], warnings: [] }
  const records = workspace.inputs.filter(({ record }) => record)
  const dumps = workspace.inputs.filter(isDump)
  const joined = new Set<number>()

  async function takeIn(history: History): Promise<boolean> {
    await history.stacks.prepare()
    const { faults } = result
    const error = dumps.length === 0 && given.length === 0 ? recordedError(history) : null
    if (error) joined.add(faults.push((await explainLogged(history, error)) ?? error) - 1)
    if (error) return true
    if (faults.length === 0) {
      const outcome = await explainWaits(history, dumps, waits)
      if (outcome?.headline ? !result.outcome?.headline : !result.outcome?.facts?.length)
        result.outcome = outcome ?? result.outcome
      result.waits.push(...streamWaitsIn(history, outcome?.facts ?? []))
      return outcome !== null
    }
    const before = joined.size
    for (const [nth, fault] of faults.slice(0, MOST_FAULTS).entries()) {
      if (joined.has(nth)) continue
      const dump = dumps.find(({ name }) => name === fault.input)
      // A log does not name its process. So a record is matched with a log only if it is the only record, or if it
      // recorded an error.
      const isLogs = dumps.length === 0 && nth === 0 && fault.source !== 'host-core' && fault.source !== 'mudmp'
      const isOwn = records.length === 1 || history.record.firstError !== null
      const found = dump
        ? await explainDumped(history, dump, fault)
        : isLogs && isOwn
          ? await explainLogged(history, fault)
          : null
      if (!found) continue
      faults[nth] = combined(found, { gaps: gapsIn(history) })
      joined.add(nth)
    }
    // The other ranks of a run need not have faulted, so their records get no warning for matching nothing.
    if (dumps.length === 0 && records.length > 1) return true
    return (
      joined.size > before ||
      dumps.some((dump) => isOfSameProcess(dump, history) && faults.every(({ input }) => input !== dump.name))
    )
  }

  for (const input of records) {
    workspace.services.progress({ task: `Reading ${input.name}`, done: null, total: null })
    const why = await (async () => takeIn(historyOf(workspace, input)!))().then(
      (isUsed) =>
        isUsed ? null : 'none of its unfinished launches fits the other inputs, so it may be of another run',
      (error: unknown) => {
        if (error instanceof InputError) return error.message
        throw error
      },
    )
    if (why !== null) result.warnings.push(`${input.name}: ${passedOver(why)}`)
  }
  return result
}

/** The explanations of the other inputs, with what the records add to the first outcome among them. */
export function withRecordedOutcome(
  explanations: readonly Explanation[],
  { outcome: added }: WithRecords,
): Explanation[] {
  if (!added) return [...explanations]
  const { headline, facts = [], gaps = [] } = added
  const first = explanations.find(({ outcome }) => outcome)
  const own: Outcome = headline
    ? { headline, facts, gaps }
    : facts.length > 0
      ? { headline: { kind: 'hostWaits', data: null }, facts, gaps }
      : { headline: { kind: 'quietRecord', data: null }, facts, gaps: [gap('onlyRecord', null)] }
  if (headline || !first?.outcome)
    return [{ faults: [], waits: [], environment: {}, outcome: own, warnings: [] }, ...explanations]
  const outcome = {
    ...first.outcome,
    facts: [...first.outcome.facts, ...facts],
    gaps: [...first.outcome.gaps, ...gaps],
  }
  return explanations.map((each) => (each === first ? { ...each, outcome } : each))
}
