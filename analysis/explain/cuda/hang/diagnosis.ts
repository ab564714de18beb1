import type { Dim3 } from '../../../../parsers/cuda-core/row'
import { firstOfEach, groupBy } from '../../../../parsers/lazy'
import { isCountingAtomic, onlyArrives } from '../../../isa/barriers'
import { MBARRIER_ARCHITECTURE } from '../../../isa/mbarrier'
import { pointIn, volumeOf } from '../../../machine/launch'
import { type Confidence, type Evidence, weakest } from '../../../model/claims'
import { type Fact, fact, restingOn } from '../../../model/facts'
import type { Role } from '../../../model/facts/hangs'
import type { OpenedDump } from '../../../workspace/opened-dump'
import { type BlockWaits, pollingFor } from './block-waits'
import { aboutParty, type Party } from './parties'
import type { Polling } from './polls'
import type { Waiter } from './waiter'

const MOST_TOLD = 3
const MOST_MISSING = 1024

const about = ({ party }: Waiter): Evidence => aboutParty(party)
const roleOf = ({ party }: Waiter): Role => party.role
/**
 * Picks one waiter for each role, up to `MOST_TOLD`. Threads share a role if they do the same thing, such as spinning
 * in one loop.
 */
const oneOfEachRole = (waiters: readonly Waiter[]): Waiter[] => firstOfEach(waiters, roleOf).slice(0, MOST_TOLD)
const waitersAt = ({ waiters }: BlockWaits, id: number): Waiter[] => waiters.filter(({ barrier }) => barrier?.id === id)

/**
 * A party's wait for other lanes was judged by one of its warps. This says whether the waiter's own warp has lanes
 * elsewhere too.
 */
const isAsSampled = ({ party, lanes }: Waiter): boolean =>
  party.scope !== 'warp' || lanes.length < lanes[0]!.warp.lanes().length

/** Says how sure it is that no thread of a block can be released by another of that block. Null if one may be. */
export function stuckness(waits: BlockWaits): Confidence | null {
  const each = waits.waiters.map((waiter): Confidence | null => {
    const { party, barrier } = waiter
    const polling = party.state === 'spinning' ? pollingFor(waits, waiter) : null
    if (party.state === 'blocked') {
      const isWarpSpinning = waits.waiters.some(
        (other) => other.party.state === 'spinning' && other.lanes[0]!.warp.id === waiter.lanes[0]!.warp.id,
      )
      if (!party.isBinding && isWarpSpinning) return null
      const counted = waits.barriers.find(({ id }) => id === barrier?.id)
      if (counted) return counted.arrived < counted.expected ? 'derived' : null
      return party.scope === 'block' || !isAsSampled(waiter) ? 'suspected' : 'derived'
    }
    if (!polling?.isShared || polling.isOver) return null
    // If the dump lacks shared memory, the value that the threads wait for may just have come.
    if (!waits.block.sharedMemory() && !waits.isAtStart()) return null
    return party.loop!.hasCounter ? 'suspected' : 'derived'
  })
  return each.includes(null) ? null : weakest(...(each as Confidence[]))
}

/** Finds barriers that wait for more threads than can ever come. */
function shortBarriers(waits: BlockWaits): Fact[] {
  return waits.barriers.flatMap((barrier) => {
    const here = waitersAt(waits, barrier.id)
    const { party } = here[0]!
    if (here[0]!.barrier!.count === null) return []
    const hasArrivers = party.point!.sass.instructions.some(onlyArrives)
    const elsewhere = oneOfEachRole(waits.waiters.filter((each) => !here.includes(each))).map(roleOf)
    const data = { ...barrier, role: party.role, threads: waits.threads, hasArrivers, elsewhere }
    return fact('shortBarrier', hasArrivers ? 'suspected' : 'derived', data, aboutParty(party))
  })
}

/**
 * Whether the mbarrier that these threads wait on has seen an arrival in its current phase, or has a pending
 * transaction count.
 */
export function hasPhaseBegun({ polling }: Waiter): boolean {
  const { pendingArrivals, expectedArrivals, pendingBytes } = polling!.mbarrier!
  return pendingArrivals !== expectedArrivals || Boolean(pendingBytes)
}

