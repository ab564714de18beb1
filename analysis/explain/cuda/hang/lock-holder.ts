import type { Lane } from '../../../../parsers/cuda-core/threads'
import { waypointsTo } from '../../../flow/paths'
import { runOnward } from '../../../machine/dump/onward'
import { lanesIn } from '../../../machine/executor/vector'
import type { Confidence } from '../../../model/claims'
import { type Fact, fact } from '../../../model/facts'
import type { OpenedDump } from '../../../workspace/opened-dump'
import type { BlockWaits } from './block-waits'
import { aboutParty } from './parties'
import { polledValue, type Polling } from './polls'
import type { Waiter } from './waiter'

/** A lock that is held across a wait is taken to be released within this many steps after it. */
const MOST_STEPS = 200

/** A thread that waits for a spinning one, and would go on to write the value that it spins for. */
export interface Holder {
  waiter: Waiter
  lane: Lane
  spinner: Waiter
  polling: Polling
}

/** Finds a waiting lane that, once its wait is over, would release the lock without taking it first. */
function releaserAmong(dump: OpenedDump, { party, lanes }: Waiter, { poll }: Polling): Lane | undefined {
  // Lanes that wait for their warp stand on the instruction, and those at a block's barrier after it.
  const from = { ...party.point!, index: party.point!.index + Number(party.scope === 'warp') }
  const { log } = runOnward(dump, lanes, from, from.index, (_, steps) => steps < MOST_STEPS)
  let hasTouched = 0
  for (const step of log.steps)
    for (const access of step.action?.accesses ?? [])
      for (const id of lanesIn(step.lanesOf(access) & ~hasTouched)) {
        const address = step.addressOf(access, id)
        if (address === null || address !== BigInt(poll!.address)) continue
        hasTouched |= 1 << id
        const written = step.action!.effects[0]?.inputs.slice(3).at(-1)
        const value = written && step.vectorOf(written).valueIn(id)
        if (typeof value === 'number' && String(value) === poll!.awaited) return lanes.find((lane) => lane.id === id)
      }
}

/** Finds a lock that some threads of a block spin on, and whose holder cannot go on until they do. */
export function heldLock(dump: OpenedDump, { waiters }: BlockWaits): Holder | null {
  for (const spinner of waiters) {
    const { polling } = spinner
    if (!polling?.poll?.awaited || polling.isOver) continue
    const waitsForIt = ({ party, lanes, barrier }: Waiter): boolean =>
      party.scope === 'warp' ? party.isBinding && lanes[0]!.warp.id === polling.lane.warp.id : barrier?.count === null
    // The holder must have passed the lock's own poll. A thread that frees a lock on behalf of its block does not show
    // that this block holds it.
    const hasTakenIt = ({ party: { point } }: Waiter): boolean =>
      point!.sass === spinner.party.point!.sass &&
      waypointsTo(point!.sass, [0], point!.index)?.some(({ index }) => index === polling.index) === true
    for (const waiter of waiters.filter(waitsForIt).filter(hasTakenIt)) {
      const lane = releaserAmong(dump, waiter, polling)
      if (lane) return { waiter, lane, spinner, polling }
    }
  }
  return null
}

export function lockFact({ waiter: { party }, lane, spinner, polling }: Holder, confidence: Confidence): Fact {
  const threads = { spinner: polling.lane.thread, holder: lane.thread, block: lane.warp.block.index }
  const data = { ...polledValue(polling)!, ...threads, role: spinner.party.role, held: party.role, scope: party.scope! }
  return fact('heldLock', confidence, data, aboutParty(party), aboutParty(spinner.party))
}
