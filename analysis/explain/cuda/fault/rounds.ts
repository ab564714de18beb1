import { MemoryMap } from '../../../../parsers/cuda-core/memory'
import type { MemoryUse } from '../../../isa/memory-uses'
import { wholeAddress } from '../../../machine/dump/addresses'
import type { LaneReplay } from '../../../machine/dump/last-pass'
import { accessAt, type Recovery } from '../../../machine/dump/recovery'
import type { Step } from '../../../machine/executor/step'
import { hasLane, lanesIn } from '../../../machine/executor/vector'
import type { Confidence } from '../../../model/claims'
import { judgeAddress, type Scene } from './judge'
import { FAR, findOutliers, pieceOf } from './outliers'

/** A warp stops within microseconds of its fault, so only its last rounds are looked at. */
const MOST_ROUNDS = 512

/** One execution of the faulting instruction. */
export interface Round {
  recovery: Recovery
  step: Step
  /**
   * How many times the instruction had run before this pass. Null if the replay skipped code in which it may also have
   * run.
   */
  number: number | null
  /**
   * Maps each lane that executed the instruction, or may have, to the memory address that it accessed. An unknown
   * address is null.
   */
  addresses: Map<number, bigint | null>
  /** How sure it is that this is the round that faulted. */
  confidence: Confidence
}

function addressesAt(step: Step, use: MemoryUse): Round['addresses'] {
  const access = accessAt(step, use)
  return new Map(lanesIn(step.lanesOf(access)).map((lane) => [lane, step.addressOf(access, lane)]))
}

/** Whether a lane surely carried a step out. Its guard may have become known after the run. */
export const surelyExecuted = (step: Step, lane: number): boolean =>
  hasLane(step.lanes & step.vectorOfGuard().nonZero(), lane)

const knownIn = ({ addresses }: Pick<Round, 'addresses'>): bigint[] =>
  [...addresses.values()].filter((each) => each !== null)

/**
 * Finds the round in which a loop's access went bad. That is the first whose address the dump shows to be bad. Failing
 * that, it is the only round, the first that stands out, or the first past the edge of a mapping.
 */
export function findBadRound(
  scene: Scene,
  recovery: Recovery,
  lanes: readonly LaneReplay[],
  base: bigint | null,
): Round | null {
  const { executions, isWhole, stops } = recovery
  const first = stops.size > 0 ? Math.max(0, executions.length - MOST_ROUNDS) : 0
  const rounds: Omit<Round, 'confidence'>[] = []
  // If the dump lacks part of the program's memory, an address outside the dumped part need not be bad.
  const judging = scene.lacksMemory
    ? { ...scene, globalMemory: new MemoryMap(scene.globalMemory.ranges, false, scene.globalMemory.withoutBytes) }
    : scene
  // A lane that is known not to have repeated the access after faulting must have faulted on its last execution. Its
  // earlier executions therefore succeeded.
  const hasSurvived = (step: Step, id: number): boolean =>
    stops.has(id) &&
    lanes.some(({ lane, replay, mayHaveRepeated }) => lane.id === id && replay && !mayHaveRepeated) &&
    step !== executions.findLast((each) => hasLane(each.lanes, id))
  for (const [nth, step] of executions.slice(first).entries()) {
    const round = {
      recovery,
      step,
      number: isWhole || stops.size === 0 ? first + nth : null,
      addresses: addressesAt(step, scene.access),
    }
    if (round.addresses.size > 0) rounds.push(round)
    const isBad = ([id, address]: [number, bigint | null]): boolean =>
      address !== null &&
      judgeAddress(judging, (lanes.find(({ lane }) => lane.id === id) ?? lanes[0]!).lane, wholeAddress(address))
        ?.isBad === true &&
      surelyExecuted(step, id) &&
      !hasSurvived(step, id)
    // If earlier iterations were left out and the first one examined is already bad, the fault may have come sooner, so
    // this iteration is only suspected.
    if ([...round.addresses].some(isBad))
      return { ...round, confidence: nth === 0 && first > 0 ? 'suspected' : recovery.confidence }
  }
  if (stops.size === 0 || rounds.length === 0) return null
  if (isWhole && first === 0 && rounds.length === 1) return { ...rounds[0]!, confidence: recovery.confidence }
  if (scene.kind !== 'illegal-address') return null

  const all = rounds.flatMap(knownIn)
  const isAllKnown = isWhole && rounds.every((round) => knownIn(round).length === round.addresses.size)
  if (isAllKnown && new Set(all.map(pieceOf)).size === 1 && first === 0)
    return { ...rounds[0]!, confidence: recovery.confidence }
  const outliers = findOutliers(all, base, FAR)
  const odd = rounds.find((round) => knownIn(round).some((address) => outliers.has(address)))
  if (odd) return { ...odd, confidence: 'suspected' }
  if (!isAllKnown) return null
  // Addresses that cross just one edge of a piece have run out of the memory that is mapped there.
  const start = pieceOf(all[0]!)
  const crossing = rounds.find((round) => knownIn(round).some((address) => pieceOf(address) !== start))
  return crossing && new Set(all.map(pieceOf)).size === 2 ? { ...crossing, confidence: 'suspected' } : null
}
