import type { BufferEvent, RecordedBuffer } from '../../parsers/record/events'
import type { ProcessRecord } from '../../parsers/record/record'
import { issuerOf, type Step } from './timeline'

/** The element types of tensors, keyed by PyTorch's numeric code for each. */
const ELEMENT_TYPES: Partial<Record<number, ElementType>> = {
  0: { name: 'uint8', size: 1 },
  1: { name: 'int8', size: 1 },
  2: { name: 'int16', size: 2 },
  3: { name: 'int32', size: 4 },
  4: { name: 'int64', size: 8 },
  5: { name: 'float16', size: 2 },
  6: { name: 'float32', size: 4 },
  7: { name: 'float64', size: 8 },
  8: { name: 'complex32', size: 4 },
  9: { name: 'complex64', size: 8 },
  10: { name: 'complex128', size: 16 },
  11: { name: 'bool', size: 1 },
  15: { name: 'bfloat16', size: 2 },
}

export interface ElementType {
  name: string
  size: number
}

/** A buffer, and the event that freed it if it was freed. */
export interface Lifetime {
  buffer: RecordedBuffer
  free: BufferEvent | null
}

export const elementTypeOf = ({ tensor }: RecordedBuffer): ElementType | null =>
  (tensor && ELEMENT_TYPES[tensor.type]) ?? null

/** Gives a buffer's size in bytes, without the padding that the allocator added to a tensor. */
export function trueSize(buffer: RecordedBuffer): bigint {
  const type = elementTypeOf(buffer)
  const size = type && buffer.tensor!.shape.reduce((product, length) => product * BigInt(length), BigInt(type.size))
  return size && size <= buffer.size ? size : buffer.size
}

export const holds = ({ address: start, size }: RecordedBuffer, address: bigint): boolean =>
  address >= start && address - start < size

export const isLiveAt = ({ buffer, free }: Lifetime, sequence: number): boolean =>
  buffer.sequence < sequence && (free === null || free.sequence > sequence)

/** Whether a buffer was freed before the host put a step on its stream. */
export function wasFreedBefore({ free }: Lifetime, step: Step): boolean {
  return free !== null && free.sequence < issuerOf(step).sequence
}

/** Every buffer that a record knows, live or freed. Times are sequence numbers. */
export class Buffers {
  /** Oldest first. */
  private readonly lifetimes: Lifetime[]

  constructor(record: ProcessRecord) {
    const known = new Map<number, Lifetime>()
    for (const buffer of record.liveBuffers()) known.set(buffer.sequence, { buffer, free: null })
    for (const events of [record.graphEvents(), record.events()])
      for (const event of events) {
        if (event.outcome === 'failed' || (event.kind !== 'allocate' && event.kind !== 'free')) continue
        const { buffer } = event
        if (event.kind === 'free') known.set(buffer.sequence, { buffer, free: event })
        else if (!known.has(buffer.sequence)) known.set(buffer.sequence, { buffer, free: null })
      }
    this.lifetimes = [...known.values()].sort((a, b) => a.buffer.sequence - b.buffer.sequence)
  }

  /** Lists the driver's allocations, but not the tensors within them, that were live at the time `sequence`. */
  mappingsAt(sequence: number): Lifetime[] {
    return this.lifetimes.filter((each) => each.buffer.kind !== 'tensor' && isLiveAt(each, sequence))
  }

  /** Lists every buffer that ever contained an address, oldest first. */
  at(address: bigint): Lifetime[] {
    return this.lifetimes.filter(({ buffer }) => holds(buffer, address))
  }

  /**
   * Finds the innermost buffer that contained an address at the time `sequence`. If the address was not allocated then,
   * gives the last buffer that had contained it.
   */
  ownerOf(address: bigint, sequence: number): Lifetime | null {
    const earlier = this.at(address).filter(({ buffer }) => buffer.sequence < sequence)
    const live = earlier.findLast((each) => isLiveAt(each, sequence))
    const last = earlier.at(-1) ?? null
    // When a tensor is freed, the allocator's segment around it stays allocated. The freed tensor is preferred to that
    // segment, because the program's pointer was to the tensor.
    return last?.buffer.kind === 'tensor' && live?.buffer.kind !== 'tensor' ? last : (live ?? last)
  }

  /**
   * Lists the buffers outside `middle` that were live at some time between its allocation and `until`, nearest first.
   */
  neighboursOf(middle: RecordedBuffer, until: number): Lifetime[] {
    const gap = ({ buffer: { address, size } }: Lifetime): number =>
      Number(address > middle.address ? address - middle.address - middle.size : middle.address - address - size)
    return this.lifetimes
      .filter(
        (each) => each.buffer.sequence < until && (each.free?.sequence ?? Infinity) > middle.sequence && gap(each) >= 0,
      )
      .sort((a, b) => gap(a) - gap(b))
  }

  /** Finds the latest driver allocation that contained an address before the time `sequence`, even if it was freed. */
  mappingOf(address: bigint, sequence: number): Lifetime | null {
    return this.at(address).findLast(({ buffer }) => buffer.kind !== 'tensor' && buffer.sequence < sequence) ?? null
  }
}
