import { hex } from '../../../../parsers/bytes/hex'
import { remember } from '../../../../parsers/lazy'
import { type Claim, claim, type Evidence } from '../../../model/claims'
import { baseName, counted, listed, listingOffset } from '../../../model/format'
import type { Wait } from '../../../model/waits'
import type { CodeLocation } from '../../../workspace/code/catalog'
import type { OpenedDump } from '../../../workspace/opened-dump'
import { polledPlaceClaim } from './polled-place'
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

function placeText({ wait }: Party): string {
  const offset = wait.waitingOnOffset ?? wait.offset
  const frame = wait.frames.find(({ file }) => file !== null)
  return `${offset === null ? wait.pc : listingOffset(offset)}${frame ? ` (${baseName(frame.file!)}:${frame.line})` : ''}`
}

/** Threads in one loop stand at many PCs, and are one party to the reader. The largest first. */
function byActivity(parties: readonly Party[]): Party[][] {
  const merged = new Map<string, Party[]>()
  for (const party of parties) {
    const [frame] = party.wait.frames
    const place = party.on?.offset ?? (frame?.line ? `${frame.file}:${frame.line}` : party.wait.pc)
    remember(merged, `${party.state} ${party.location?.fn.id} ${place}`, () => []).push(party)
  }
  return [...merged.values()].sort((a, b) => threadsOf(b) - threadsOf(a))
}

function activityText(parties: readonly Party[]): string {
  const [first] = parties as [Party]
  const count = threadsOf(parties)
  const [s, is] = count === 1 ? ['s', 'is'] : ['', 'are']
  const doing = {
    blocked: `wait${s} at ${first.on?.text}, ${placeText(first)}, for the rest of ${count === 1 ? 'its' : 'their'} ${first.scope}`,
    spinning: `spin${s} on ${first.on?.text} at ${placeText(first)}`,
    running: `${is} still running at ${placeText(first)}`,
    unknown: `stand${s} at ${placeText(first)}`,
  }[first.state]
  return `${counted(count, 'thread')} ${doing}`
}

/** In one block, the same barrier reached by two instructions. Warp specialisation does that on purpose. */
function splitBarrierClaims(blocked: readonly Party[]): Claim[] {
  const byBarrier = new Map<bigint, Party[]>()
  for (const party of blocked) {
    const [id] = party.on!.operands
    if (party.scope === 'block' && id?.kind === 'integer') remember(byBarrier, id.value, () => []).push(party)
  }
  return [...byBarrier].flatMap(([id, parties]) => {
    const split = parties.filter((party) => parties.some((other) => other !== party && shareBlock(party, other)))
    if (split.length === 0) return []
    const text =
      `Threads of one block wait on barrier ${id} at ${listed(split.slice(0, MOST_NAMED).map(placeText))}. ` +
      'Unless the kernel means to pair those, a barrier was skipped or passed once too often on one path.'
    return claim('suspected', text, ...evidenceOf(split))
  })
}

/** Names the few threads that the many are waiting for. */
export async function hangClaims(dump: OpenedDump, parties: readonly Party[]): Promise<Claim[]> {
  const blocked = parties.filter(({ state }) => state === 'blocked')
  const moving = parties.filter(({ state }) => state !== 'blocked')
  const awaited = moving.filter((party) =>
    blocked.some((waiter) => (waiter.scope === 'cluster' ? waiter.grid === party.grid : shareBlock(waiter, party))),
  )
  const others = moving.filter((party) => !awaited.includes(party))
  const claims: Claim[] = []

  async function describe(groups: Party[][], ending: string): Promise<void> {
    for (const group of groups.slice(0, MOST_NAMED)) {
      const [{ state, location, on, sample }] = group as [Party]
      claims.push(
        claim(state === 'unknown' ? 'recorded' : 'derived', activityText(group) + ending, ...evidenceOf(group)),
      )
      const barrier = sample.warp.barrier()
      if (barrier) {
        const text = `The driver has the first of those warps at a ${barrier.scope} barrier${barrier.detail ? `: ${barrier.detail}` : '.'}`
        claims.push(claim('recorded', text, ...evidenceOf(group)))
      }
      const polled =
        state === 'spinning' && (await polledPlaceClaim(dump, sample, { fn: location!.fn, offset: on!.offset }))
      if (polled) claims.push(polled)
    }
  }

  await describe(byActivity(awaited), `, while ${counted(threadsOf(blocked), 'other')} cannot go on.`)
  await describe(byActivity(blocked), '.')
  await describe(byActivity(others), '.')
  claims.push(...splitBarrierClaims(blocked))
  if (blocked.length > 0 && moving.length === 0) {
    const barriers = listed([...new Set(blocked.map(({ on }) => listingOffset(hex(on!.offset))))].slice(0, MOST_NAMED))
    claims.unshift(
      claim(
        'suspected',
        `Every thread is blocked (at ${barriers}), so none can release the others: a deadlock.`,
        ...evidenceOf(blocked),
      ),
    )
  }
  return claims
}
