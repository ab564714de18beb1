import type { Bits } from './table'

/** An instruction's 128 bits, as four 32-bit numbers from the least significant. */
export type Word = Int32Array

/** A piece of at most this many bits always fits V8's small-integer representation. */
const LONGEST_PIECE = 30

/** Reads one number from the runs of bits that hold it. */
export class BitReader {
  /**
   * For each piece, from the most significant: which quarter of the word has it, where in that it starts, and its
   * length.
   */
  private readonly pieces: number[] = []

  constructor(bits: Bits) {
    for (const [first, length] of bits)
      for (let start = first, end = first + length; start < end;) {
        const taken = Math.min(end - start, 32 - (start & 31), LONGEST_PIECE)
        this.pieces.unshift(start >> 5, start & 31, taken)
        start += taken
      }
  }

  /** The result is exact for up to 53 bits. */
  read(word: Word): number {
    const { pieces } = this
    let value = 0
    for (let at = 0; at < pieces.length; at += 3) {
      const size = 1 << pieces[at + 2]!
      value = value * size + ((word[pieces[at]!]! >> pieces[at + 1]!) & (size - 1))
    }
    return value
  }

  readWide(word: Word): bigint {
    const { pieces } = this
    let value = 0n
    for (let at = 0; at < pieces.length; at += 3) {
      const size = 1 << pieces[at + 2]!
      value = value * BigInt(size) + BigInt((word[pieces[at]!]! >> pieces[at + 1]!) & (size - 1))
    }
    return value
  }
}
