import { hex } from '../../../../parsers/bytes/hex'
import type { Grid } from '../../../../parsers/cuda-core/launches'
import type { Lane } from '../../../../parsers/cuda-core/threads'
import { firstOfEach, present } from '../../../../parsers/lazy'
import { MBARRIER_ARCHITECTURE } from '../../../isa/mbarrier'
import type { Confidence } from '../../../model/claims'
import { type Fact, fact, type Gap, gap } from '../../../model/facts'
import type { OpenedDump } from '../../../workspace/opened-dump'
import { comesFirst } from '../fault/sites'
import { type BlockWaits, blockWaits, pollingFor } from './block-waits'
import { deadlockFacts, faultsOf, missingBlocks, splitBarriers, stuckness } from './diagnosis'
import { heldLock, lockFact } from './lock-holder'
import { mbarrierHistory } from './mbarrier-history'
import { aboutParty, activities, isWaiting, type Party } from './parties'
import { polledValue, type Polling } from './polls'
import { groupKey } from './thread-groups'

/** At most this many blocks are looked into, since the rest mostly repeat them. */
const MOST_BLOCKS = 12
const MOST_POLLS = 3

export interface Diagnosis {
  facts: Fact[]
  gaps: Gap[]
  /** How sure it is that nothing can end the wait. Null if something may. */
  deadlock: Confidence | null
}

/** Fills in each wait's barrier, mbarrier and poll, from the first block that has such threads. */
function fillWaits(parties: readonly Party[], blocks: ReadonlyMap<number, BlockWaits>): Map<Party, Polling> {
  const pollings = new Map<Party, Polling>()
  for (const party of parties) {
    const waits = [...blocks].find(([number]) => party.blocks.has(number))?.[1]
    const waiter = waits?.waiters.find((each) => each.party === party)
    const polling = waiter && party.state === 'spinning' ? pollingFor(waits!, waiter) : null
    party.wait.barrier = waits?.barriers.find(({ id }) => id === waiter?.barrier?.id) ?? null
    if (!polling) continue
    const { text, offset } = party.point!.sass.instructions[polling.index]!
    const { poll, mbarrier } = polling
    Object.assign(party.wait, { poll, mbarrier, waitingOn: text, waitingOnOffset: hex(offset) })
    pollings.set(party, polling)
  }
  // A thread that has overwritten the value that it read takes that value from other threads that poll the same
  // address.
  const polls = [...pollings.values()].flatMap(({ poll }) => poll ?? [])
  const read = polls.filter(({ seen }) => seen !== null)
  for (const poll of polls.filter(({ seen }) => seen === null))
    Object.assign(
      poll,
      read.find(({ address }) => address === poll.address),
    )
  return pollings
}

/**
 * Works out the waits inside the lowest-numbered block of each group of waiting threads. If every block waits for the
 * one before it, that block is where the chain of waits ends.
 */
function firstBlocks(dump: OpenedDump, parties: readonly Party[]): Map<number, BlockWaits> {
  const byPlace = new Map(parties.map((party) => [groupKey(party.sample), party]))
  const partyOf = (lane: Lane): Party => byPlace.get(groupKey(lane))!
  const firsts = parties
    .filter(isWaiting)
    .map((party) => [...party.blocks].reduce((a, b) => (comesFirst(b[1], a[1]) ? b : a)))
    .sort((a, b) => (comesFirst(a[1], b[1]) ? -1 : 1))
  const chosen = [...new Map(firsts)].slice(0, MOST_BLOCKS)
  return new Map(chosen.map(([number, { warp }]) => [number, blockWaits(dump, warp.block, partyOf)]))
}

/**
 * Counts the blocks that are stuck in the same way as the given one, meaning that all their threads are at places where
 * the given block also has threads waiting.
 */
function blocksLike({ waiters }: BlockWaits, parties: readonly Party[]): number {
  const unlike = parties.filter(({ role }) => !waiters.some(({ party }) => party.role === role))
  return [...waiters[0]!.party.blocks.keys()].filter((number) => !unlike.some(({ blocks }) => blocks.has(number)))
    .length
}

