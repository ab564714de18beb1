import { ascending, magnitude } from '../../../../parsers/sorted'

/** An outlier is at least this many times further from the rest than they are spread. */
const SEPARATION = 16n

/** Fewer addresses than this do not show how far sound ones are spread. */
const FEWEST_SOUND = 4

/** The driver maps global memory in pieces of this size, so validity changes only at their edges. */
export const MAPPING_GRAIN = 2n << 20n

export const pieceOf = (address: bigint): bigint => address / MAPPING_GRAIN

/** An offset that is large enough to be suspect by itself. Few tensors are larger. */
export const FAR = 1n << 30n

/** No GPU has more memory, so an offset beyond this was never meant. */
export const LARGEST_BUFFER = 1n << 38n

const distance = (a: bigint, b: bigint): bigint => magnitude(a - b)

/**
 * Guesses which addresses are the bad ones, when the dump does not say what is mapped.
 * `base` is the pointer that they were made from; `leastGap` is the smallest distance that can mean anything.
 */
export function findOutliers(addresses: readonly bigint[], base: bigint | null, leastGap: bigint): Set<bigint> {
  const below = addresses.filter((address) => base !== null && base - address >= leastGap)
  if (below.length > 0 && below.length < addresses.length) return new Set(below)

  const sorted = [...addresses].sort(ascending)
  const centre = base ?? sorted[sorted.length >> 1]!
  const nearestFirst = sorted.sort((a, b) => ascending(distance(a, centre), distance(b, centre)))
  // Without a base, the sound addresses are taken to be the majority.
  const fewestSound = base === null ? (addresses.length >> 1) + 1 : Math.min(FEWEST_SOUND, addresses.length)
  for (let count = nearestFirst.length - 1; count >= fewestSound; count--) {
    const spread = distance(nearestFirst[count - 1]!, centre)
    const reach = distance(nearestFirst[count]!, centre)
    if (reach - spread >= leastGap && reach >= SEPARATION * spread) return new Set(nearestFirst.slice(count))
  }
  return new Set()
}

/**
 * Gives the addresses beyond the edge of a mapping, if the addresses run on from a base and cross just one such edge.
 */
export function findOverrun(addresses: readonly bigint[], base: bigint): Set<bigint> {
  const pieces = [...new Set(addresses.map((address) => address / MAPPING_GRAIN))].sort(ascending)
  if (pieces.length !== 2 || pieces[1]! - pieces[0]! !== 1n) return new Set()
  const beyond = base / MAPPING_GRAIN <= pieces[0]! ? pieces[1] : pieces[0]
  return new Set(addresses.filter((address) => address / MAPPING_GRAIN === beyond))
}
