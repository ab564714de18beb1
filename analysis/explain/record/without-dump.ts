import type { History } from '../../history/history'
import type { LaunchStep } from '../../history/timeline'
import { combined, type ExplainedFault, fact, gap, newFault } from '../../model/facts'
import type { FaultKind } from '../../model/faults'
import { type HostSite, isSameLine, keptFrames, namedFrames } from '../../model/host-frames'
import { resting } from '../cuda/cause/found'
import { candidatesFor } from './candidates'
import { explainLaunch, sitesOf, stackGaps } from './explain-launch'
import { findUnmapped, usesLostMemory, withStray } from './lost-access'
import { explainTrial, type PrintedAssert, tryLaunches } from './lost-assert'

/**
 * Of the launches that may have made an illegal access, at most `MOST_SEARCHED` have their pointers checked, and at
 * most `MOST_RERUNS` are replayed.
 */
const [MOST_SEARCHED, MOST_RERUNS] = [128, 24]

/** The kind of fault and the error's name, keyed by `CUresult`. */
const ERRORS: Partial<Record<number, [FaultKind, string]>> = {
  700: ['illegal-address', 'CUDA_ERROR_ILLEGAL_ADDRESS'],
  702: ['timeout', 'CUDA_ERROR_LAUNCH_TIMEOUT'],
  710: ['assert', 'CUDA_ERROR_ASSERT'],
  714: ['stack-overflow', 'CUDA_ERROR_HARDWARE_STACK_ERROR'],
  715: ['illegal-instruction', 'CUDA_ERROR_ILLEGAL_INSTRUCTION'],
  716: ['misaligned-address', 'CUDA_ERROR_MISALIGNED_ADDRESS'],
  717: ['invalid-address-space', 'CUDA_ERROR_INVALID_ADDRESS_SPACE'],
  718: ['invalid-pc', 'CUDA_ERROR_INVALID_PC'],
  719: ['other', 'CUDA_ERROR_LAUNCH_FAILED'],
}

/**
 * Makes a fault from the first error that the driver returned to the program. It is used if no other input has a fault.
 */
export function recordedError({ record, input }: History): ExplainedFault | null {
  if (record.firstError === null) return null
  const [kind, name] = ERRORS[record.firstError] ?? ['other', `error ${record.firstError}`]
  return {
    ...newFault(kind, input.name),
    source: 'runtime',
    exception: name,
    facts: [fact('metError', 'recorded', { name })],
  }
}

/**
 * Gives the lines of the user's code that the stacks of several launches have in common. Null if there are none, or if
 * only some of the launches are in a backward pass.
 */
function sharedLine(sites: readonly HostSite[]): Partial<ExplainedFault> | null {
  const [{ frames: all, isBackward, isGuessed }] = sites as [HostSite]
  const frames = all.filter(
    (each) => each.isOwn && sites.every((site) => site.frames.some((one) => isSameLine(one, each))),
  )
  const [frame] = namedFrames(frames)
  if (!frame || sites.some((each) => each.isBackward !== isBackward)) return null
  return {
    hostFrames: frames,
    launchedFrom: { frame, isBackward, confidence: isGuessed ? 'suspected' : 'derived' },
    hostSteps: [{ deed: isBackward ? 'forward' : 'launched', kernel: null, frames: keptFrames(frames) }],
  }
}

function withLaunch(history: History, fault: ExplainedFault, { event }: LaunchStep): ExplainedFault {
  const name = history.kernelOf(event)
  return {
    ...fault,
    kernel: name === null ? fault.kernel : history.workspace.kernelName(name),
    launch: fault.launch ?? { grid: event.grid, block: event.block, cluster: null },
    arguments: history.argumentsOf(event),
    // The kernel is now known, and need not be guessed at from the function that an assert names.
    facts: fault.facts.map((each) =>
      each.kind === 'logged' && fault.source === 'assert'
        ? { ...each, data: { ...each.data, event: { ...each.data.event, kernel: null } } }
        : each,
    ),
    gaps: fault.gaps.map((each) => (each.kind === 'noPlace' ? gap('noDump', null) : each)),
  }
}

