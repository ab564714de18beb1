import type { Dim3 } from '../../../../parsers/cuda-core/row'
import { groupBy } from '../../../../parsers/lazy'
import { isCountingAtomic, onlyArrives } from '../../../isa/barriers'
import { MBARRIER_ARCHITECTURE } from '../../../isa/mbarrier'
import { type Confidence, type Evidence, weakest } from '../../../model/claims'
import { type Fact, fact, restingOn } from '../../../model/facts'
import type { OpenedDump } from '../../../workspace/opened-dump'
import { type BlockWaits, pollingFor } from './block-waits'
import type { Party } from './parties'
import type { Polling } from './polls'
import type { Waiter } from './waiter'

const MOST_TOLD = 3
const MOST_MISSING = 1024

const about = ({ party }: Waiter): Evidence => ({ kind: 'wait', index: party.index })
const threadsIn = (waiters: readonly Waiter[]): number => waiters.reduce((sum, { lanes }) => sum + lanes.length, 0)
const firstOfEach = (waiters: readonly Waiter[], keyOf: (waiter: Waiter) => unknown): Waiter[] =>
  groupBy(waiters, keyOf).map(([first]) => first!)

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
      return counted
        ? counted.arrived < counted.expected
          ? 'derived'
          : null
        : party.scope === 'block' || !isAsSampled(waiter)
          ? 'suspected'
          : 'derived'
    }
    if (!polling?.isShared || polling.isOver) return null
    // If the dump lacks shared memory, the value that the threads wait for may just have come.
    return waits.block.sharedMemory() || waits.isAtStart() ? 'derived' : null
  })
  return each.includes(null) ? null : weakest(...(each as Confidence[]))
}

/** Finds barriers that wait for more threads than can ever come. */
function shortBarriers({ waiters, barriers, threads }: BlockWaits): Fact[] {
  return barriers.flatMap((barrier) => {
    const here = waiters.filter((each) => each.barrier?.id === barrier.id)
    const { party } = here[0]!
    if (here[0]!.barrier!.count === null) return []
    const hasArrivers = party.point!.sass.instructions.some(onlyArrives)
    const elsewhere = waiters.filter((each) => !here.includes(each))
    const data = {
      ...barrier,
      role: party.role,
      threads,
      hasArrivers,
      elsewhere: firstOfEach(elsewhere, (each) => each.party.role)
        .slice(0, MOST_TOLD)
        .map((each) => each.party.role),
    }
    return fact('shortBarrier', hasArrivers ? 'suspected' : 'derived', data, about(here[0]!))
  })
}

/** The mbarriers whose phase has begun and cannot end. If none has begun, each side waits for the other's first arrival. */
function mbarrierFaults({ waiters, block, isAtStart }: BlockWaits): Fact[] {
  const waiting = firstOfEach(
    waiters.filter(({ polling }) => polling?.mbarrier),
    ({ polling }) => polling!.mbarrier!.address,
  )
  const told = waiting.map((waiter) => ({
    ...waiter.polling!.mbarrier!,
    role: waiter.party.role,
    evidence: about(waiter),
  }))
  const begun = told.filter(
    ({ pendingArrivals, expectedArrivals, pendingBytes }) => pendingArrivals !== expectedArrivals || pendingBytes,
  )
  const sureness = block.sm.device.arch === MBARRIER_ARCHITECTURE ? 'derived' : 'suspected'
  if (begun.length > 0)
    return begun.slice(0, MOST_TOLD).map(({ evidence, ...data }) => fact('unfinishedPhase', sureness, data, evidence))
  const roles = groupBy(told, ({ role }) => role).map(([first]) => first!)
  const data = { roles: roles.slice(0, MOST_TOLD).map(({ role }) => role), isFirstRound: isAtStart() }
  return told.length > 0
    ? [
        fact(
          'mutualWait',
          data.isFirstRound ? 'derived' : 'suspected',
          data,
          ...roles.slice(0, MOST_TOLD).map(({ evidence }) => evidence),
        ),
      ]
    : []
}

/**
 * Finds a barrier that one block waits at in two places. Warp specialisation does that on purpose, so it is only
 * suspected.
 */
export function splitBarriers({ waiters }: BlockWaits): Fact[] {
  return groupBy(
    waiters.filter(({ barrier }) => barrier),
    ({ barrier }) => barrier!.id,
  ).flatMap((here) => {
    const places = firstOfEach(here, ({ party }) => party.on).slice(0, MOST_TOLD)
    return places.length > 1
      ? fact(
          'splitBarrier',
          'suspected',
          { id: here[0]!.barrier!.id, roles: places.map(({ party }) => party.role) },
          ...places.map(about),
        )
      : []
  })
}

export const faultsOf = (waits: BlockWaits): Fact[] => [...shortBarriers(waits), ...mbarrierFaults(waits)]

/** What is wrong with a block that is stuck, and the cycle that it is stuck in. */
export function deadlockFacts(waits: BlockWaits, confidence: Confidence, blocks: number): Fact[] {
  const links = groupBy(waits.waiters, ({ party }) => party.role)
    .slice(0, MOST_TOLD + 1)
    .map((here) => ({ role: here[0]!.party.role, threads: threadsIn(here) }))
  const deadlock = fact(
    'deadlock',
    confidence,
    { block: waits.block.index, blocks, links },
    ...firstOfEach(waits.waiters, ({ party }) => party.role)
      .slice(0, MOST_TOLD)
      .map(about),
  )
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
  const waiting = keysOf(
    own.filter(
      (each) =>
        each.state === 'spinning' && each.point?.sass === point.sass && each.loop?.polls.includes(polling.index),
    ),
  )
  const [width, height, depth] = size
  const lacking = width * height * depth - waiting.size
  const { seen, awaited, argument } = polling.poll!
  // A counter of the program's own must lack just as many as there are blocks missing.
  const isOfGrid =
    (cooperative !== null && argument === null) ||
    (seen !== null && awaited !== null && Number(awaited) - Number(seen) === lacking)
  if (!isOfGrid || lacking <= 0) return null
  const missing: Dim3[] = []
  for (let nth = 0; nth < width * height * depth && missing.length < MOST_MISSING; nth++) {
    const index: Dim3 = [nth % width, Math.floor(nth / width) % height, Math.floor(nth / width / height)]
    if (!waiting.has(index.join())) missing.push(index)
  }
  const present = keysOf(own)
  return { missing, areGone: missing.every((index) => !present.has(index.join())) }
}
