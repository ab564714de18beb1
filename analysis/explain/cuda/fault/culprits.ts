import { magnitude } from '../../../../parsers/sorted'
import { addressRegisters, type CodePoint } from '../../../isa/address-terms'
import { effectsOf } from '../../../isa/effects'
import { isPredicate } from '../../../isa/registers'
import { NULL_PAGE_END } from '../../../machine/address-space'
import { type Address, effectiveAddress, wholeAddress } from '../../../machine/dump/addresses'
import { allOf, isSurely, TRUE, truthOf } from '../../../machine/dump/lane-values'
import type { LaneReplay } from '../../../machine/dump/last-pass'
import { accessAt, addressAt } from '../../../machine/dump/recovery'
import type { Reruns } from '../../../machine/dump/reruns'
import { isSure } from '../../../machine/trace/trace'
import { type Confidence, weakest } from '../../../model/claims'
import type { BlameData } from '../../../model/facts/dumps'
import type { OneOf } from '../../../model/facts/one-of'
import type { LaneAccess } from '../../../model/faults'
import { defectOf } from '../cause/pointer-defect'
import { judgeAddress, type Scene } from './judge'
import { FAR, findOutliers, findOverrun, LARGEST_BUFFER, MAPPING_GRAIN, pieceOf } from './outliers'
import { findBadRound, type Round, surelyExecuted } from './rounds'

export interface JudgedLane extends LaneReplay {
  address: Address | null
  status: LaneAccess['status']
  /** Why the lane is a culprit and how sure that is, or null if it is none. */
  blame: { reason: OneOf<BlameData>; confidence: Confidence } | null
}

export interface Culprits {
  lanes: JudgedLane[]
  first: JudgedLane | null
  /** Set if the addresses are from running the warp again. */
  round: Round | null
  /** True if the warp ran on in a loop, and the addresses are only those of its last round. */
  isLastRound: boolean
}

/** A local array is indexed within a few kilobytes, so a smaller gap between local addresses means nothing. */
const LEAST_LOCAL_GAP = 1024n

export function hasExactAddress({ address }: JudgedLane): boolean {
  return address !== null && address.exact !== null
}

function blame(lane: JudgedLane, reason: OneOf<BlameData>, confidence: Confidence): void {
  lane.status = 'culprit'
  lane.blame = {
    reason,
    confidence: weakest(confidence, lane.address?.confidence ?? confidence, lane.executed?.confidence ?? 'suspected'),
  }
}

/** Marks a lane as fine or as faulting if the dump shows whether its address is valid, and otherwise as unknown. */
function judged(scene: Scene, given: LaneReplay, address: Address | null): JudgedLane {
  const judgement = address && judgeAddress(scene, given.lane, address)
  const lane: JudgedLane = { ...given, address, status: judgement?.isBad === false ? 'fine' : 'unknown', blame: null }
  if (judgement?.isBad) blame(lane, judgement.reason, 'derived')
  return lane
}

function judgeLastPass(scene: Scene, place: CodePoint, replayed: LaneReplay): JudgedLane {
  const { lane, replay } = replayed
  const idle: JudgedLane = { ...replayed, address: null, status: 'idle', blame: null }
  if (isSurely(replayed.executed, 0) || lane.id >= scene.access.lanes) return idle
  if (!replay || replayed.executed?.value === 0) return { ...idle, status: 'unknown' }

  // An address that only memory tells is first checked against the registers.
  const [step] = replay.recovery.executions
  const words = step!.action && addressAt(step!, accessAt(step!, scene.access), lane.id)
  if (words && !isSure(words) && scene.globalMemory.isCaptured) replay.recovery.dependence(words)
  const values = replay.before(replay.history.focus)
  // A predicate after the global address turns the read off: LDGSTS then writes zeros.
  const enabled =
    scene.access.space === 'global'
      ? truthOf(place.sass.instructions[place.index]!.operands[scene.access.operand + 1], values)
      : TRUE
  if (isSurely(enabled, 0)) return idle
  const executed = enabled?.value === 0 ? null : allOf([replayed.executed, enabled])
  return judged(scene, { ...replayed, executed }, effectiveAddress(place, scene.access, values))
}

/**
 * Says how sure it is that the culprit is among the lanes that were not cleared. A lane that exited between the fault
 * and the stop is no longer in the dump.
 */
function byElimination(lanes: readonly JudgedLane[], isWholeWarp: boolean): Confidence {
  const restsOnGuess = lanes.some(({ status, address }) => status !== 'idle' && address?.confidence === 'suspected')
  return isWholeWarp && !restsOnGuess ? 'derived' : 'suspected'
}

