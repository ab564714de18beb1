import type { Claim, Evidence, WarpId } from '../../analysis/model/claims'
import type { Fault } from '../../analysis/model/faults'
import type { Finding } from '../../analysis/model/findings'
import type { Frame } from '../../analysis/model/frames'
import type { Report } from '../../analysis/model/report'
import type { Wait } from '../../analysis/model/waits'
import type { ThreadRef } from '../../analysis/views/recovered-runs'
import { goTo, indexAt, useCode } from './code'
import { useFindings } from './findings'
import { remark, showLine, showTab, useFrame } from './frame'
import { usePreferences } from './preferences'
import { faultOf, useSession } from './session'
import { chooseThread, inThread, threadOf, useThread } from './thread'
import { useViews } from './views'

// Navigation actions that change several stores at once.

export async function showFault(faultIndex = useSession.getState().faultIndex, keepsTab = false): Promise<void> {
  useSession.setState({ faultIndex })
  const fault = faultOf()
  if (!fault) return
  useFrame.setState({ cited: null })
  useThread.setState(fault.warpId ? { memory: null, argument: null } : useThread.getInitialState())
  const [functionId, offset] = fault.offset
    ? [fault.functionId, fault.offset]
    : [fault.currentFunctionId, fault.currentOffset]
  await Promise.all([
    functionId && goTo(functionId, offset ?? 0, { keepsTab }),
    fault.warpId && chooseThread(fault.warpId, fault.lane),
  ])
}

/** Switches to another fault. The current tab is kept if its contents depend on the fault. */
export function switchFault(faultIndex: number): Promise<void> {
  const follows = ['log', 'mudmp', 'threads', 'memory'].includes(useFrame.getState().tab ?? '')
  return showFault(faultIndex, follows)
}

/** Goes to the instruction at which the chosen lane stopped. */
export async function showStop(keepsTab = false): Promise<void> {
  const { warp, lane } = useThread.getState()
  const fault = faultOf()
  const { functionId, offset } = warp?.lanes.find((each) => each.lane === lane) ?? {
    functionId: fault?.currentFunctionId,
    offset: fault?.currentOffset,
  }
  if (functionId && offset) await goTo(functionId, offset, { keepsTab })
  else remark('The inputs hold no code for where it stopped.')
}

/** Selects a warp. If a fault or a wait names one of its lanes, that lane is chosen. */
export async function showWarp(warpId: WarpId): Promise<void> {
  const { faults = [], waits = [] } = useSession.getState().report ?? {}
  const faultIndex = faults.findIndex((fault) => fault.warpId === warpId)
  if (faultIndex >= 0) useSession.setState({ faultIndex })
  const named = faults[faultIndex] ?? waits.find(({ sample }) => sample?.warpId === warpId)?.sample
  await chooseThread(warpId, named?.lane ?? null)
  await showStop(true)
}

export async function showWait(
  { functionId, offset, waitingOnOffset, sample }: Wait,
  keepsTab = false,
  thread = threadOf(sample),
): Promise<void> {
  await Promise.all([
    functionId && goTo(functionId, waitingOnOffset ?? offset ?? 0, { keepsTab }),
    thread && chooseThread(thread.warpId, thread.lane),
  ])
}

export async function showFinding(finding: Finding, keepsTab = false): Promise<void> {
  useFindings.setState({ selected: finding })
  await goTo(finding.functionId, finding.offsets[0] ?? 0, { keepsTab })
}

/** Moves to the next or the previous finding, visiting each of a finding's offsets in turn. */
export async function stepFinding(by: 1 | -1): Promise<void> {
  const { findings, selected } = useFindings.getState()
  const { listing, index } = useCode.getState()
  const isHere = (offset: string): boolean =>
    listing?.functionId === selected?.functionId && indexAt(listing!, offset) === index
  const place = selected && listing ? selected.offsets.findIndex(isHere) : -1
  const within = place < 0 ? undefined : selected!.offsets[place + by]
  if (within) return goTo(selected!.functionId, within)
  const next = findings.at((selected ? findings.indexOf(selected) + by : Math.min(by, 0)) % findings.length)
  if (!next) return
  useFindings.setState({ selected: next })
  await goTo(next.functionId, next.offsets.at(by > 0 ? 0 : -1) ?? 0)
}

export async function showFrame({ functionId, offset, file, line }: Frame): Promise<void> {
  if (!functionId || !offset) return
  await goTo(functionId, offset)
  if (file && line) useCode.setState({ frame: { file, line } })
}

/**
 * Opens a section of the inspector and scrolls to it. `part` is a CSS selector for an element within it to scroll to.
 */
export function revealSection(title: string, part = ''): void {
  usePreferences.setState(({ closedSections }) => ({
    showsInspector: true,
    closedSections: closedSections.filter((closed) => closed !== title),
  }))
  requestAnimationFrame(() =>
    document.querySelector(`section[aria-label="${title}"] ${part}`)?.scrollIntoView({ block: 'nearest' }),
  )
}

/** Opens the History tab at the fault's launch, with the buffer that the verdict blames. */
export function showFailedLaunch(): void {
  useViews.setState(({ history }) => ({ history: history && { ...history, stream: null, row: null, buffer: null } }))
  showTab('history')
}

export function showArgument(argument: number): void {
  useThread.setState({ argument })
  if (faultOf()?.source === 'mudmp') showTab('mudmp')
  revealSection('Arguments', '.argument[aria-current=true]')
}

/** The thread that a claim speaks of: the one that it cites, or else that of the fault or the hang that it belongs to. */
export function threadOfClaim({ evidence }: Claim, { waits }: Report, fault: Fault | null): ThreadRef | null {
  const cited = evidence.find((each) => each.kind === 'lane')
  const wait = waits[evidence.find((each) => each.kind === 'wait')?.index ?? -1]
  return threadOf(cited ?? wait?.sample ?? fault ?? waits[0]?.sample)
}

/** Shows a piece of evidence. `thread` is the thread of the claim that cites it. */
export async function showEvidence(evidence: Evidence, thread: ThreadRef | null): Promise<void> {
  const { report } = useSession.getState()
  switch (evidence.kind) {
    case 'instruction':
      return inThread(thread, () => goTo(evidence.functionId, evidence.offset))
    case 'argument':
      return inThread(thread, () => showArgument(evidence.index))
    case 'finding':
      return inThread(thread, () => showFinding(report!.findings[evidence.index]!))
    case 'lane':
      return inThread(evidence, () => revealSection('Lanes'))
    case 'wait':
      return showWait(report!.waits[evidence.index]!)
    case 'line':
      return showLine(evidence.input, evidence.line)
  }
}
