import { groupBy } from '../../parsers/lazy'
import { hex } from '../../parsers/bytes/hex'
import { indexAtOffset } from '../../parsers/sass/instruction'
import { rolesOf } from '../explain/cuda/hang/parties'
import { convergenceOf } from '../isa/opcodes'
import type { Role } from '../model/facts/hangs'
import type { Wait } from '../model/waits'
import { findWarp } from '../workspace/opened-dump'
import type { Workspace } from '../workspace/workspace'

const MOST_PARTIES = 8

/** A group of threads with the same role, such as spinning in one loop. */
export interface WaitingParty {
  role: Role
  /** The index of the wait that represents the group, and has its counts. */
  wait: number
  /** The number of such threads on the whole GPU. */
  threads: number
  /** An index into the graph's `obstacles`. Null if they wait for nothing. */
  obstacle: number | null
}

/** What some threads wait on. */
export interface Obstacle {
  kind: 'barrier' | 'mbarrier' | 'word' | 'warp' | 'cluster' | 'unknown'
  wait: number
  /**
   * The groups, as indices into `parties`, that contain the other threads of the same warp or block. Within the block,
   * only they could end the wait. It is empty if the wait does not depend on the block's threads, or if they have all
   * arrived.
   */
  needs: number[]
}

export interface WaitGraph {
  parties: WaitingParty[]
  obstacles: Obstacle[]
  /** The number of smaller groups that are left out. */
  omitted: number
}

async function kindOf({ catalog, loader }: Workspace, wait: Wait): Promise<Obstacle['kind'] | null> {
  const { state, barrier, mbarrier, poll, functionId, waitingOnOffset } = wait
  if (state !== 'blocked' && state !== 'spinning') return null
  if (barrier ?? mbarrier ?? poll) return barrier ? 'barrier' : mbarrier ? 'mbarrier' : 'word'
  if (state === 'spinning') return 'word'
  if (!functionId || !waitingOnOffset) return 'unknown'
  const { sass } = await loader.load(catalog.function(functionId))
  const instruction = sass.instructions[indexAtOffset(sass, Number(waitingOnOffset))]
  const scope = instruction && convergenceOf(instruction).waitsFor
  return scope === 'block' ? 'barrier' : (scope ?? 'unknown')
}

/** Collects the PCs of all threads in the same warp, or the same block, as a wait's sample thread. */
function neighbourPcs(workspace: Workspace, { sample }: Wait, isWarp: boolean): Set<string> {
  if (!sample?.warpId) return new Set()
  const { warp } = findWarp(workspace, sample.warpId)
  return new Set((isWarp ? [warp] : warp.block.warps()).flatMap((each) => each.lanes().map(({ pc }) => hex(pc))))
}

function isUpToBlock(kind: Obstacle['kind'], { mbarrier, poll }: Wait): boolean {
  if (kind === 'mbarrier') return mbarrier!.pendingArrivals !== 0
  // An address that fits in 32 bits is an offset in shared memory, so the wait counts as depending on this block.
  return kind === 'word' ? poll !== null && BigInt(poll.address) >> 32n === 0n : kind !== 'unknown'
}

/** Builds the graph of who waits for whom, from a report's waits. */
export async function waitGraph(workspace: Workspace, waits: Wait[]): Promise<WaitGraph> {
  const roles = rolesOf(waits)
  const threadsOf = (group: number[]): number => group.reduce((sum, nth) => sum + (waits[nth]!.threads ?? 0), 0)
  const groups = groupBy(waits.keys(), (nth) => roles[nth]).sort((a, b) => threadsOf(b) - threadsOf(a))
  const shown = groups.slice(0, MOST_PARTIES)
  const obstacles: Obstacle[] = []
  const keys: string[] = []
  const parties: WaitingParty[] = []
  for (const group of shown) {
    const lead = group.find((nth) => waits[nth]!.barrier ?? waits[nth]!.mbarrier ?? waits[nth]!.poll) ?? group[0]!
    const wait = waits[lead]!
    const kind = await kindOf(workspace, wait)
    const which = wait.barrier ?? wait.mbarrier ?? wait.poll ?? lead
    const key = JSON.stringify([kind, wait.input, wait.kernel?.mangled, which])
    if (kind && !keys.includes(key)) keys[obstacles.push({ kind, wait: lead, needs: [] }) - 1] = key
    parties.push({ role: roles[lead]!, wait: lead, threads: threadsOf(group), obstacle: kind && keys.indexOf(key) })
  }
  obstacles.forEach((obstacle, own) => {
    const wait = waits[obstacle.wait]!
    const pcs = isUpToBlock(obstacle.kind, wait) ? neighbourPcs(workspace, wait, obstacle.kind === 'warp') : null
    const isThere = (nth: number): boolean => waits[nth]!.input === wait.input && pcs!.has(waits[nth]!.pc ?? '')
    obstacle.needs = shown.flatMap((group, nth) =>
      pcs && parties[nth]!.obstacle !== own && group.some(isThere) ? nth : [],
    )
  })
  return { parties, obstacles, omitted: groups.length - shown.length }
}