/**
 * Whether all launches have the same kernel and call stack, as the iterations of a loop do. The first can then
 * represent them all.
 */
const isLoop = ([first, ...others]: readonly LaunchStep[]): boolean =>
  others.every(({ event }) =>
    (['kernel', 'stack', 'backward'] as const).every((key) => event[key] === first!.event[key]),
  )

/** The launches that match a fault. If one of them stands out, `chosen` has it, with the fault's details filled in. */
interface Choice {
  alike: LaunchStep[]
  chosen?: { launch: LaunchStep; fault: ExplainedFault }
}

async function chooseByAssert(history: History, launches: LaunchStep[], printed: PrintedAssert): Promise<Choice> {
  const trials = await tryLaunches(history, launches, printed)
  const mayFail = trials.filter(({ outcome }) => outcome === 'fails' || outcome === 'open')
  // If the assert passes in every launch on the data that the host wrote, something must have overwritten that data.
  const left = mayFail.length > 0 ? mayFail : trials.filter(({ outcome }) => outcome === 'passes')
  const alike = left.map(({ launch }) => launch)
  // A launch whose code is known to contain the assert is likelier than one whose code is not available.
  const seen = left.filter(({ rerun }) => rerun)
  const likely = seen.length > 0 ? seen : left
  const trial =
    left.find(({ outcome }) => outcome === 'fails') ??
    (isLoop(likely.map(({ launch }) => launch)) ? likely[0] : undefined)
  if (!trial) return { alike: left.length > 0 ? alike : launches }
  const fault = { ...withLaunch(history, printed, trial.launch), block: printed.block, thread: printed.thread }
  const found = explainTrial(history, trial, fault)
  const told = found && resting(found, alike.length > 1 ? 'suspected' : 'derived')
  return { alike, chosen: { launch: trial.launch, fault: combined(fault, told) } }
}

async function chooseByAddress(history: History, alike: LaunchStep[], fault: ExplainedFault): Promise<Choice> {
  for (const [nth, launch] of alike.slice(0, MOST_SEARCHED).entries()) {
    const isStale = await usesLostMemory(history, launch)
    const found =
      !isStale && nth < MOST_RERUNS && (await findUnmapped(history, launch, alike.length > 1 ? { mostBlocks: 2 } : {}))
    if (!isStale && !found) continue
    const own = withLaunch(history, fault, launch)
    return { alike, chosen: { launch, fault: found ? withStray(history, own, found.rerun, found.stray) : own } }
  }
  return { alike }
}

/**
 * Finds and explains the launch behind a fault from a log. A log does not have a launch's parameters, so several
 * launches may match. Null if none does.
 */
export async function explainLogged(history: History, fault: ExplainedFault): Promise<ExplainedFault | null> {
  const launches = candidatesFor(history, fault)
  if (launches.length === 0) return null
  const { source, block, thread, kind, access } = fault
  const choice: Choice =
    source === 'assert' && block && thread
      ? await chooseByAssert(history, launches, { ...fault, block, thread })
      : kind === 'illegal-address' && !access?.address
        ? await chooseByAddress(history, launches, fault)
        : { alike: launches }
  const { alike } = choice
  const chosen = choice.chosen ?? (isLoop(alike) && { launch: alike[0]!, fault: withLaunch(history, fault, alike[0]!) })
  if (chosen)
    return explainLaunch(chosen.fault, {
      history,
      launch: chosen.launch,
      alike,
      confidence: alike.length > 1 ? 'suspected' : 'derived',
    })
  const sites = sitesOf(history, alike)
  return combined(fault, sharedLine(sites), {
    gaps: [gap('whichLaunch', { count: alike.length, sites, isChosen: false }), ...stackGaps(history)],
  })
}
