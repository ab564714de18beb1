import { effectsOf } from '../../../isa/effects'
import { isPredicateOperand } from '../../../isa/registers'
import { type Address, addressTerms, effectiveAddress } from '../../../machine/addresses'
import type { CodePoint } from '../../../machine/history'
import { firstBadRound } from '../../../machine/rerun'
import { allOf, isSurely, TRUE, truthOf } from '../../../machine/values'
import type { LaneReplay } from '../../../machine/warp-replay'
import { type Confidence, weakest } from '../../../model/claims'
import type { OneOf } from '../../../model/facts'
import type { BlameData } from '../../../model/facts/dumps'
import type { LaneAccess } from '../../../model/faults'
import { NULL_PAGE_END } from '../../address-meaning'
import { judgeAddress, type Scene } from './judge'
import { findOutliers, findOverrun, MAPPING_GRAIN } from './outliers'

export interface JudgedLane extends LaneReplay {
  address: Address | null
  status: LaneAccess['status']
  /** For a culprit: why, and how sure that is. */
  blame: { reason: OneOf<BlameData>; confidence: Confidence } | null
}

export interface Culprits {
  lanes: JudgedLane[]
  first: JudgedLane | null
  /** Set if the lanes were run again: how many times they had passed the instruction before the first bad address. */
  round: number | null
  /** True if the warp ran on in a loop, and the addresses are only those of its last round. */
  isLastRound: boolean
}

/** A local array is indexed within a few kilobytes. */
const LEAST_LOCAL_GAP = 1024n

export function hasExactAddress({ address }: JudgedLane): boolean {
  return address !== null && address.exact !== null
}

function blame(lane: JudgedLane, reason: OneOf<BlameData>, confidence: Confidence): void {
  lane.status = 'culprit'
  lane.blame = {
    reason,
    confidence: weakest(confidence, lane.address?.confidence ?? confidence, lane.executed?.confidence ?? confidence),
  }
}

function judgeLane(scene: Scene, place: CodePoint, replayed: LaneReplay): JudgedLane {
  const { lane, replay } = replayed
  const idle: JudgedLane = { ...replayed, address: null, status: 'idle', blame: null }
  if (isSurely(replayed.executed, 0) || lane.id >= scene.access.lanes) return idle
  if (!replay || replayed.executed?.value === 0) return { ...idle, status: 'unknown' }

  const values = replay.before(replay.history.focus)
  // A predicate after the global address turns the read off: LDGSTS then writes zeros.
  const enabled =
    scene.access.space === 'global'
      ? truthOf(place.sass.instructions[place.index]!.operands[scene.access.operand + 1], values)
      : TRUE
  if (isSurely(enabled, 0)) return idle
  const executed = enabled?.value === 0 ? null : allOf([replayed.executed, enabled])
  const address = effectiveAddress(place, scene.access, values)
  const judgement = address && judgeAddress(scene, lane, address)
  const judged: JudgedLane = { ...idle, executed, address, status: judgement?.isBad === false ? 'fine' : 'unknown' }
  if (judgement?.isBad) blame(judged, judgement.reason, executed ? 'derived' : 'suspected')
  return judged
}

/** Some lane faulted. If the others are cleared, or all the rest share one address, that settles which. */
function blameByElimination(lanes: JudgedLane[], isWholeWarp: boolean): void {
  const open = lanes.filter(({ status }) => status === 'unknown')
  const shareAddress = open.every(
    (lane) => lane.executed?.value && hasExactAddress(lane) && lane.address?.exact === open[0]!.address?.exact,
  )
  if (open.length !== 1 && !shareAddress) return
  const restsOnGuess = lanes.some(({ status, address }) => status === 'fine' && address?.confidence === 'suspected')
  // A lane that exited between the fault and the stop is no longer in the dump.
  for (const lane of open)
    blame(lane, { kind: 'onlyOneLeft', data: null }, isWholeWarp && !restsOnGuess ? 'derived' : 'suspected')
}

/** A global load that fails leaves zeros, in the lanes that failed only. Null unless that tells some lanes from others. */
function lanesWithZeroResult(
  { kind, access }: Scene,
  { sass, index }: CodePoint,
  lanes: JudgedLane[],
): JudgedLane[] | null {
  const { writes } = effectsOf(sass, index)
  if (kind !== 'illegal-address' || access.direction !== 'read' || writes.length === 0) return null
  const open = lanes.filter(({ status, executed }) => status === 'unknown' && executed?.value)
  const results = open.map(({ replay }) =>
    writes.flatMap((id) => replay!.before(replay!.history.focus + 1).register(id)?.value ?? []),
  )
  if (results.some((words) => words.length === 0)) return null
  const zero = open.filter((_, at) => results[at]!.every((word) => word === 0))
  return zero.length > 0 && zero.length < open.length ? zero : null
}

/** `suspects`, if given, are the only lanes that can be to blame. */
function blameOutliers(
  { access, kind }: Scene,
  lanes: JudgedLane[],
  base: bigint | null,
  suspects: JudgedLane[] | null,
): void {
  const placed = lanes.filter(({ address }) => address?.bounds)
  if (kind === 'misaligned-address' || placed.length === 0) return
  const addressOf = ({ address }: JudgedLane): bigint => address!.bounds![0]
  const addresses = placed.map(addressOf)
  const isExact = placed.every(({ address }) => address!.exact !== null)
  const isGlobal = access.space === 'global' || access.space === 'generic'
  const origin = isGlobal && isExact ? base : null

  const outliers = findOutliers(addresses, origin, isGlobal ? MAPPING_GRAIN : LEAST_LOCAL_GAP)
  const overrun = origin === null ? new Set() : findOverrun(addresses, origin)
  for (const lane of placed.filter((each) => each.status === 'unknown' && (suspects?.includes(each) ?? true))) {
    if (outliers.has(addressOf(lane))) blame(lane, { kind: 'outlier', data: null }, 'suspected')
    else if (outliers.size === 0 && overrun.has(addressOf(lane)))
      blame(lane, { kind: 'pastBoundary', data: null }, 'suspected')
  }
}

