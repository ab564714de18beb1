import { hex } from '../../../parsers/bytes/hex'
import type { History } from '../../history/history'
import { pointersOf } from '../../history/pointers'
import { ownerFor } from '../../history/recorded-space'
import { Rerun, type Stray } from '../../history/rerun'
import type { LaunchStep } from '../../history/timeline'
import type { Contents } from '../../machine/address-space'
import { pointIn, volumeOf } from '../../machine/launch'
import { combined, type ExplainedFault, fact } from '../../model/facts'
import { newFrame } from '../../model/faults'
import { placeOf } from './story'
import { strayIndex } from './stray-index'

/** This many blocks are run first, spread evenly from the grid's last block down to its first. */
const SAMPLED_BLOCKS = 12
const MOST_PAGES = 12
/**
 * A single bad element can be read by any block, so the other blocks are run too, up to this many instructions in all.
 * That takes a few seconds at most.
 */
const MOST_STEPS = 1_500_000

export interface Search {
  /** The offset of the faulting instruction, if it is known. */
  offset?: number
  /** The most blocks to run, which keeps a search through many launches short. */
  mostBlocks?: number
  /** The memory of the launch's dump. */
  dumped?: Contents
}

function* blocksToRun(rerun: Rerun, mostBlocks: number | undefined): Generator<number> {
  const count = volumeOf(rerun.step.event.grid)
  const length = Math.min(count, mostBlocks ?? SAMPLED_BLOCKS)
  const sample = Array.from(
    { length },
    (_, nth) => count - 1 - Math.round(((count - 1) * nth) / Math.max(1, length - 1)),
  )
  yield* sample
  if (mostBlocks !== undefined || !rerun.hasKnownAddresses) return
  for (let nth = 0; nth < count && rerun.steps < MOST_STEPS; nth++) if (!sample.includes(nth)) yield nth
}

/** Replays a launch to find an access to an address that was freed, or at which the record knows no allocation. */
export async function findUnmapped(
  history: History,
  launch: LaunchStep,
  { offset, mostBlocks, dumped }: Search,
): Promise<{ rerun: Rerun; stray: Stray } | null> {
  const rerun = await Rerun.of(history, launch, dumped)
  if (!rerun) return null
  for (const nth of blocksToRun(rerun, mostBlocks)) {
    const pages = new Map<bigint, Stray>()
    const onStray = (stray: Stray): void => {
      // The GPU maps 2 MiB at a time, so an access in the last page of a buffer does not fault.
      const { address, size } = stray.pointer.owner.buffer
      const page = stray.address >> 21n
      const isNear = page >= address >> 21n && page <= (address + size - 1n) >> 21n
      if (!isNear && pages.size < MOST_PAGES && !pages.has(page)) pages.set(page, stray)
    }
    rerun.findStrays(pointIn(launch.event.grid, nth), onStray, { offset, allowsUnsure: true })
    const stray = [...pages.values()].find(({ address }) =>
      ['unknown', 'freed'].includes(rerun.space.ownerOf(address).kind),
    )
    if (stray) return { rerun, stray }
  }
  return null
}

/**
 * Adds to a fault the out-of-bounds access that a replay found. Such an access would fault, but it is only suspected to
 * be the one that did.
 */
export function withStray(history: History, fault: ExplainedFault, rerun: Rerun, stray: Stray): ExplainedFault {
  const { pointer, address, size, direction, offset, block, thread } = stray
  const frames = rerun.fn
    .frames(offset)
    .map(({ file, line }, depth, all) => newFrame({ file, line, inlined: depth < all.length - 1 }))
  const place = placeOf(pointer, fault.arguments)
  const found = fault.cause ? null : strayIndex(history, rerun, stray, fault.arguments)
  return {
    ...combined(fault, found),
    frames: fault.frames.length > 0 ? fault.frames : frames,
    access: {
      address: hex(address),
      size,
      space: 'global',
      direction,
      argument: pointer.argument,
      confidence: 'suspected',
    },
    facts: [
      ...fault.facts,
      ...(found?.facts ?? []),
      fact('strayOnRerun', 'suspected', { block, thread, direction, place }),
    ],
  }
}

/** Whether a launch reads or writes through a pointer to memory that had been returned to the driver. */
export async function usesLostMemory(history: History, launch: LaunchStep): Promise<boolean> {
  return (await pointersOf(history, launch)).some(
    ({ address, isRead, isWritten }) =>
      (isRead === 'yes' || isWritten === 'yes') && ownerFor(history, launch, address).kind === 'freed',
  )
}
