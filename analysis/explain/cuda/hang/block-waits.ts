import type { Block, Lane } from '../../../../parsers/cuda-core/threads'
import { groupBy, lazy } from '../../../../parsers/lazy'
import { indexAtOffset } from '../../../../parsers/sass/instruction'
import { WARP_SIZE } from '../../../isa/abi'
import { effectsOf } from '../../../isa/effects'
import { controlOf } from '../../../isa/opcodes'
import type { RegisterId } from '../../../isa/registers'
import type { CodePoint } from '../../../isa/address-terms'
import { runOnward } from '../../../machine/dump/onward'
import { registersOf } from '../../../machine/dump/snapshot'
import type { BarrierWait } from '../../../model/waits'
import type { OpenedDump } from '../../../workspace/opened-dump'
import { isInFirstWait } from './first-wait'
import type { Party } from './parties'
import { type Polling, pollingOf } from './polls'
import type { Waiter } from './waiter'

/** A barrier's operand is prepared within this many instructions before the barrier. */
const NEAR = 4

/** All the threads of one block, with what each waits for. */
export interface BlockWaits {
  block: Block
  waiters: Waiter[]
  /** The block's threads, rounded up to whole warps, as barriers count them. */
  threads: number
  barriers: BarrierWait[]
  /**
   * True if all the block's warps are in their first wait on an mbarrier. The mbarriers' state is then known without
   * shared memory.
   */
  isAtStart: () => boolean
}

/**
 * Gives the operands of the barrier that a lane has passed. They may have been changed since, so the last few
 * instructions are run again on the dump's registers. The result counts only if that run leaves the registers as they
 * were.
 */
function barrierOf(dump: OpenedDump, lane: Lane, { sass, index: stop }: CodePoint, index: number): Waiter['barrier'] {
  for (let first = index; first >= Math.max(0, index - NEAR); first--) {
    if (controlOf(sass.instructions[first]!)) break
    const { log } = runOnward(dump, [lane], { sass, index: first }, stop, (at) => at < stop)
    const step = log.steps.find((each) => each.index === index)
    const isSame = (id: RegisterId): boolean =>
      [registersOf(lane)(id)?.value, null].includes(log.before(log.steps.length, id).valueIn(lane.id))
    const control = step?.action?.control
    if (control?.kind !== 'barrier' || !effectsOf(sass, index).reads.every(isSame)) continue
    const [id = null, count = null] = [control.id, control.count].map((value) => step!.vectorOf(value).valueIn(lane.id))
    return id === null || count === null ? null : { id, count: count || null }
  }
  return null
}

export function blockWaits(dump: OpenedDump, block: Block, partyOf: (lane: Lane) => Party): BlockWaits {
  const warps = block.warps()
  const waiters: Waiter[] = []
  for (const lanes of warps.flatMap((warp) => groupBy(warp.lanes(), partyOf))) {
    const party = partyOf(lanes[0]!)
    const { point, scope, on, loop, state } = party
    const barrier =
      scope === 'block' && point && on ? barrierOf(dump, lanes[0]!, point, indexAtOffset(point.sass, on.offset)) : null
    const polling = state === 'spinning' && loop ? pollingOf(dump, lanes, point!, loop) : null
    waiters.push({ party, lanes, barrier, polling })
  }
  const threads = WARP_SIZE * warps.length
  const barriers = groupBy(
    waiters.filter(({ barrier }) => barrier),
    ({ barrier }) => barrier!.id,
  ).map((here) => ({
    id: here[0]!.barrier!.id,
    // A barrier without a count waits for all the warps that have not exited.
    expected: here[0]!.barrier!.count ?? threads,
    arrived: WARP_SIZE * new Set(here.map(({ lanes }) => lanes[0]!.warp.id)).size,
  }))
  const isAtStart = lazy(() =>
    waiters.every(
      (each) =>
        each.party.scope === 'warp' || (each.polling?.mbarrier?.awaitedParity === 0 && isInFirstWait(dump, each)),
    ),
  )
  return { block, waiters, threads, barriers, isAtStart }
}

/**
 * Gives the poll of the loop that some threads spin in. It can be another thread's, since one thread can poll for its
 * whole block.
 */
export function pollingFor({ waiters }: BlockWaits, own: Waiter): Polling | null {
  const inLoop = ({ party, polling }: Waiter): boolean =>
    polling !== null &&
    party.point?.sass === own.party.point?.sass &&
    own.party.loop?.polls.includes(polling.index) === true
  return own.polling ?? waiters.find(inLoop)?.polling ?? null
}
