import { littleEndian } from '../../../../parsers/bytes/hex'
import type { Lane } from '../../../../parsers/cuda-core/threads'
import { groupBy, type Maybe, present } from '../../../../parsers/lazy'
import { wordOf } from '../../../isa/idioms'
import { memoryUsesOf } from '../../../isa/memory-uses'
import { memoryEffectOf } from '../../../isa/opcodes'
import { addressTerms, effectiveAddress } from '../../../machine/addresses'
import { argumentsOf } from '../../../machine/arguments'
import { replayWarp } from '../../../machine/warp-replay'
import type { Evidence } from '../../../model/claims'
import { type Fact, fact } from '../../../model/facts'
import { sourcePlace } from '../../../model/format'
import type { Wait } from '../../../model/waits'
import type { CodeLocation } from '../../../workspace/code/catalog'
import { gridOf, type OpenedDump } from '../../../workspace/opened-dump'
import { pointerArgument } from '../pointer-argument'
import type { Standing } from './standing'
import type { ThreadGroup } from './thread-groups'

/** A group of threads with all that is known of it. `index` is that of its `wait` in the report. */
export interface Party extends ThreadGroup, Standing {
  location: CodeLocation | null
  wait: Wait
  index: number
}

const MOST_NAMED = 4

const threadsOf = (parties: readonly Party[]): number => parties.reduce((sum, { threads }) => sum + threads, 0)
const evidenceOf = (parties: readonly Party[]): Evidence[] =>
  parties.slice(0, MOST_NAMED).map(({ index }) => ({ kind: 'wait', index }))
const shareBlock = (a: Party, b: Party): boolean => [...a.blocks].some((block) => b.blocks.has(block))

/** Threads in one loop stand at many PCs, and are one party to the reader. The largest first. */
function byActivity(parties: readonly Party[]): Party[][] {
  const activityOf = ({ wait, on, state, location }: Party): string =>
    `${state} ${location?.fn.id} ${on?.offset ?? (wait.frames[0]?.line ? sourcePlace(wait.frames[0]) : wait.pc)}`
  return groupBy(parties, activityOf).sort((a, b) => threadsOf(b) - threadsOf(a))
}

/** In one block, the same barrier reached by two instructions. Warp specialisation does that on purpose. */
function splitBarriers(blocked: readonly Party[]): Fact[] {
  const idOf = ({ on, scope }: Party): number | null => (scope === 'block' ? wordOf(on!.operands[0]) : null)
  return groupBy(blocked, idOf).flatMap((parties) => {
    const id = idOf(parties[0]!)
    const split = parties.filter((party) => parties.some((other) => other !== party && shareBlock(party, other)))
    const waits = split.slice(0, MOST_NAMED).map(({ wait }) => wait)
    return id === null || split.length === 0
      ? []
      : fact('splitBarrier', 'suspected', { id, waits }, ...evidenceOf(split))
  })
}

/** Names the few threads that the many are waiting for. */
export async function whoWaits(dump: OpenedDump, parties: readonly Party[]): Promise<Fact[]> {
  const blocked = parties.filter(({ state }) => state === 'blocked')
  const moving = parties.filter(({ state }) => state !== 'blocked')
  const awaited = moving.filter((party) =>
    blocked.some((waiter) => (waiter.scope === 'cluster' ? waiter.grid === party.grid : shareBlock(waiter, party))),
  )
  const facts: Maybe<Fact>[] = splitBarriers(blocked)
  for (const some of [awaited, blocked, moving.filter((party) => !awaited.includes(party))])
    for (const group of byActivity(some).slice(0, MOST_NAMED)) {
      const [{ state, location, on, sample, wait, scope }] = group as [Party]
      const activity = { wait, scope, threads: threadsOf(group), holdsUp: some === awaited ? threadsOf(blocked) : null }
      const barrier = sample.warp.barrier()
      facts.push(
        fact('activity', state === 'unknown' ? 'recorded' : 'derived', activity, ...evidenceOf(group)),
        barrier && fact('driverBarrier', 'recorded', barrier, ...evidenceOf(group)),
        state === 'spinning' && (await polledPlace(dump, sample, { fn: location!.fn, offset: on!.offset })),
      )
    }
  const offsets = [...new Set(blocked.map(({ on }) => on!.offset))].slice(0, MOST_NAMED)
  return present([...facts, moving.length === 0 && fact('deadlock', 'suspected', { offsets }, ...evidenceOf(blocked))])
}

/** What one spinning thread polls, and what that place holds. */
async function polledPlace(dump: OpenedDump, lane: Lane, poll: CodeLocation): Promise<Fact | null> {
  const replayed = await replayWarp(dump, lane.warp, poll)
  const replay = replayed?.lanes.find((each) => each.lane.id === lane.id)?.replay
  if (!replayed || !replay) return null
  const { focus } = replayed
  const instruction = focus.sass.instructions[focus.index]!
  const [access] = memoryUsesOf(instruction)
  const address = access && effectiveAddress(focus, access, replay.before(replay.history.focus))
  if (!address || address.exact === null) return null

  const grid = gridOf(lane.warp)
  const args = grid && poll.fn.kind === 'kernel' ? argumentsOf(dump.workspace, poll.fn, grid) : []
  const pointer = pointerArgument(focus, addressTerms(focus, access) ?? [], args)
  const isMbarrier = memoryEffectOf(instruction)?.kind === 'mbarrier'
  const bytes = isMbarrier ? null : replay.snapshot.memory(access.space, address.exact, access.size)
  const polled = {
    thread: lane.thread,
    block: lane.warp.block.index,
    address: address.exact,
    isShared: access.space === 'shared',
    isMbarrier,
    from:
      pointer?.value && pointer.field === null
        ? { argument: pointer.index, distance: address.exact - pointer.value }
        : null,
    holds: bytes && littleEndian(bytes),
  }
  return fact('polled', address.confidence, polled, { kind: 'lane', warpId: dump.warpId(lane.warp), lane: lane.id })
}