/** Says what a group of spinning threads waits for: blocks that have not arrived, or else a value in memory. */
function awaitedFact(
  dump: OpenedDump,
  party: Party,
  parties: readonly Party[],
  pollings: Map<Party, Polling>,
  blocks: readonly BlockWaits[],
): Fact {
  const [{ role, grid }, polling] = [party, pollings.get(party)!]
  const evidence = [
    aboutParty(party),
    { kind: 'lane', warpId: dump.warpId(polling.lane.warp), lane: polling.lane.id } as const,
  ]
  const lacking = missingBlocks(dump, party, polling, parties)
  const isAlone = parties.every((each) => isWaiting(each) && !pollings.get(each)?.isOver)
  const other = blocks
    .flatMap(({ waiters }) => waiters.flatMap((each) => each.polling ?? []))
    .find(({ isLock, isOver, poll }) => isLock && !isOver && poll && poll.address !== polling.poll!.address)
  const lock = polling.isLock ? { other: other ? polledValue(other) : null } : null
  if (!lacking) return fact('awaitedValue', 'derived', { ...polledValue(polling)!, role, isAlone, lock }, ...evidence)
  for (const [{ wait }, { poll }] of pollings)
    if (poll?.address === polling.poll!.address) wait.missingBlocks = lacking.missing
  const resident = new Set(parties.flatMap((each) => (each.grid === grid ? [...each.blocks.keys()] : []))).size
  return fact('lacksBlocks', 'derived', { ...lacking, role, resident }, ...evidence)
}

/**
 * Follows who waits for whom to the root: a value that is not in memory, blocks that have not arrived, or a cycle
 * within a block.
 */
export function whoWaits(dump: OpenedDump, parties: readonly Party[]): Diagnosis {
  const byNumber = firstBlocks(dump, parties)
  const [blocks, pollings] = [[...byNumber.values()], fillWaits(parties, byNumber)]
  const gridOf = ({ waiters }: BlockWaits): Grid | null => waiters[0]!.party.grid
  // A healthy kernel has warps at barriers all the time, so barriers are no evidence while any of its threads work.
  const isAtWork = (grid: Grid | null): boolean =>
    parties.some((each) => each.grid === grid && (!isWaiting(each) || pollings.get(each)?.isOver))
  const idle = blocks.filter((waits) => !isAtWork(gridOf(waits)))
  const stuck = idle.filter((waits) => {
    const grid = gridOf(waits)
    const isPassing = parties.every((each) => each.grid !== grid || each.scope === 'cluster')
    const isClustered = (grid?.clusterSize ?? []).some((size) => size > 1)
    return !isPassing && (isClustered ? idle.filter((other) => gridOf(other) === grid) : [waits]).every(stuckness)
  })
  const first = stuck.find((waits) => faultsOf(waits).length > 0) ?? stuck[0]
  const [lock] = first ? [] : blocks.flatMap((waits) => heldLock(dump, waits) ?? [])
  // While other threads are still running, one of them may yet release the lock, so the deadlock is only suspected.
  const deadlock = first ? stuckness(first) : lock ? (parties.every(isWaiting) ? 'derived' : 'suspected') : null

  const open = [...pollings].filter(
    ([{ grid, role }, { poll, isOver, isShared }]) =>
      poll && role !== lock?.spinner.party.role && !isOver && !(isShared && isAtWork(grid)),
  )
  open.sort(([, a], [, b]) => (comesFirst(a.lane, b.lane) ? -1 : 1))
  const polled = firstOfEach(open, ([{ role }]) => role).slice(0, MOST_POLLS)
  const mbarriers = [...pollings.values()].filter(({ mbarrier }) => mbarrier)
  const arch = mbarriers[0]?.lane.warp.device.arch
  return {
    facts: [
      ...(first
        ? [...deadlockFacts(first, deadlock!, blocksLike(first, parties)), ...mbarrierHistory(dump, first)]
        : []),
      ...(lock ? [lockFact(lock, deadlock!)] : []),
      ...polled.map(([party]) => awaitedFact(dump, party, parties, pollings, blocks)),
      ...(first ? splitBarriers(first) : idle.flatMap(splitBarriers).slice(0, 1)),
      ...activities(parties),
    ],
    gaps: present([
      !first && mbarriers.some(({ mbarrier }) => mbarrier!.phase === null) && gap('mbarrierState', null),
      arch !== undefined && arch !== MBARRIER_ARCHITECTURE && gap('mbarrierLayout', { arch }),
    ]),
    deadlock,
  }
}
