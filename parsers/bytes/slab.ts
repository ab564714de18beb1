const [FIRST_WORDS, MOST_WORDS] = [1 << 11, 1 << 14]
const [NO_WORDS, NO_BYTES] = [new Int32Array(), new Uint8Array()]

/**
 * A bump allocator. Creating a typed array is slow, so this hands out small ranges of a large one, and starts a new
 * array when that is full.
 */
export class Slab {
  /**
   * The current array, as 32-bit words and as bytes. `take` may replace it, so read these fields after calling `take`.
   */
  words = NO_WORDS
  bytes = NO_BYTES
  private used = 0

  /** Allocates `count` zeroed 32-bit words, and returns the index in `words` at which they start. */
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
