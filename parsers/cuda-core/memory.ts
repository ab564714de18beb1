import type { ByteSource } from '../bytes/byte-source'
import { ascending, lastAtOrBefore } from '../sorted'

export interface MemoryRange {
  address: bigint
  contents: ByteSource
}

export interface Extent {
  start: bigint
  end: bigint
}

export function rangeEnd({ address, contents }: MemoryRange): bigint {
  return address + BigInt(contents.size)
}

/**
 * Captured memory by address. For global memory the ranges are the driver's mappings, not the program's allocations.
 */
export class MemoryMap {
  readonly ranges: readonly MemoryRange[]
  /** All ranges that are known to be mapped, whether or not their bytes were captured, in order of address. */
  readonly mappings: readonly Extent[]

  constructor(
    ranges: readonly (MemoryRange | null)[],
    /** True if no memory was left out or lost, so that an address outside the mappings was really unmapped. */
    readonly isWhole = true,
    /** Memory that is mapped, though its bytes are lacking. */
    readonly withoutBytes: readonly Extent[] = [],
  ) {
    this.ranges = ranges
      .filter((range) => range !== null)
      .filter((range) => range.contents.size > 0)
      .sort((a, b) => ascending(a.address, b.address))
    const captured = this.ranges.map((range) => ({ start: range.address, end: rangeEnd(range) }))
    this.mappings = [...captured, ...withoutBytes].sort((a, b) => ascending(a.start, b.start))
  }

  /** A mapping that holds any address from `least` to `most`. */
  mappingAt(least: bigint, most = least): Extent | null {
    const below = this.mappings[lastAtOrBefore(this.mappings, most, ({ start }) => start)]
    return below && least < below.end ? below : null
  }

  get isCaptured(): boolean {
    return this.ranges.length > 0
  }

  /** The last range that starts at or below an address, whether or not it reaches that far. */
  rangeBelow(address: bigint): MemoryRange | null {
    return this.ranges[lastAtOrBefore(this.ranges, address, (range) => range.address)] ?? null
  }

  rangeAt(address: bigint): MemoryRange | null {
    const range = this.rangeBelow(address)
    return range && address < rangeEnd(range) ? range : null
  }

  /** As many of the bytes as were captured from that address on, without a gap. */
  read(address: bigint, length: number): Uint8Array {
    const bytes = new Uint8Array(length)
    let filled = 0
    while (filled < length) {
      const at = address + BigInt(filled)
      const range = this.rangeAt(at)
      if (!range) break
      const start = Number(at - range.address)
      const piece = range.contents.read(start, Math.min(length - filled, range.contents.size - start))
      bytes.set(piece, filled)
      filled += piece.length
    }
    return bytes.subarray(0, filled)
  }
}
