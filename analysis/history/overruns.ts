import type { RecordedBuffer } from '../../parsers/record/events'
import { magnitude } from '../../parsers/sorted'
import { pointIn, volumeOf } from '../machine/launch'
import { isLiveAt, trueSize } from './buffers'
import type { History } from './history'
import { isGiven, writesInto } from './pointers'
import { Rerun, type Stray } from './rerun'
import { isLaunch, issuerOf, type LaunchStep, type Step } from './timeline'
import type { Span } from './writers'

/** The most launches that are replayed. Those that write the buffers nearest to the overwritten one go first. */
const MOST_RERUNS = 16
const MOST_NEIGHBOURS = 32
const MOST_LOOKED_AT = 20_000
/** If a grid has at most this many blocks, all of them are run. */
const FEW_BLOCKS = 8

/** An out-of-bounds store that was meant for one buffer and landed in another. */
export interface Overrun {
  rerun: Rerun
  hit: Stray
  /** The furthest that the launch was seen to store past the end of its buffer, or before its start if negative. */
  excess: bigint
  /** True if every block was run to its end, so that `excess` is exact and not just a lower bound. */
  isWhole: boolean
}

function excessOf({ pointer: { owner }, address, size }: Stray): bigint {
  const start = address - owner.buffer.address
  return start < 0n ? start : start + BigInt(size) - trueSize(owner.buffer)
}

/**
 * Replays a launch to find an out-of-bounds store into `span`. Store addresses usually grow with the block number, so
 * in a large grid the guilty block is found by bisection.
 */
function overrunBy(rerun: Rerun, span: Span): Overrun | null {
  const { grid } = rerun.step.event
  const count = volumeOf(grid)
  const strays: Stray[] = []
  let isWhole = count <= FEW_BLOCKS
  const hits = ({ address, size }: Stray): boolean =>
    address < span.address + BigInt(span.size) && address + BigInt(size) > span.address
  function storesOf(nth: number): Stray[] {
    const own: Stray[] = []
    const hasEnded = rerun.findStrays(pointIn(grid, nth), (stray) => {
      if (stray.direction !== 'read') own.push(stray)
    })
    isWhole &&= hasEnded
    const furthest = own.reduce<Stray | null>(
      (most, each) => (most && magnitude(excessOf(most)) >= magnitude(excessOf(each)) ? most : each),
      null,
    )
    strays.push(...own.filter(hits).slice(0, 1), ...(furthest ? [furthest] : []))
    return own
  }
  if (count <= FEW_BLOCKS) for (let nth = 0; nth < count; nth++) storesOf(nth)
  else {
    const isPast = (own: readonly Stray[]): boolean => own.some(({ address }) => address > span.address)
    storesOf(0)
    let [low, high] = [0, isPast(storesOf(count - 1)) ? count - 1 : 0]
    while (high - low > 1 && !strays.some(hits)) {
      const middle = Math.floor((low + high) / 2)
      if (isPast(storesOf(middle))) high = middle
      else low = middle
    }
  }
  const hit = strays.find(hits)
  if (!hit) return null
  const alike = strays
    .filter((each) => each.pointer === hit.pointer && excessOf(each) < 0n === excessOf(hit) < 0n)
    .map(excessOf)
  return { rerun, hit, excess: alike.reduce((a, b) => (magnitude(b) > magnitude(a) ? b : a)), isWhole }
}

/**
 * Finds a launch whose out-of-bounds store hit `span` of the buffer `victim`. It searches the launches after `written`,
 * or else after the buffer's allocation, and before `reader`.
 */
export async function findOverrun(
  history: History,
  reader: LaunchStep,
  victim: RecordedBuffer,
  span: Span,
  written: Step | null,
): Promise<Overrun | null> {
  const between: LaunchStep[] = []
  for (const step of history.timeline.before(reader)) {
    const isWriter = step.index === written?.index && step.node === written.node
    if (isWriter || issuerOf(step).sequence <= victim.sequence || between.length === MOST_LOOKED_AT) break
    if (isLaunch(step)) between.push(step)
  }
  const tried = new Set<string>()
  for (const neighbour of history.buffers.neighboursOf(victim, issuerOf(reader).sequence).slice(0, MOST_NEIGHBOURS))
    for (const step of between) {
      const { event } = step
      if (!isLiveAt(neighbour, event.sequence) || !isGiven(event, neighbour.buffer)) continue
      // Of several identical launches only the latest is replayed, because it overwrote what the earlier ones stored.
      const key = [event.kernel, event.grid, event.parameters].join()
      if (tried.has(key) || (await writesInto(history, event, neighbour.buffer)) !== 'yes') continue
      if (tried.add(key).size > MOST_RERUNS) return null
      const rerun = await Rerun.of(history, step)
      const found = rerun && overrunBy(rerun, span)
      if (found) return found
    }
  return null
}
