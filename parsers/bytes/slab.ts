const [FIRST_WORDS, MOST_WORDS] = [1 << 11, 1 << 14]
const [NO_WORDS, NO_BYTES] = [new Int32Array(), new Uint8Array()]

/** A typed array is slow to make, so this cuts many small pieces from one. An array is freed once none of its pieces is in use. */
export class Slab {
  /** Two views of the array that has the latest piece. */
  words = NO_WORDS
  bytes = NO_BYTES
  private used = 0

  /** Makes room for some words, which start as zeros, and gives the index of the first in `words`. */
  take(count: number): number {
    if (this.used + count > this.words.length) {
      this.words = new Int32Array(Math.max(count, FIRST_WORDS, Math.min(2 * this.words.length, MOST_WORDS)))
      this.bytes = new Uint8Array(this.words.buffer)
      this.used = 0
    }
    this.used += count
    return this.used - count
  }
}
