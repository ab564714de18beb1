import { firstOfEach, groupBy, present } from '../../../../parsers/lazy'
import type { CodePoint } from '../../../isa/address-terms'
import type { Evidence } from '../../../model/claims'
import { type Fact, fact } from '../../../model/facts'
import type { Role } from '../../../model/facts/hangs'
import { sourcePlace } from '../../../model/format'
import type { Frame } from '../../../model/frames'
import type { Wait } from '../../../model/waits'
import type { CodeLocation } from '../../../workspace/code/catalog'
import type { Standing } from './standing'
import type { ThreadGroup } from './thread-groups'

/** A group of threads with all that is known of it. `index` is that of its `wait` in the report. */
export interface Party extends ThreadGroup, Standing {
  location: CodeLocation | null
  point: CodePoint | null
  wait: Wait
  /** The parties that do the same thing share a role, since the threads in one loop stand at many PCs. */
  role: Role
  index: number
}

const MOST_NAMED = 4
/** The headers of the CUDA toolkit, and Triton's own library. */
const TOOLKIT = /[/\\](?:targets[/\\][^/\\]+|cuda[^/\\]*)[/\\]include[/\\]|[/\\]triton[/\\]/

const threadsOf = (parties: readonly Party[]): number => parties.reduce((sum, { threads }) => sum + threads, 0)
export const isWaiting = ({ state }: Party): boolean => state === 'spinning' || state === 'blocked'
export const aboutParty = ({ index }: Party): Evidence => ({ kind: 'wait', index })
const shareBlock = (a: Party, b: Party): boolean => [...a.blocks.keys()].some((block) => b.blocks.has(block))

/**
 * Gives the waits their roles. The innermost frame of a wait is a helper that all roles share, and the outermost can be one
 * call that they all come from, so a role is placed at the outermost frame that tells it from another.
 */
export function rolesOf(waits: readonly Wait[]): Role[] {
  const placesOf = ({ frames }: Wait): Frame[] =>
    frames.filter(({ file }, depth) => file !== null && (depth === frames.length - 1 || !TOOLKIT.test(file))).reverse()
  const keyOf = (wait: Wait): string =>
    `${wait.state} ${wait.functionId} ${wait.waitingOnOffset ?? (wait.frames[0]?.line ? sourcePlace(wait.frames[0]) : wait.pc)}`
  const leads = firstOfEach(waits, keyOf)
  const roles = new Map(
    leads.map((wait) => {
      const own = placesOf(wait)
      const others = leads
        .filter((other) => other !== wait && other.kernel?.mangled === wait.kernel?.mangled)
        .map(placesOf)
      const differs = (each: Frame, depth: number): boolean =>
        others.some((other) => !other[depth] || sourcePlace(other[depth]) !== sourcePlace(each))
      const frame = own.find(differs) ?? own[0] ?? null
      const holder = (frame ?? wait.frames.find(({ inlined }) => !inlined))?.function ?? null
      const role = {
        offset: wait.waitingOnOffset ?? wait.offset,
        pc: wait.pc,
        source: frame && sourcePlace(frame),
        function: holder === wait.kernel?.name ? null : holder,
      }
      return [keyOf(wait), role]
    }),
  )
  return waits.map((wait) => roles.get(keyOf(wait))!)
}

/**
 * Tells what each role is doing: first the running threads that others wait for, then the waiting threads, and then the
 * rest.
 */
export function activities(parties: readonly Party[]): Fact[] {
  const blocked = parties.filter(({ state }) => state === 'blocked')
  const moving = parties.filter(({ state }) => state !== 'blocked')
  const awaited = moving.filter((party) =>
    blocked.some((waiter) => (waiter.scope === 'cluster' ? waiter.grid === party.grid : shareBlock(waiter, party))),
  )
  return [awaited, blocked, moving.filter((party) => !awaited.includes(party))].flatMap((some) =>
    groupBy(some, ({ role }) => role)
      .sort((a, b) => threadsOf(b) - threadsOf(a))
      .slice(0, MOST_NAMED)
      .flatMap((group) => {
        const party = group.find(({ wait }) => wait.mbarrier ?? wait.barrier) ?? group[0]!
        const { state, sample, wait, scope, role, awaited: lanes } = party
        const holdsUp = some === awaited ? threadsOf(blocked) : null
        const activity = { wait, role, scope, lanes, threads: threadsOf(group), holdsUp }
        const evidence = group.slice(0, MOST_NAMED).map(aboutParty)
        const barrier = sample.warp.barrier()
        return present([
          fact('activity', state === 'unknown' ? 'recorded' : 'derived', activity, ...evidence),
          barrier && fact('driverBarrier', 'recorded', barrier, ...evidence),
        ])
      }),
  )
}
