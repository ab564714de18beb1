import { present } from '../../../../parsers/lazy'
import type { MemoryUse } from '../../../isa/memory-uses'
import { addressTerms, resolveGeneric } from '../../../machine/addresses'
import type { Recovery } from '../../../machine/run/recover'
import type { SecondRun } from '../../../machine/run/second-run'
import type { Step } from '../../../machine/run/words'
import type { Cause, ValuePlace } from '../../../model/causes'
import { type Confidence, weakest } from '../../../model/claims'
import { type Gap, gap, restingOn } from '../../../model/facts'
import type { RunLimit, Subject } from '../../../model/facts/causes'
import { hasExactAddress, type JudgedLane } from '../fault/culprits'
import type { Round } from '../fault/rounds'
import { explainGlobalAccess } from './global-access'
import { type Circumstances, type Found, Inquiry } from './inquiry'
import { explainMisalignment } from './misalignment'
import { explainOnChipAccess } from './on-chip-access'
import { isFromArgument, Origins, type Program } from './origins'

/** The lane to look at, and how sure it is that its address is the one that faulted. */
export interface Suspect {
  lane: JudgedLane
  /** Null for its last. */
  round: Round | null
  confidence: Confidence
}

/** Runs in which the suspect's access can be looked at, the surest first. */
function* attempts(run: SecondRun, { lane, round }: Suspect, use: MemoryUse): Generator<[Recovery, Step]> {
  const lastOf = (recovery: Recovery | null | undefined): [Recovery, Step][] => {
    const step = recovery?.stops.has(lane.lane.id)
      ? recovery.executions.findLast(({ lanes }) => (lanes >>> lane.lane.id) & 1)
      : null
    // A run that did not find the stop can still have come to the very address.
    const isSame = (each: Step): boolean =>
      each.log.address(each, use, lane.lane.id)(recovery!.values) === lane.address?.exact
    const found =
      step ??
      (lane.address?.exact &&
        recovery?.values.bounded(() =>
          recovery.executions.find((each) => (each.lanes >>> lane.lane.id) & 1 && isSame(each)),
        ))
    return found ? [[recovery!, found]] : []
  }
  const sound = run.fromEntry()?.recovery
  yield* round ? [[sound!, round.step] as [Recovery, Step]] : lastOf(sound)
  if (round && (round.step !== sound!.executions.at(-1) || sound!.stops.size === 0)) return
  yield* lastOf(run.fromStop(lane))
  yield* lastOf(run.guessed()?.recovery)
}

/** Where the run lost an address that the registers still show, it is taken from them. */
function pinAddress(
  { values }: Recovery,
  step: Step,
  { access }: Circumstances,
  { lane, replay, address }: JudgedLane,
): void {
  const registers = (addressTerms(step, access) ?? []).flatMap((term) => term.registers)
  for (const id of address && replay ? registers : []) {
    const [word, known] = [
      step.log.before(step.position, id, lane.id),
      replay!.before(replay!.history.focus).register(id),
    ]
    if (known && known.confidence !== 'suspected' && values.of(word) !== known.value) values.pin(word, known.value)
  }
}

function explainInquiry(inquiry: Inquiry): Found | null {
  const { kind, access, warp } = inquiry.scene
  if (kind === 'misaligned-address') return explainMisalignment(inquiry)
  const isInWindow =
    access.space === 'generic' &&
    inquiry.start === null &&
    inquiry.address !== null &&
    resolveGeneric(warp, inquiry.address).space !== 'global'
  return access.space === 'shared' || access.space === 'local' || isInWindow
    ? explainOnChipAccess(inquiry)
    : explainGlobalAccess(inquiry)
}

const lacksOf = ({ kind, value, name }: Cause): ('value' | 'element')[] =>
  (kind === 'index' && name === null) || kind === 'size'
    ? []
    : present([value === null && 'value', name?.includes('[?]') && 'element'] as const)

/** More for a cause that says more. */
const worthOf = ({ cause }: Found): number => (cause ? 4 + 2 * Number(cause.name !== null) - lacksOf(cause).length : 0)

export interface AccessCause extends Found {
  base: ValuePlace | null
}

/** Why a lane's address is bad, and the argument that it was made from. */
export function explainAccessCause(
  scene: Circumstances,
  program: Program,
  run: SecondRun,
  suspect: Suspect,
): AccessCause {
  let best: Found | null = null
  let base: ValuePlace | null = null
  let suspects: Subject[] = []
  for (const [recovery, step] of attempts(run, suspect, scene.access)) {
    const found = recovery.values.bounded(() => {
      if (recovery.stops.size > 0 && (!suspect.round || step === recovery.executions.at(-1)))
        pinAddress(recovery, step, scene, suspect.lane)
      const inquiry = new Inquiry(scene, new Origins(program, recovery, suspect.lane.lane.id), step)
      base ??= inquiry.array
      if (suspects.length === 0) suspects = inquiry.others.filter(isFromArgument).map((each) => inquiry.subject(each))
      const explained = explainInquiry(inquiry)
      return (
        explained &&
        resting(
          explained,
          weakest(suspect.confidence, recovery.confidence, inquiry.dependence.restsOnGuess ? 'suspected' : 'derived'),
        )
      )
    })
    if (found && (!best || worthOf(found) > worthOf(best))) best = found
    if (best?.cause && lacksOf(best.cause).length === 0 && (best.cause.name !== null || best.cause.kind !== 'index'))
      break
  }
  const limit = run.fromEntry()?.failure ?? null
  const wouldHelp = !scene.globalMemory.isCaptured
  if (!best?.cause) {
    const why = !hasExactAddress(suspect.lane)
      ? 'noAddress'
      : suspects.length > 0 && !limit
        ? 'noSuspect'
        : 'lostOrigin'
    if (best) return { ...best, base }
    return {
      cause: null,
      base,
      facts: [],
      gaps: why === 'noAddress' && suspects.length === 0 ? [] : [gap('cause', { why, suspects, limit, wouldHelp })],
    }
  }
  return { ...best, base, gaps: missingPartsOf(best.cause, limit, wouldHelp, false) }
}

export function missingPartsOf(cause: Cause, limit: RunLimit | null, wouldHelp: boolean, isAssert: boolean): Gap[] {
  const lacks = lacksOf(cause)
  return lacks.length > 0 ? [gap('causePart', { lacks, limit, wouldHelp, isAssert })] : []
}

export function resting(found: Found, confidence: Confidence): Found {
  const { cause, facts, gaps } = found
  return {
    cause: cause && { ...cause, confidence: weakest(confidence, cause.confidence) },
    facts: restingOn(confidence, facts),
    gaps,
  }
}
