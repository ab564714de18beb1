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
  /** The source lines that the user should look at before the launch's own line. */
  frames: HostFrame[]
  /** If set, this replaces the fault's cause. */
  cause?: Cause
  /** The buffer that was freed too early. */
  freed?: Lifetime
  /** The kinds of fact and gap to remove from the fault, because this addition supersedes them. */
  replaces?: (Fact | Gap)['kind'][]
}

export const bufferOf = ({ story, fault }: FaultedLaunch, pointer: Pointer): NamedBuffer =>
  story.buffer(pointer.owner.buffer, placeOf(pointer, fault.arguments))

/** Gives the place where the launch's CUDA graph was captured, or null if the launch is not in a graph. */
export const captureOf = ({ history, launch }: FaultedLaunch): HostSite | null =>
  launch.replay && history.siteOf(launch)

/**
 * Whether a launch was given a buffer that had been freed. A buffer that was allocated while a graph was being captured
 * does not count, because the graph keeps its memory even after the program has released it.
 */
export function isStale({ timeline, buffers }: History, launch: LaunchStep, { owner, address }: Pointer): boolean {
  if (!wasFreedBefore(owner, launch)) return false
  if (!launch.replay) return true
  const mapping = buffers.mappingOf(address, launch.event.sequence)
  const isUnmapped = owner.buffer.kind === 'tensor' && mapping !== null && wasFreedBefore(mapping, launch)
  const start = timeline.nodesOf(launch.replay)[0]!.sequence
  // The first kernel's output tensor is allocated just before that kernel is captured, so it precedes the graph's first
  // event. It still belongs to the graph.
  const isGraphsOwn = owner.buffer.sequence > start || timeline.isQuietBetween(owner.buffer.sequence, start)
  return isUnmapped || !isGraphsOwn
}