/** Some lane faulted. If the others are cleared, or all the rest share one address, that settles which. */
function blameByElimination(lanes: JudgedLane[], isWholeWarp: boolean): void {
  const open = lanes.filter(({ status }) => status === 'unknown')
  const shareAddress = open.every(
    (lane) => lane.executed?.value && hasExactAddress(lane) && lane.address?.exact === open[0]!.address?.exact,
  )
  if (open.length !== 1 && !shareAddress) return
  for (const lane of open) blame(lane, { kind: 'onlyOneLeft', data: null }, byElimination(lanes, isWholeWarp))
}

/**
 * A global load that fails leaves zeros, in the lanes that failed only. So a lane that got something else is sound, and so is
 * any other that points into the same piece of memory.
 */
function clearByResult({ kind, access }: Scene, { sass, index }: CodePoint, lanes: JudgedLane[]): boolean {
  const { writes } = effectsOf(sass, index)
  if (kind !== 'illegal-address' || access.direction !== 'read' || access.space !== 'global') return false
  const open = lanes.filter(({ status, executed }) => status === 'unknown' && isSurely(executed, 1))
  const gotData = open.filter(({ replay }) =>
    writes.some((id) => {
      const known = replay!.before(replay!.history.focus + 1).register(id)
      return known && known.value !== 0 && known.confidence !== 'suspected' && !isPredicate(id)
    }),
  )
  const pieceFor = ({ address }: JudgedLane): bigint | null =>
    address?.exact && address.confidence !== 'suspected' ? pieceOf(address.exact) : null
  const mapped = new Set(gotData.map(pieceFor))
  const cleared = open.filter(
    (lane) => gotData.includes(lane) || (pieceFor(lane) !== null && mapped.has(pieceFor(lane))),
  )
  // Some lane did fail, so results that would clear every lane must come from another pass.
  if (cleared.length === open.length) return false
  for (const lane of cleared) lane.status = 'fine'
  return cleared.length > 0
}

function blameOutliers({ access, kind }: Scene, lanes: JudgedLane[], base: bigint | null): void {
  // If all the lanes' addresses have lost their upper half, the lower half still shows a lane that is far from the
  // rest.
  const byLowHalf = base !== null && lanes.every(({ address }) => !address?.bounds)
  const placed = lanes.filter(({ address }) => (byLowHalf ? address && address.low !== null : address?.bounds))
  if (kind === 'misaligned-address' || placed.length === 0) return
  const addressOf = ({ address }: JudgedLane): bigint =>
    byLowHalf ? base + BigInt.asUintN(32, BigInt(address!.low!) - base) : address!.bounds![0]
  const addresses = placed.map(addressOf)
  const isExact = placed.every(({ address }) => address!.exact !== null)
  const isGlobal = access.space === 'global' || access.space === 'generic'
  const origin = isGlobal && isExact ? base : null

  const outliers = findOutliers(addresses, origin, isGlobal ? MAPPING_GRAIN : LEAST_LOCAL_GAP)
  const overrun = origin === null ? new Set() : findOverrun(addresses, origin)
  for (const lane of placed.filter((each) => each.status === 'unknown')) {
    const isBeyondAny = origin !== null && magnitude(addressOf(lane) - origin) >= LARGEST_BUFFER
    if (outliers.has(addressOf(lane)))
      blame(lane, { kind: 'outlier', data: null }, isBeyondAny ? 'derived' : 'suspected')
    else if (outliers.size === 0 && overrun.has(addressOf(lane)))
      blame(lane, { kind: 'pastBoundary', data: null }, 'suspected')
  }
}

/** Memory is mapped in 2 MiB pieces, so if all lanes point into one piece and any of them faulted, all did. */
function blameWholeWarp({ kind, access }: Scene, lanes: JudgedLane[], confidence: Confidence): void {
  const open = lanes.filter(({ status }) => status === 'unknown')
  const pieces = new Set(open.map(({ address }) => (address?.exact ? pieceOf(address.exact) : null)))
  if (kind !== 'illegal-address' || access.space === 'shared' || pieces.size !== 1 || pieces.has(null)) return
  for (const lane of open) blame(lane, { kind: 'wholeWarp', data: null }, confidence)
}

/**
 * A dump can lack memory that is valid, or hold memory that this GPU may not use, such as another GPU's. Then every lane
 * looks guilty, or every lane looks innocent, and a few that stand apart from the rest are the likelier culprits.
 */
function doubtDumpedMemory({ kind, access, globalMemory }: Scene, lanes: JudgedLane[], base: bigint | null): void {
  const accessing = lanes.filter(({ status }) => status !== 'idle')
  if (kind !== 'illegal-address' || accessing.length === 0 || accessing.some(({ address }) => !address?.bounds)) return
  const addressOf = ({ address }: JudgedLane): bigint => address!.bounds![0]
  const outliers = findOutliers(accessing.map(addressOf), base, MAPPING_GRAIN)
  const isAllBad = accessing.every((lane) => lane.status === 'culprit' && addressOf(lane) >= NULL_PAGE_END)
  if (isAllBad && outliers.size > 0 && !(base !== null && globalMemory.mappingAt(base)))
    for (const lane of accessing) Object.assign(lane, { status: 'unknown', blame: null })
  if (access.space === 'global' && accessing.every(({ status }) => status === 'fine'))
    for (const lane of accessing)
      if (outliers.has(addressOf(lane))) blame(lane, { kind: 'dumpedOutlier', data: null }, 'suspected')
}

