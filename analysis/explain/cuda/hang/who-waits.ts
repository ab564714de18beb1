import { hex } from '../../../../parsers/bytes/hex'
import type { Grid } from '../../../../parsers/cuda-core/launches'
import { groupBy, present } from '../../../../parsers/lazy'
import { MBARRIER_ARCHITECTURE } from '../../../isa/mbarrier'
import type { Confidence } from '../../../model/claims'
import { type Fact, fact, type Gap, gap } from '../../../model/facts'
import type { OpenedDump } from '../../../workspace/opened-dump'
import { comesFirst } from '../fault/sites'
import { type BlockWaits, blockWaits, pollingFor } from './block-waits'
import { deadlockFacts, faultsOf, missingBlocks, splitBarriers, stuckness } from './diagnosis'
import { heldLock } from './lock-holder'
import { mbarrierHistory } from './mbarrier-history'
import { activities, type Party } from './parties'
import type { Polling } from './polls'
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
    Object.assign(party.wait, {
      poll: polling.poll,
      mbarrier: polling.mbarrier,
      waitingOn: text,
      waitingOnOffset: hex(offset),
    })
    pollings.set(party, polling)
  }
  // A thread that has overwritten the value that it read takes that value from other threads that poll the same
  // address.
  const polls = [...pollings.values()].flatMap(({ poll }) => poll ?? [])
  for (const poll of polls)
    if (poll.seen === null)
      Object.assign(
        poll,
        polls.find((other) => other.address === poll.address && other.seen !== null),
      )
  return pollings
}

/** Follows the waits to their end: a value that is not there, blocks that have not come, or a cycle within a block. */
export function whoWaits(dump: OpenedDump, parties: readonly Party[]): Diagnosis {
  const byPlace = new Map(parties.map((party) => [groupKey(party.sample), party]))
  const waiting = parties.filter(({ state }) => state === 'spinning' || state === 'blocked')
  const blocks = new Map<number, BlockWaits>()
  // Where each block waits for the one before it, the chain ends at the first.
  const firsts = waiting.map((party) => [...party.blocks].reduce((a, b) => (comesFirst(b[1], a[1]) ? b : a)))
  for (const [number, lane] of firsts.sort((a, b) => (comesFirst(a[1], b[1]) ? -1 : 1)))
    if (blocks.size < MOST_BLOCKS && !blocks.has(number))
      blocks.set(
        number,
        blockWaits(dump, lane.warp.block, (each) => byPlace.get(groupKey(each))!),
      )
  const pollings = fillWaits(parties, blocks)

  // A healthy kernel has warps at barriers all the time, so barriers are no evidence while any of the kernel's threads
  // work.
  const isAtWork = (grid: Grid | null): boolean =>
    parties.some((each) => each.grid === grid && (!waiting.includes(each) || pollings.get(each)?.isOver))
  const stuck = [...blocks.values()].flatMap((waits) => {
    const { grid } = waits.waiters[0]!.party
    const isPassing = parties.every((each) => each.grid !== grid || each.scope === 'cluster')
    const confidence = isAtWork(grid) || isPassing ? null : stuckness(waits)
    const isClustered = (grid?.clusterSize ?? []).some((size) => size > 1)
    const peers = [...blocks.values()].filter((other) => other.waiters[0]!.party.grid === grid)
    return confidence && (!isClustered || peers.every(stuckness)) ? { waits, confidence } : []
  })
  const first = stuck.find(({ waits }) => faultsOf(waits).length > 0) ?? stuck[0]
  const alike = first
    ? [...first.waits.waiters[0]!.party.blocks.keys()].filter((number) =>
        parties.every(
          (each) => !each.blocks.has(number) || first.waits.waiters.some(({ party }) => party.role === each.role),
        ),
      ).length
    : 0
  const facts = first
    ? [...deadlockFacts(first.waits, first.confidence, alike), ...mbarrierHistory(dump, first.waits)]
    : []
  const [lock] = first ? [] : [...blocks.values()].flatMap((waits) => heldLock(dump, waits) ?? [])
  // While other threads are still running, one of them may yet release the lock, so the deadlock is only suspected.
  const isLocked = lock && (waiting.length === parties.length ? 'derived' : 'suspected')
  if (lock) {
    const {
      polling: { poll, place, isShared, isLeast, lane },
      waiter,
      spinner,
    } = lock
    const data = {
      ...poll!,
      place,
      isShared,
      isLeast,
      role: spinner.party.role,
      spinner: lane.thread,
      holder: lock.lane.thread,
      held: waiter.party.role,
      block: lane.warp.block.index,
      scope: waiter.party.scope!,
    }
    facts.push(
      fact(
        'heldLock',
        isLocked!,
        data,
        { kind: 'wait', index: waiter.party.index },
        { kind: 'wait', index: spinner.party.index },
      ),
    )
  }

  const open = [...pollings].filter(
    ([{ grid, role }, { poll, isOver, isShared }]) =>
      poll && role !== lock?.spinner.party.role && !isOver && !(isShared && isAtWork(grid)),
  )
  open.sort(([, a], [, b]) => (comesFirst(a.lane, b.lane) ? -1 : 1))
  const polled = groupBy(open, ([{ role }]) => role).map(([each]) => each!)
  for (const [party, polling] of polled.slice(0, MOST_POLLS)) {
    const evidence = [
      { kind: 'wait', index: party.index } as const,
      { kind: 'lane', warpId: dump.warpId(polling.lane.warp), lane: polling.lane.id } as const,
    ]
    const lacking = missingBlocks(dump, party, polling, parties)
    for (const [other, each] of pollings)
      if (lacking && each.poll?.address === polling.poll!.address) other.wait.missingBlocks = lacking.missing
    const isAlone = waiting.length === parties.length && ![...pollings.values()].some(({ isOver }) => isOver)
    const { poll, place, isShared, isLeast } = polling
    facts.push(
      lacking
        ? fact(
            'lacksBlocks',
            'derived',
            {
              ...lacking,
              role: party.role,
              resident: new Set(parties.flatMap((each) => (each.grid === party.grid ? [...each.blocks.keys()] : [])))
                .size,
            },
            ...evidence,
          )
        : fact(
            'awaitedValue',
            'derived',
            { ...poll!, place, isShared, isLeast, role: party.role, isAlone },
            ...evidence,
          ),
    )
  }
  const mbarriers = [...pollings.values()].filter(({ mbarrier }) => mbarrier)
  const arch = mbarriers[0]?.lane.warp.device.arch
  return {
    facts: [
      ...facts,
      ...(first
        ? splitBarriers(first.waits)
        : [...blocks.values()]
            .filter(({ waiters }) => !isAtWork(waiters[0]!.party.grid))
            .flatMap(splitBarriers)
            .slice(0, 1)),
      ...activities(parties),
    ],
    gaps: present([
      !first && mbarriers.some(({ mbarrier }) => mbarrier!.phase === null) && gap('mbarrierState', null),
      arch !== undefined && arch !== MBARRIER_ARCHITECTURE && gap('mbarrierLayout', { arch }),
    ]),
    deadlock: first?.confidence ?? isLocked ?? null,
  }
}