/** Memory is mapped in 2 MiB pieces, so if all lanes point into one piece and any of them faulted, all did. */
function blameWholeWarp({ kind, access }: Scene, lanes: JudgedLane[]): void {
  const open = lanes.filter(({ status }) => status === 'unknown')
  const pieces = new Set(open.map(({ address }) => (address?.exact ? address.exact / MAPPING_GRAIN : null)))
  if (kind !== 'illegal-address' || access.space === 'shared' || pieces.size !== 1 || pieces.has(null)) return
  for (const lane of open) blame(lane, { kind: 'wholeWarp', data: null }, 'suspected')
}

/**
 * A dump may lack some valid memory, such as another GPU's. If that is where the whole warp points, every lane looks guilty,
 * and a few that stand apart are the likelier culprits.
 */
function doubtUncapturedMemory({ kind, globalMemory }: Scene, lanes: JudgedLane[], base: bigint | null): void {
  const accessing = lanes.filter(({ status }) => status !== 'idle')
  const isAllBad = accessing.every(
    ({ status, address }) => status === 'culprit' && address?.bounds && address.bounds[0] >= NULL_PAGE_END,
  )
  if (
    kind !== 'illegal-address' ||
    !isAllBad ||
    accessing.length === 0 ||
    (base !== null && globalMemory.rangeAt(base))
  )
    return
  if (
    findOutliers(
      accessing.map(({ address }) => address!.bounds![0]),
      base,
      MAPPING_GRAIN,
    ).size === 0
  )
    return
  for (const lane of accessing) Object.assign(lane, { status: 'unknown', blame: null })
}

/** Runs each lane again, and blames those whose address goes bad in the earliest round. */
function blameEarliestRound(scene: Scene, lanes: JudgedLane[]): number | null {
  let earliest = Infinity
  const rounds = lanes.map(({ lane, replay }) => {
    const isBad = (address: Address): boolean | null => judgeAddress(scene, lane, address)?.isBad ?? null
    const found =
      replay && lane.id < scene.access.lanes
        ? firstBadRound(replay, { access: scene.access, isBad, lastRound: earliest })
        : null
    earliest = found?.round ?? earliest
    return found
  })
  if (earliest === Infinity) return null
  lanes.forEach((lane, at) => {
    const found = rounds[at]?.round === earliest ? rounds[at] : null
    Object.assign(lane, {
      address: found?.address ?? null,
      status: lane.status === 'idle' ? 'idle' : 'unknown',
      blame: null,
    })
    const judgement = found && judgeAddress(scene, lane.lane, found.address)
    if (!judgement?.isBad) return
    lane.executed = TRUE
    blame(lane, judgement.reason, 'derived')
  })
  return earliest
}

/** `isWholeWarp`: no lane can have exited since the fault. `base`: the pointer that the addresses were made from. */
export function findCulprits(
  scene: Scene,
  place: CodePoint,
  replayed: LaneReplay[],
  isWholeWarp: boolean,
  base: bigint | null,
): Culprits {
  const lanes = replayed.map((lane) => judgeLane(scene, place, lane))
  const registers = (addressTerms(place, scene.access) ?? []).flatMap((term) => term.registers)
  const ranOn = lanes.some(
    ({ status, mayHaveRepeated, replay }) =>
      status !== 'idle' && mayHaveRepeated && !registers.every((id) => replay?.isLoopInvariant(id)),
  )
  const hasCulprit = (): boolean => lanes.some(({ status }) => status === 'culprit')
  const isLost = !hasCulprit() && lanes.some((lane) => lane.status === 'unknown' && !hasExactAddress(lane))
  // A predicate that turns the read off is not followed in a second run.
  const canRerun = !isPredicateOperand(place.sass.instructions[place.index]!.operands.at(-1))
  const round = canRerun && (ranOn || isLost) ? blameEarliestRound(scene, lanes) : null
  const isLastRound = ranOn && round === null

  if (!ranOn) doubtUncapturedMemory(scene, lanes, base)
  if (!hasCulprit() && !isLastRound) blameByElimination(lanes, isWholeWarp)
  const emptyHanded = hasCulprit() || ranOn ? null : lanesWithZeroResult(scene, place, lanes)
  if (!hasCulprit()) blameOutliers(scene, lanes, base, emptyHanded)
  if (!hasCulprit() && !isLastRound) blameWholeWarp(scene, lanes)
  if (!hasCulprit() && emptyHanded && emptyHanded.length <= lanes.length / 2)
    for (const lane of emptyHanded) blame(lane, { kind: 'loadedZeros', data: null }, 'suspected')
  if (isLastRound) for (const lane of lanes) if (lane.blame) lane.blame.confidence = 'suspected'

  const culprits = lanes.filter(({ status }) => status === 'culprit')
  const first = culprits.find(({ executed }) => executed?.value) ?? culprits[0] ?? null
  return { lanes, first, round, isLastRound }
}
