import type { MemoryUse } from '../../../isa/memory-uses'
import type { Program } from '../../../machine/dump/arguments/program'
import { accessAt, type Recovery } from '../../../machine/dump/recovery'
import type { Reruns } from '../../../machine/dump/reruns'
import type { Step } from '../../../machine/executor/step'
import { hasLane } from '../../../machine/executor/vector'
import type { ValuePlace } from '../../../model/causes'
import { type Confidence, weakest } from '../../../model/claims'
import { gap } from '../../../model/facts'
import type { Subject } from '../../../model/facts/causes'
import { hasExactAddress, type JudgedLane } from '../fault/culprits'
import type { Round } from '../fault/rounds'
import { type Found, lacksOf, missingPartsOf, resting } from './found'
import { explainGlobalAccess } from './global-access'
import { type Circumstances, Inquiry } from './inquiry'
import { explainMisalignment } from './misalignment'
import { explainOnChipAccess } from './on-chip-access'
import { isFromArgument, Origins } from './origins'

/** The lane to look at, and how sure it is that its address is the one that faulted. */
export interface Suspect {
  lane: JudgedLane
  /** The round of a loop in which the lane faulted. Null stands for its last pass. */
  round: Round | null
  confidence: Confidence
}

/** Yields the runs in which the suspect's access can be looked at, the cheapest first. */
function* attempts(
  reruns: Reruns,
  { lane: judged, round }: Suspect,
  use: MemoryUse,
  needsBlock: () => boolean,
): Generator<[Recovery, Step]> {
  const { lane, replay, address } = judged
  if (round) yield [round.recovery, round.step]
  if (round && (round.step !== round.recovery.executions.at(-1) || round.recovery.stops.size === 0)) return
  if (replay) yield [replay.recovery, replay.recovery.executions[0]!]
  for (const guesses of [false, true])
    for (const recovery of reruns.fromEntry(guesses, needsBlock)) {
      const own = recovery.executions.filter(({ lanes }) => hasLane(lanes, lane.id))
      const last = recovery.stops.has(lane.id) ? own.at(-1) : undefined
      // A run that did not find where the warp stopped can still have come to the same bad address.
      const step =
        last ?? (address?.exact && own.find((each) => each.addressOf(accessAt(each, use), lane.id) === address.exact))
      if (step && step !== round?.step) yield [recovery, step]
    }
}

function explainInquiry(inquiry: Inquiry): Found | null {
  if (inquiry.scene.kind === 'misaligned-address') return explainMisalignment(inquiry)
  return inquiry.inWindow ? explainOnChipAccess(inquiry) : explainGlobalAccess(inquiry)
}

/** Scores an answer. A cause that says more scores higher, and of two that say as much, the surer one. */
const worthOf = ({ cause }: Found): number =>
  cause ? 8 + 4 * Number(cause.name !== null) - 2 * lacksOf(cause).length + Number(cause.confidence !== 'suspected') : 0

export interface AccessCause extends Found {
  base: ValuePlace | null
}

/** Finds why a lane's address is bad, and the argument that the address was made from. */
export function explainAccessCause(
  scene: Circumstances,
  program: Program,
  reruns: Reruns,
  suspect: Suspect,
): AccessCause {
  let best: Found | null = null
  let base: ValuePlace | null = null
  let suspects: Subject[] = []
  let needsBlock = true
  for (const [recovery, step] of attempts(reruns, suspect, scene.access, () => needsBlock)) {
    const inquiry = new Inquiry(scene, new Origins(program, recovery, suspect.lane.lane.id), step)
    base ??= inquiry.array
    if (suspects.length === 0) suspects = inquiry.others.filter(isFromArgument).map((each) => inquiry.subject(each))
    const explained = explainInquiry(inquiry)
    const found = explained && resting(explained, weakest(suspect.confidence, recovery.confidence))
    // Of two answers that say as much, the one from a run that knows where all its values came from is the better.
    if (found && (!best || worthOf(found) + Number(inquiry.isTraced) > worthOf(best))) best = found
    // Running the other warps of the block can only add where a loaded value came from.
    needsBlock =
      !found?.cause?.name ||
      [inquiry.base, ...inquiry.others].some((each) => each?.source.leaf.kind === 'memory' && !each.place)
    const isWhole = best?.cause
      ? lacksOf(best.cause).length === 0 && (best.cause.name !== null || inquiry.isTraced)
      : inquiry.isTraced
    // The index of an overrun array has no name, so its answer is complete once it names what limits that index.
    if (best?.facts.some((each) => each.kind === 'overrunArray' && each.data.limits.length > 0)) break
    if (isWhole && (inquiry.isTraced || recovery !== suspect.lane.replay?.recovery)) break
  }
  const [limit, wouldHelp] = [reruns.failure, !scene.globalMemory.isCaptured]
  if (best) return { ...best, base, gaps: best.cause ? missingPartsOf(best.cause, limit, wouldHelp, false) : best.gaps }
  const why = !hasExactAddress(suspect.lane) ? 'noAddress' : suspects.length > 0 && !limit ? 'noSuspect' : 'lostOrigin'
  const gaps = why === 'noAddress' && suspects.length === 0 ? [] : [gap('cause', { why, suspects, limit, wouldHelp })]
  return { cause: null, base, facts: [], gaps }
}
