import type { Block, Lane } from '../../../../parsers/cuda-core/threads'
import { groupBy, lazy } from '../../../../parsers/lazy'
import { indexAtOffset } from '../../../../parsers/sass/instruction'
import { WARP_SIZE } from '../../../isa/abi'
import { barrierOperands } from '../../../isa/barriers'
import { effectsOf } from '../../../isa/effects'
import { controlOf } from '../../../isa/opcodes'
import type { RegisterId } from '../../../isa/registers'
import type { CodePoint } from '../../../machine/history'
import { operandAt, runOnward } from '../../../machine/run/onward'
import { snapshotOf } from '../../../machine/snapshot'
import type { BarrierWait } from '../../../model/waits'
import type { OpenedDump } from '../../../workspace/opened-dump'
import { isInFirstWait } from './first-wait'
import type { Party } from './parties'
import { type Polling, pollingOf } from './polls'

/** An operand is prepared within so many instructions before its barrier, and put back within as many after. */
const NEAR = 4

/** The lanes of one warp that stand together. */
export interface Waiter {
  party: Party
  lanes: Lane[]
  /** Their block barrier. `count` is the one that the instruction names. */
  barrier: { id: number; count: number | null } | null
  polling: Polling | null
}

/** All the threads of one block, with what each waits for. */
export interface BlockWaits {
  block: Block
  waiters: Waiter[]
  /** In whole warps, as barriers count. */
  threads: number
  barriers: BarrierWait[]
  /** True if all its warps are in their first wait on an mbarrier. That shows their state without shared memory. */
  isAtStart: () => boolean
}

/**
 * The operands of the barrier that a lane has passed. They may have been changed since, so the last few instructions
 * are run again on the registers that they left. That counts only if it leaves those same registers.
 */
function barrierOf(dump: OpenedDump, lane: Lane, { sass, index: stop }: CodePoint, index: number): Waiter['barrier'] {
  const snapshot = snapshotOf(dump, lane)
  for (let first = index; first >= Math.max(0, index - NEAR); first--) {
    if (controlOf(sass.instructions[first]!)) break
    const { steps, values, log } = runOnward(dump, [lane], { sass, index: first }, stop, (at) => at < stop)
    const step = steps.find((each) => each.index === index)
    const isSame = (id: RegisterId): boolean =>
      [snapshot.register(id)?.value, null].includes(values.of(log.before(steps.length, id, lane.id)))
    if (!step || !effectsOf(sass, index).reads.every(isSame)) continue
    const { id, count } = barrierOperands(sass.instructions[index]!, (operand) =>
      operandAt(step, operand, lane.id, values),
    )
    return id === null || count === null ? null : { id, count: count ?? null }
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
    // Without a count, it waits for the warps that have not exited.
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

/** The poll of the loop that some threads spin in. One thread can make it for its whole block. */
export function pollingFor({ waiters }: BlockWaits, own: Waiter): Polling | null {
  const inLoop = ({ party, polling }: Waiter): boolean =>
    polling !== null &&
    party.point?.sass === own.party.point?.sass &&
    own.party.loop?.polls.includes(polling.index) === true
  return own.polling ?? waiters.find(inLoop)?.polling ?? null
}