/**
 * Judges a lane by the address that it used in the loop iteration that faulted, which need not be its last iteration.
 */
function judgeInRound(scene: Scene, given: LaneReplay, { recovery, step, addresses, confidence }: Round): JudgedLane {
  const { id } = given.lane
  const lane = { ...given, executed: surelyExecuted(step, id) ? TRUE : null }
  const exact = addresses.get(id)
  if (typeof exact !== 'bigint') return { ...judged(scene, lane, null), status: exact === null ? 'unknown' : 'idle' }
  const words = addressAt(step, accessAt(step, scene.access), id)
  const isBorneOut = isSure(words) || recovery.dependence(words).isSure
  return judged(scene, lane, wholeAddress(exact, isBorneOut ? confidence : 'suspected'))
}

/** In a loop's last round an address can be so far off that it is bad, whether or not an earlier one was. */
function isWild({ address, lane: { warp } }: JudgedLane, base: bigint | null): boolean {
  const exact = address?.exact ?? null
  if (exact === null) return false
  return base === null ? defectOf(exact, warp) !== null : magnitude(exact - base) >= FAR
}

/**
 * Finds the lanes whose addresses faulted. `isWholeWarp` is true if no lane can have exited since the fault, and `base`
 * is the pointer that the addresses were made from.
 */
export function findCulprits(
  scene: Scene,
  run: Reruns,
  replayed: LaneReplay[],
  isWholeWarp: boolean,
  base: bigint | null,
): Culprits {
  const place = run.focus
  let lanes = replayed.map((lane) => judgeLastPass(scene, place, lane))
  // A lane that has diverged may have overwritten its address registers since the access. So drop the blame from
  // inactive lanes if a lane that certainly executed the access could have faulted.
  if (lanes.some(({ status, executed }) => status !== 'idle' && status !== 'fine' && isSurely(executed, 1)))
    for (const each of lanes)
      if (each.blame && !each.executed && !each.lane.isActive)
        Object.assign(each, { status: 'unknown', blame: null, address: null })
  const registers = addressRegisters(place, scene.access)
  const ranOn = lanes.some(
    ({ status, mayHaveRepeated, replay }) =>
      status !== 'idle' && mayHaveRepeated && !registers.every((id) => replay?.isLoopInvariant(id)),
  )
  const hasCulprit = (): boolean => lanes.some(({ status }) => status === 'culprit')
  const isLost = !hasCulprit() && lanes.some((lane) => lane.status === 'unknown' && !hasExactAddress(lane))
  const known = (each: Round): number => [...each.addresses.values()].filter((address) => address !== null).length
  let found: Round | null = null
  for (const recovery of ranOn || isLost ? run.fromEntry() : []) {
    const next = findBadRound(scene, recovery, replayed, base)
    if (next && (!found || known(next) > known(found))) found = next
    if (found && known(found) === found.addresses.size) break
  }
  // If the round that faulted is the last one, the dump's registers may give more of its addresses than the run does.
  const isLast = found !== null && found.step === found.recovery.executions.at(-1) && found.recovery.stops.size > 0
  const round =
    found && (!isLast || known(found) >= lanes.filter(hasExactAddress).length) && known(found) > 0 ? found : null
  if (round) lanes = replayed.map((lane) => judgeInRound(scene, lane, round))
  const isUnsure = ranOn && !round && !isLast

  if (!isUnsure) doubtDumpedMemory(scene, lanes, base)
  const hasCleared = !hasCulprit() && !ranOn && clearByResult(scene, place, lanes)
  if (!hasCulprit() && !isUnsure) blameByElimination(lanes, isWholeWarp)
  if (!hasCulprit()) blameOutliers(scene, lanes, base)
  const telling = lanes.filter((lane) => !isUnsure || isWild(lane, base))
  if (!hasCulprit()) blameWholeWarp(scene, telling, byElimination(lanes, isWholeWarp))
  const left = lanes.filter(({ status }) => status === 'unknown')
  if (!hasCulprit() && hasCleared && left.length <= lanes.length / 2)
    for (const lane of left) blame(lane, { kind: 'loadedZeros', data: null }, 'suspected')
  if (isUnsure) for (const lane of lanes) if (lane.blame) lane.blame.confidence = 'suspected'

  const culprits = lanes.filter(({ status }) => status === 'culprit')
  const first =
    culprits.find(({ executed }) => executed?.value) ??
    culprits.find(({ lane }) => lane.isActive) ??
    culprits[0] ??
    null
  return { lanes, first, round, isLastRound: isUnsure && !(first && isWild(first, base)) }
}
