import { type Lifetime, wasFreedBefore } from '../../history/buffers'
import type { History } from '../../history/history'
import type { Pointer } from '../../history/pointers'
import type { LaunchStep } from '../../history/timeline'
import type { Cause } from '../../model/causes'
import type { ExplainedFault, Fact, Gap } from '../../model/facts'
import type { NamedBuffer } from '../../model/facts/record'
import type { HostFrame } from '../../model/frames'
import type { HostSite } from '../../model/host-frames'
import { placeOf, type Story } from './story'

/** A fault, and the launch of a record that it happened in. */
export interface FaultedLaunch {
  history: History
  launch: LaunchStep
  fault: ExplainedFault
  pointers: Pointer[]
  story: Story
}

/** What a record adds to the explanation of a fault. */
export interface Addition {
  facts: (Fact | null)[]
  gaps?: Gap[]
  /** Where to look first, before the launch's own line. */
  frames: HostFrame[]
  /** In place of the fault's own. */
  cause?: Cause
  /** The buffer that was freed too early. */
  freed?: Lifetime
  /** The kinds of the fault's facts and gaps that this settles. */
  replaces?: (Fact | Gap)['kind'][]
}

export const bufferOf = ({ story, fault }: FaultedLaunch, pointer: Pointer): NamedBuffer =>
  story.buffer(pointer.owner.buffer, placeOf(pointer, fault.arguments))

/** Where the graph that holds the launch was captured, if one does. */
export const captureOf = ({ history, launch }: FaultedLaunch): HostSite | null =>
  launch.replay && history.siteOf(launch)

/**
 * Whether a launch was given a buffer that had been freed. What is allocated while a graph is captured belongs to the graph,
 * which keeps the memory even once the program has let go of it.
 */
export function isStale({ timeline, buffers }: History, launch: LaunchStep, { owner, address }: Pointer): boolean {
  if (!wasFreedBefore(owner, launch)) return false
  if (!launch.replay) return true
  const mapping = buffers.mappingOf(address, launch.event.sequence)
  const isUnmapped = owner.buffer.kind === 'tensor' && mapping !== null && wasFreedBefore(mapping, launch)
  const start = timeline.nodesOf(launch.replay)[0]!.sequence
  // The first kernel's output is allocated just before the first event that the capture has.
  const isGraphsOwn = owner.buffer.sequence > start || timeline.isQuietBetween(owner.buffer.sequence, start)
  return isUnmapped || !isGraphsOwn
}
