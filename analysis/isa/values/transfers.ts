import { WARP_SIZE } from '../abi'
import type { AddressSpace, Direction } from '../spaces'
import { type Access, apply, LANE, load, number, ONE, select, shuffle, store, type Value, ZERO } from './value'
import { compared, extended, IS_LEADER, RELATIONS, sum } from './words'

// These loads, stores and copies serve both SASS and PTX. A list of words always starts with the lowest.

export function accessAt(
  space: AddressSpace,
  direction: Direction,
  size: number,
  [low, high = ZERO]: readonly Value[],
): Access {
  return { space, direction, size, low: low!, high, enabled: ONE }
}

const bytesOfWords = (size: number): number[] => Array.from({ length: Math.ceil(size / 4) }, (_, nth) => 4 * nth)

export function loadedWords(access: Access, isSigned = false): Value[] {
  const words = bytesOfWords(access.size).map((byte) => load(access, byte))
  return isSigned && access.size < 4 ? [apply((word) => extended(word, 8 * access.size, true), words[0]!)] : words
}

export const storedWords = (access: Access, words: readonly Value[]): Value[] =>
  bytesOfWords(access.size).map((byte, nth) => store(access, byte, words[nth]!))

/** Copies the first `kept` bytes of a source, or all, and fills the rest of the destination with zeros. */
export function copiedWords(to: Access, from: Access, kept?: Value): Value[] {
  const words = bytesOfWords(to.size).map((byte) => {
    const word = load(from, byte)
    const part = kept && apply((bits, count) => extended(bits, 8 * Math.max(0, count - byte), false), word, kept)
    const copied = part ? select(compared(RELATIONS.GE, true, kept, number(byte + 4)), word, part, true) : word
    return select(from.enabled, copied, ZERO, true)
  })
  return storedWords(to, words)
}

/**
 * A bulk copy, such as TMA's, which happens once for the warp and not once for each lane. If `from` is null, the
 * destination's bytes become unknown.
 */
export function bulkCopied(to: Access, from: Access | null, bytes: Value, enabled = IS_LEADER): Value {
  const inputs = [to.low, to.high, enabled, bytes, from?.low ?? ZERO, from?.high ?? ZERO]
  return { kind: 'copy', inputs, to: to.space, from: from?.space ?? null }
}

const ROWS = 8

/**
 * Gives the accesses for a lane's part of an 8×8 matrix: one word of a row or, if it is transposed, 16 bits from each
 * of two rows.
 */
function matrixParts(rows: Access, matrix: number, isTransposed: boolean): Access[] {
  const part = (size: number, rowOf: (lane: number) => number, byteOf: (lane: number) => number): Access => {
    const start = shuffle(
      rows.low,
      apply((lane) => (ROWS * matrix + rowOf(lane)) % WARP_SIZE, LANE),
    )
    return accessAt('shared', rows.direction, size, [sum(start, apply(byteOf, LANE))])
  }
  const quad = (lane: number): number => lane >> 2
  if (!isTransposed) return [part(4, quad, (lane) => 4 * (lane & 3))]
  return [0, 1].map((half) =>
    part(
      2,
      (lane) => 2 * (lane & 3) + half,
      (lane) => 2 * quad(lane),
    ),
  )
}

/** Eight lanes give the addresses of each matrix's rows. */
export function loadedMatrix(rows: Access, matrix: number, isTransposed: boolean): Value {
  const [lower, upper] = matrixParts(rows, matrix, isTransposed).map((part) => load(part, 0))
  return upper ? apply((low, high) => low | (high << 16), lower!, upper) : lower!
}

export function storedMatrix(rows: Access, matrix: number, isTransposed: boolean, word: Value): Value[] {
  return matrixParts(rows, matrix, isTransposed).map((part, half) =>
    store(part, 0, half ? apply((bits) => bits >>> 16, word) : word),
  )
}
