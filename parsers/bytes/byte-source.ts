import { InputError } from '../errors'

/** Ranged access to bytes that may not fit in memory. Reads are synchronous, since parsers run in worker threads. */
export interface ByteSource {
  readonly size: number
  /**
   * Returns exactly `length` bytes, or throws an `InputError`. Callers must not change them. To save an allocation, a
   * caller can pass a buffer of at least that length as `room`. The result may then be a view of that buffer, which the
   * next such read overwrites.
   */
  read(offset: number, length: number, room?: Uint8Array): Uint8Array
}

export function checkRange(size: number, offset: number, length: number): void {
  if (!(offset >= 0 && length >= 0 && offset + length <= size))
    throw new InputError('cut-off', `cut off or damaged: it refers to ${length} bytes at ${offset}, but holds ${size}`)
}

export function memorySource(bytes: Uint8Array): ByteSource {
  return {
    size: bytes.length,
    read(offset, length) {
      checkRange(bytes.length, offset, length)
      return bytes.subarray(offset, offset + length)
    },
  }
}

export function sliceSource(source: ByteSource, start: number, size: number): ByteSource {
  checkRange(source.size, start, size)
  return {
    size,
    read(offset, length, room) {
      checkRange(size, offset, length)
      return source.read(start + offset, length, room)
    },
  }
}

export function readAll(source: ByteSource): Uint8Array {
  return source.read(0, source.size)
}

/** The first bytes, fewer if the source is shorter. */
export function readHead(source: ByteSource, length: number): Uint8Array {
  return source.read(0, Math.min(length, source.size))
}

export function startsWith(source: ByteSource, magic: readonly number[]): boolean {
  const head = readHead(source, magic.length)
  return magic.every((byte, index) => head[index] === byte)
}
