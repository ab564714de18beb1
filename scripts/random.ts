const PRIME = 4_294_967_291n

/** Seeded, so that a run can be repeated. */
export class Random {
  private state: number

  constructor(seed: bigint) {
    // The state must not be 0. Multiplying spreads nearby seeds apart, and doing so modulo a prime keeps distinct seeds
    // distinct.
    this.state = Number((((seed % (PRIME - 1n)) + 1n) * 2_654_435_761n) % PRIME)
  }

  below(limit: number): number {
    this.state ^= this.state << 13
    this.state ^= this.state >>> 17
    this.state ^= this.state << 5
    return Math.floor(((Math.imul(this.state, 0x9e3779b1) >>> 0) / 2 ** 32) * limit)
  }

  pick<T>(items: readonly T[]): T {
    return items[this.below(items.length)]!
  }

  bits(width: number): bigint {
    let value = 0n
    for (let filled = 0; filled < width; filled += 32) value = (value << 32n) | BigInt(this.below(2 ** 32))
    return BigInt.asUintN(width, value)
  }

  /** At most `count` of the items, evenly spread. */
  sample<T>(items: readonly T[], count: number): T[] {
    if (items.length <= count) return [...items]
    return Array.from(
      { length: count },
      (_, index) => items[Math.floor((index * items.length + this.below(items.length)) / count)]!,
    )
  }
}
