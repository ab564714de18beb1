import { hex } from '../../../parsers/bytes/hex'
import { ascending } from '../../../parsers/sorted'
import type { Extent } from '../../../parsers/cuda-core/memory'
import { MAPPING_GRAIN } from '../../explain/cuda/fault/outliers'
import type { MemorySpan } from '../../model/reproducer'

const roundDown = (address: bigint): bigint => address - (address % MAPPING_GRAIN)
const roundUp = (address: bigint): bigint => roundDown(address + MAPPING_GRAIN - 1n)

/** Rounds extents outwards to the driver's mapping granularity, and merges those that touch or overlap. */
export function joinExtents(extents: readonly Extent[]): Extent[] {
  const joined: Extent[] = []
  for (const { start, end } of [...extents].sort((a, b) => ascending(a.start, b.start))) {
    const last = joined.at(-1)
    if (last && roundDown(start) <= last.end) last.end = roundUp(end) > last.end ? roundUp(end) : last.end
    else joined.push({ start: roundDown(start), end: roundUp(end) })
  }
  return joined
}

export function without(extents: readonly Extent[], holes: readonly Extent[]): Extent[] {
  return holes.reduce(
    (rest, hole) =>
      rest
        .flatMap(({ start, end }) => [
          { start, end: end < hole.start ? end : hole.start },
          { start: start > hole.end ? start : hole.end, end },
        ])
        .filter(({ start, end }) => start < end),
    [...extents],
  )
}

/**
 * Gives the range that must stay unmapped for an address to fault: from that address up to the next valid pointer, both
 * rounded down to the driver's mapping granularity.
 */
export function holeAt(address: bigint, pointers: readonly bigint[]): Extent {
  const start = roundDown(address)
  const [next] = pointers
    .map(roundDown)
    .filter((each) => each >= start)
    .sort(ascending)
  return { start, end: next ?? 1n << 64n }
}

export const spansOf = (extents: readonly Extent[]): MemorySpan[] =>
  extents.map(({ start, end }) => [hex(start), Number(end - start)])