/** The mbarriers whose phase has begun and cannot end. If none has begun, each side waits for the other's first arrival. */
function mbarrierFaults({ waiters, block, isAtStart }: BlockWaits): Fact[] {
  const polling = waiters.filter((each) => each.polling?.mbarrier)
  const waiting = firstOfEach(polling, (each) => each.polling!.mbarrier!.address)
  const sureness = block.sm.device.arch === MBARRIER_ARCHITECTURE ? 'derived' : 'suspected'
  const unfinished = waiting
    .filter(hasPhaseBegun)
    .map((each) => fact('unfinishedPhase', sureness, { ...each.polling!.mbarrier!, role: roleOf(each) }, about(each)))
  if (unfinished.length > 0 || waiting.length === 0) return unfinished.slice(0, MOST_TOLD)
  const sides = oneOfEachRole(waiting)
  const data = { roles: sides.map(roleOf), isFirstRound: isAtStart() }
  return [fact('mutualWait', data.isFirstRound ? 'derived' : 'suspected', data, ...sides.map(about))]
}

/**
 * Finds barriers at which a block's threads wait from two different instructions. Warp-specialised kernels do that on
 * purpose, so it is only a suspected fault.
 */
export function splitBarriers(waits: BlockWaits): Fact[] {
  return waits.barriers.flatMap(({ id }) => {
    const places = firstOfEach(waitersAt(waits, id), ({ party }) => party.on).slice(0, MOST_TOLD)
    const data = { id, roles: places.map(roleOf) }
    return places.length > 1 ? fact('splitBarrier', 'suspected', data, ...places.map(about)) : []
  })
}

export const faultsOf = (waits: BlockWaits): Fact[] => [...shortBarriers(waits), ...mbarrierFaults(waits)]

/** What is wrong with a block that is stuck, and the cycle that it is stuck in. */
export function deadlockFacts(waits: BlockWaits, confidence: Confidence, blocks: number): Fact[] {
  const links = groupBy(waits.waiters, roleOf)
    .slice(0, MOST_TOLD + 1)
    .map((here) => ({ role: roleOf(here[0]!), threads: here.flatMap(({ lanes }) => lanes).length }))
  const data = { block: waits.block.index, blocks, links }
  const deadlock = fact('deadlock', confidence, data, ...oneOfEachRole(waits.waiters).map(about))
  return [...restingOn(confidence, faultsOf(waits)), deadlock]
}

/**
 * Finds the blocks that are not waiting, in a launch where all blocks are to add to one counter and then wait for it.
 */
export function missingBlocks(
  dump: OpenedDump,
  party: Party,
  polling: Polling,
  parties: readonly Party[],
): { missing: Dim3[]; areGone: boolean } | null {
  const { grid, point, sample } = party
  const cooperative = dump.gridBeyondRecord(sample.warp)
  const size = cooperative ?? grid?.gridSize
  if (!size || !point || polling.isShared || !point.sass.instructions.some(isCountingAtomic)) return null
  const keysOf = (some: readonly Party[]): Set<string> =>
    new Set(some.flatMap(({ blocks }) => [...blocks.values()].map((lane) => lane.warp.block.index.join())))
  const own = parties.filter((each) => each.grid === grid)
  const pollsThere = (each: Party): boolean =>
    each.state === 'spinning' && each.point?.sass === point.sass && each.loop!.polls.includes(polling.index)
  const waiting = keysOf(own.filter(pollsThere))
  const lacking = volumeOf(size) - waiting.size
  const { seen, awaited, argument } = polling.poll!
  // A counter of the program's own must lack just as many as there are blocks missing.
  const isOfGrid =
    (cooperative !== null && argument === null) ||
    (seen !== null && awaited !== null && Number(awaited) - Number(seen) === lacking)
  if (!isOfGrid || lacking <= 0) return null
  const missing: Dim3[] = []
  for (let nth = 0; nth < volumeOf(size) && missing.length < MOST_MISSING; nth++)
    if (!waiting.has(pointIn(size, nth).join())) missing.push(pointIn(size, nth))
  const present = keysOf(own)
  return { missing, areGone: missing.every((index) => !present.has(index.join())) }
}
