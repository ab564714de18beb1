import { hex } from '../../../../parsers/bytes/hex'
import { present } from '../../../../parsers/lazy'
import { nextInstructions } from '../../../flow/paths'
import { WARP_SIZE } from '../../../isa/abi'
import { mbarrierDeedsOf } from '../../../isa/barriers'
import { canStart, MOST_STEPS, settingOf } from '../../../machine/dump/guided-run'
import { leadsTo } from '../../../machine/dump/routes'
import { Run } from '../../../machine/executor/run'
import type { Observer, Scheduler } from '../../../machine/executor/scheduler'
import { hasLane, lanesIn } from '../../../machine/executor/vector'
import { pointIn } from '../../../machine/launch'
import { type Fact, fact } from '../../../model/facts'
import type { Role } from '../../../model/facts/hangs'
import { sourcePlace } from '../../../model/format'
import { isLibraryPath } from '../../../model/host-frames'
import type { OpenedDump } from '../../../workspace/opened-dump'
import type { BlockWaits } from './block-waits'
import { hasPhaseBegun } from './diagnosis'
import { spinLoopAt } from './spin-loops'

/**
 * Turns are short, because a warp that polls uses up its whole turn. A run in which nothing arrives for `QUIET_STEPS`
 * has come to the hang.
 */
const [TURN, QUIET_STEPS] = [16, 2000]

/** The last arrival at an mbarrier. `trail` has the instructions that its thread ran afterwards, the latest last. */
interface Arrival {
  scheduler: Scheduler
  lane: number
  index: number
  trail: number[]
}

/**
 * Runs a stuck block again, to find the lines behind the mbarrier that it waits on: the one that set its count, the one
 * that announced its bytes, or the one at which the last thread to arrive there left its loop.
 */
export function mbarrierHistory(dump: OpenedDump, { waiters }: BlockWaits): Fact[] {
  const waiting = waiters.filter(({ polling }) => polling?.mbarrier?.expectedArrivals)
  const waiter = waiting.find(hasPhaseBegun) ?? waiting[0]
  if (!waiter || !canStart(waiter.lanes[0]!.warp, waiter.party.point!.sass)) return []
  const [{ sass }, mbarrier] = [waiter.party.point!, waiter.polling!.mbarrier!]
  const { launch, space, block } = settingOf(dump, waiter.lanes[0]!.warp, sass)
  const seen: { sets?: number; expectsBytes?: number; arrival?: Arrival } = {}
  const deedsAt = sass.instructions.map(mbarrierDeedsOf)
  const wanted = !hasPhaseBegun(waiter) ? null : mbarrier.pendingBytes ? 'expectsBytes' : 'sets'
  // A count is set once, and so is an announcement that only one instruction can make. The run can end at the first.
  const isOnce = wanted === 'sets' || deedsAt.filter((deeds) => deeds.includes('expectsBytes')).length === 1
  let signals = 0
  const observer: Observer = {
    steer: () => (wanted && isOnce && seen[wanted] !== undefined ? null : undefined),
    executed(step, scheduler) {
      const { arrival } = seen
      if (arrival?.scheduler === scheduler && hasLane(step.lanes, arrival.lane)) arrival.trail.push(step.index)
      const deeds = deedsAt[step.index]!
      const access = deeds.length > 0 && step.action!.accesses[0]
      if (!access) return
      signals++
      const lane = lanesIn(step.executing).find((each) => step.addressOf(access, each) === BigInt(mbarrier.address))
      for (const deed of lane === undefined || scheduler.warp.block.index.join() !== block.join() ? [] : deeds)
        if (deed === 'arrives') seen.arrival = { scheduler, lane: lane!, index: step.index, trail: [] }
        else seen[deed] = step.index
    },
    // A wait's test of the clock is unknown, and is taken not to have ended the wait.
    undecided(scheduler, { index }, lanes) {
      const loop = spinLoopAt(sass, index)?.indices
      const [onward, other] = nextInstructions(sass, index).filter((next) => loop?.has(next))
      if (onward === undefined || other !== undefined) return 0
      scheduler.send(onward, lanes)
      return lanes
    },
  }
  const run = new Run(launch, space, { observer, hasCompany: true, turn: TURN })
  const schedulers = run.startBlock([...block])
  let before = -1
  for (; before < signals && run.steps < 2 * MOST_STEPS; run.finish(QUIET_STEPS)) before = signals

  function roleAt(index: number): Role {
    const { offset } = sass.instructions[index]!
    const frames = waiter!.party.location!.fn.frames(offset)
    const own = frames.findLast(({ file }) => file !== null && !isLibraryPath(file))
    return { offset: hex(offset), pc: hex(offset), source: own ? sourcePlace(own) : null, function: null }
  }
  const { arrival } = seen
  const isWhole = before === signals && schedulers.every(({ lostAt }) => lostAt === null)
  const hasLeft = isWhole && arrival && !hasLane(arrival.scheduler.warp.live, arrival.lane)
  // Finds the branch at which the thread left its loop: the last on its path from which its mbarrier arrival was still
  // reachable.
  const exit = hasLeft && !wanted ? arrival.trail.findLast((at) => leadsTo(sass, at, arrival.index)) : undefined
  const [what, index] = [wanted === 'sets' ? 'count' : 'bytes', wanted ? seen[wanted] : undefined] as const
  return present([
    index !== undefined && fact('mbarrierSet', 'suspected', { what, role: roleAt(index) }),
    exit !== undefined &&
      fact('arriverLeft', 'suspected', {
        thread: pointIn(launch.block, arrival!.scheduler.warp.number * WARP_SIZE + arrival!.lane),
        arrival: roleAt(arrival!.index),
        exit: roleAt(exit),
      }),
  ])
}
