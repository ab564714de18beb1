import { hex } from '../../../parsers/bytes/hex'
import { groupBy, present } from '../../../parsers/lazy'
import { trueSize, wasFreedBefore } from '../../history/buffers'
import type { Match } from '../../history/find-launch'
import type { History } from '../../history/history'
import { type Pointer, pointersOf } from '../../history/pointers'
import { issuerOf, type LaunchStep } from '../../history/timeline'
import { combined, type ExplainedFault, fact, type Fact, gap, type Gap, restingOn } from '../../model/facts'
import type { KernelBuffer } from '../../model/faults'
import { distinctLines, type HostSite, keptFrames, namedFrames } from '../../model/host-frames'
import { explainBadAddress } from './bad-address'
import { explainBadValue } from './bad-value'
import { otherElementTypes } from './element-types'
import { type FaultedLaunch, isStale } from './faulted-launch'
import { setInSource } from './set-in-source'
import { linesOf, Story, tensorText } from './story'

/**
 * Names an autograd node, such as `GatherBackward0`, from its mangled C++ `type`. A node that wraps an extension's
 * function is named after that function.
 */
function nodeName({ workspace }: History, type: string): string | null {
  return /::(\w+)[>)\s]*$/.exec(workspace.services.demangle(`_ZTS${type}`))?.[1] ?? null
}

/**
 * Describes a launch that is part of a backward pass or of a CUDA graph. A graph's kernel is launched by the replay,
 * but the line that shows what it computes is that of the capture, so both are reported.
 */
function launchFacts({ history, launch, story }: FaultedLaunch, site: HostSite): (Fact | null)[] {
  const { event, replay } = launch
  const backward = history.record.definitions.backward(event.backward)
  const forward = backward && { frames: history.stacks.frames(backward.forwardStack), isBackward: false }
  const node = backward?.node ? nodeName(history, backward.node) : null
  if (forward) story.add('forward', event.sequence - 0.5, forward)
  if (!site.isBackward) story.add(replay ? 'captured' : 'launched', event.sequence, site)
  const replayed = replay && story.site('replayed', replay)
  return [
    forward && fact('inBackward', 'recorded', { node, forward }),
    replayed && fact('inGraph', 'recorded', { captured: site, replayed, isEdited: replay.isEdited }),
  ]
}

function kernelBuffer(history: History, launch: LaunchStep, pointer: Pointer): KernelBuffer {
  const { argument, byte, owner } = pointer
  const { buffer, free } = owner
  return {
    argument,
    byte,
    address: hex(buffer.address),
    size: Number(trueSize(buffer)),
    tensor: tensorText(buffer),
    allocatedAt: keptFrames(history.stacks.siteOf(buffer).frames),
    freedAt:
      wasFreedBefore(owner, launch) && isStale(history, launch, pointer)
        ? keptFrames(history.stacks.siteOf(free!).frames)
        : [],
  }
}

/** Lists the distinct call sites of some launches. */
export const sitesOf = (history: History, launches: readonly LaunchStep[]): HostSite[] =>
  groupBy(launches, ({ event }) => `${event.stack} ${event.backward}`).map(([first]) => history.siteOf(first!))

/**
 * Reports the modules whose stack frames have no source lines. Call it after the stacks have been resolved, since that
 * is when such modules are found.
 */
export function stackGaps({ stacks }: History): Gap[] {
  return [...stacks.withoutLines].map(([module, why]) => gap('hostLines', { module, why }))
}

/** Adds to a fault what the record knows of its launch: its line, its buffers, and what happened to them before. */
export async function explainLaunch(fault: ExplainedFault, match: Match): Promise<ExplainedFault> {
  const { history, launch, alike, confidence } = match
  const pointers = await pointersOf(history, launch)
  const faulted: FaultedLaunch = { history, launch, fault, pointers, story: new Story(history) }
  const site = history.siteOf(launch)
  const sites = sitesOf(history, alike)
  const isOneLine = distinctLines(sites.flatMap(({ frames }) => namedFrames(frames).slice(0, 1))).length <= 1
  const about = launchFacts(faulted, site)
  const found = (await explainBadAddress(faulted)) ?? (await explainBadValue(faulted))
  const types = otherElementTypes(faulted)
  const cause = found?.cause ?? fault.cause
  const set = setInSource(faulted, cause, found?.facts ?? [])
  const [frame] = namedFrames(site.frames)
  const buffers = pointers.map((pointer) => {
    const buffer = kernelBuffer(history, launch, pointer)
    return found?.freed?.buffer === pointer.owner.buffer
      ? { ...buffer, freedAt: keptFrames(history.stacks.siteOf(found.freed.free!).frames) }
      : buffer
  })
  const isSettled = ({ kind }: Fact | Gap): boolean => found?.replaces?.includes(kind) ?? false
  const rest = {
    facts: fault.facts.filter((each) => !isSettled(each)),
    gaps: fault.gaps.filter((each) => !isSettled(each)),
  }
  const replayed = launch.replay && history.stacks.siteOf(issuerOf(launch))
  return combined(
    { ...fault, ...rest },
    {
      hostFrames: site.frames,
      launchedFrom: frame
        ? { frame, isBackward: site.isBackward, confidence: isOneLine && !site.isGuessed ? 'derived' : 'suspected' }
        : null,
      buffers,
      hostSteps: faulted.story.steps(),
      cause: cause && {
        ...cause,
        ...(found?.cause && confidence === 'suspected' && { confidence }),
        frames: distinctLines([...set.frames, ...(found?.frames ?? []), ...types.frames, ...linesOf(site, replayed)]),
      },
      facts: [
        ...restingOn(confidence, [...(found?.facts ?? []), ...set.facts, ...types.facts]),
        ...restingOn(isOneLine ? 'derived' : confidence, about),
      ],
      gaps: present([
        ...(found?.gaps ?? []),
        alike.length > 1 && gap('whichLaunch', { count: alike.length, sites, isChosen: true }),
        ...stackGaps(history),
      ]),
    },
  )
}
