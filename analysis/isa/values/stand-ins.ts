import { FORMATS, fused } from './float-formats'
import { accessAt } from './transfers'
import { apply, LANE, load, number, reduction, select, special, type Value, ZERO } from './value'

// The executor does not multiply matrices, and need not in order to compare two programs. It uses a stand-in instead: a
// made-up hash of the instruction's operands. If both programs use the same stand-in, their results agree exactly when
// their operands did. No GPU gives these results.

function stirred(a: number, b: number): number {
  const mixed = Math.imul(a ^ (a >>> 15), 0x2c1b3c6d) + b
  return Math.imul(mixed ^ (mixed >>> 13), 0x297a2d39)
}

const stirredFour = (a: number, b: number, c: number, d: number, e: number): number =>
  stirred(stirred(stirred(stirred(a, b), c), d), e)

/** Makes one word that depends on each of the values, and on their order. */
export function digestOf(words: readonly Value[], start = ZERO): Value {
  return words.length === 0 ? start : digestOf(words.slice(4), apply(stirredFour, start, ...words.slice(0, 4)))
}

/** The element type of an MMA's accumulator. A register holds one `F32` or `S32`, or two `F16`. */
export type Accumulator = 'F32' | 'F16' | 'S32'

/** The hardware ignores the lowest bits of a `tf32`. */
export const tensorFloatBits = (word: Value): Value => apply((bits) => bits & ~0x1fff, word)

/**
 * Derives a small integer from a digest. It is kept small so that floating-point sums and products of such terms stay
 * exact.
 */
const termOf = (digest: number, place: number): number => (stirred(digest, place) >> 29) | 0

function sumIn(type: Accumulator): (word: number, digest: number, place: number) => number {
  if (type === 'S32') return (word, digest, place) => (word + termOf(digest, place)) | 0
  const format = FORMATS[type]
  const added = (word: number, term: number): number => format.write(fused(format.read(word), 1, term, format, 'RN'))
  if (type === 'F32') return (word, digest, place) => added(word, termOf(digest, place))
  return (word, digest, place) => added(word, termOf(digest, place)) | (added(word >> 16, termOf(~digest, place)) << 16)
}

/**
 * The stand-in for a warp's `A × B + C`. `factors` are the registers of A and B, and `addends` those of C. Each result
 * depends on the factors of all lanes.
 */
export function standInProduct(type: Accumulator, factors: readonly Value[], addends: readonly Value[]): Value[] {
  const ofWarp = reduction((a, b) => (a + b) | 0, digestOf(factors, LANE))
  const [digest, sum] = [digestOf([LANE], ofWarp), sumIn(type)]
  return addends.map((addend, nth) => apply((word, each) => sum(word, each, nth), addend, digest))
}

/** A tile in shared memory is made of core matrices, each with 8 rows of 16 bytes. It is two of them deep along K. */
const [CORE_ROWS, CORE_BYTES, CORES_DEEP] = [8, 16, 2]
const WARPS_IN_GROUP = 4
/**
 * The bytes from one row of a core matrix to the next, indexed by the top two bits of a descriptor. A pitch above 16
 * means that the tile is swizzled.
 */
const PITCHES = [16, 128, 64, 32]

/**
 * Gives the address of one lane's word in a core matrix. A descriptor gives its start and its two strides in units of
 * 16 bytes.
 */
function addressInTile(low: number, high: number, core: number, lane: number, isTransposed: boolean): number {
  const [start, leading, stride] = [low, low >> 16, high].map((field) => CORE_BYTES * (field & 0x3fff)) as [
    number,
    number,
    number,
  ]
  const [pitch, along, deep] = [PITCHES[high >>> 30]!, Math.floor(core / CORES_DEEP), core % CORES_DEEP]
  const inRow = pitch / CORE_BYTES
  const offset =
    inRow === 1
      ? along * stride + deep * leading
      : isTransposed
        ? (along % inRow) * CORE_BYTES + Math.floor(along / inRow) * leading + deep * stride
        : along * stride + deep * CORE_BYTES
  const plain = start + offset + pitch * (lane >> 2) + 4 * (lane & 3)
  return plain ^ (((plain >> 7) & (inRow - 1)) << 4)
}

/**
 * Loads the shared-memory tile that a wgmma descriptor describes. Each of the warpgroup's four warps loads a quarter.
 */
export function tileWords([low, high]: readonly Value[], rows: number, isTransposed: boolean): Value[] {
  const cores = (CORES_DEEP * rows) / CORE_ROWS
  return Array.from({ length: Math.ceil(cores / WARPS_IN_GROUP) }, (_, nth) => {
    const addressOf = (a: number, b: number, thread: number, rank: number, lane: number): number =>
      (rank << 24) | addressInTile(a, b, (WARPS_IN_GROUP * nth + ((thread >> 5) & 3)) % cores, lane, isTransposed)
    const address = apply(addressOf, low!, high!, special('SR_TID.X'), special('SR_CgaCtaId'), LANE)
    return load(accessAt('shared', 'read', 4, [address]), 0)
  })
}

/** The stand-in for a warpgroup's MMA, which keeps the accumulators' old values only if `accumulates` holds. */
export function standInGroupProduct(
  type: Accumulator,
  factors: readonly Value[],
  isNegated: boolean,
  addends: readonly Value[],
  accumulates: Value,
): Value[] {
  const kept = addends.map((addend) => select(accumulates, addend, ZERO, true))
  return standInProduct(type, [number(Number(isNegated)), ...factors], kept)
}
