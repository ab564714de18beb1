import { INSTRUCTION_SIZE } from '../sass/model'
import { lastAtOrBefore } from '../sorted'

const NO_BYTES = new Uint8Array(0)

/**
 * The machine code that a listing prints beside its instructions. It is kept in one buffer, because an array for each
 * instruction would take most of a listing's memory.
 */
export class Encodings {
  private bytes = NO_BYTES
  private readonly offsets: number[] = []
  /** A listing may show only the first half of an instruction. */
  private readonly lengths: number[] = []

  /** Adds a byte to an instruction's encoding. Instructions must come in ascending order. */
  append(offset: number, byte: number): void {
    if (this.offsets.at(-1) !== offset) this.startInstruction(offset)
    const index = this.offsets.length - 1
    if (this.lengths[index]! < INSTRUCTION_SIZE) this.bytes[index * INSTRUCTION_SIZE + this.lengths[index]!++] = byte
  }

  get(offset: number): Uint8Array | undefined {
    const index = lastAtOrBefore(this.offsets, offset, (each) => each)
    return this.offsets[index] === offset ? this.at(index) : undefined
  }

  /** Whether the last encoding is this instruction's, and has all its bytes. */
  isWhole(offset: number): boolean {
    return this.offsets.at(-1) === offset && this.lengths.at(-1) === INSTRUCTION_SIZE
  }

  entries(): [offset: number, bytes: Uint8Array][] {
    return this.offsets.map((offset, index) => [offset, this.at(index)])
  }

  /** Gives all encodings as one array, or null unless there are exactly `count` of them and each is complete. */
  joined(count: number): Uint8Array | null {
    const isWhole = this.lengths.length === count && this.lengths.every((length) => length === INSTRUCTION_SIZE)
    return isWhole ? this.bytes.subarray(0, count * INSTRUCTION_SIZE) : null
  }

  private at(index: number): Uint8Array {
    const start = index * INSTRUCTION_SIZE
    return this.bytes.subarray(start, start + this.lengths[index]!)
  }

  private startInstruction(offset: number): void {
    this.lengths.push(0)
    const needed = this.offsets.push(offset) * INSTRUCTION_SIZE
    if (needed <= this.bytes.length) return
    const larger = new Uint8Array(2 * needed)
    larger.set(this.bytes)
    this.bytes = larger
  }
}
