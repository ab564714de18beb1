/** Some bytes, at an offset from the address that was asked for. */
export interface Piece {
  offset: number
  bytes: Uint8Array
}

/** Gives those parts of a range of memory whose bytes are known. */
export type Contents = (start: bigint, length: number) => Piece[]

export const NO_CONTENTS: Contents = () => []

/** Nothing is ever mapped below the first of these addresses, and no GPU has virtual addresses beyond the second. */
export const NULL_PAGE_END = 1n << 20n
const ADDRESS_SPACE_END = 1n << 57n

export const isUnmappable = (least: bigint, most: bigint): boolean => most < NULL_PAGE_END || least >= ADDRESS_SPACE_END

/**
 * Says what an address belongs to. A `mapping` is a range that the driver mapped, and can hold many of the program's
 * buffers.
 */
export type Owner =
  { kind: 'buffer' | 'freed' | 'mapping'; start: bigint; end: bigint } | { kind: 'nobody' | 'unknown' }

/** Global memory as a launch finds it. It answers two questions apart: what is at an address, and whose it is. */
export interface AddressSpace {
  contents: Contents
  /** True if the contents are from another moment than the launch, so that a thread may have read something else. */
  mayHaveChanged: boolean
  ownerOf(address: bigint): Owner
}

/** Cuts bytes that lie at `address` down to the range from `start`, as `Contents` gives them. */
export function overlapOf(address: bigint, bytes: Uint8Array, start: bigint, length: number): Piece[] {
  const offset = Number(address - start)
  const part = offset < length ? bytes.subarray(Math.max(0, -offset), length - offset) : null
  return part?.length ? [{ offset: Math.max(0, offset), bytes: part }] : []
}

/** Memory that is just some buffers, with or without their bytes. */
export function buffersSpace(buffers: readonly { start: bigint; size: number; bytes?: Uint8Array }[]): AddressSpace {
  return {
    contents: (from, length) =>
      buffers.flatMap(({ start, bytes }) => (bytes ? overlapOf(start, bytes, from, length) : [])),
    mayHaveChanged: false,
    ownerOf(address) {
      const found = buffers.find(({ start, size }) => address >= start && address < start + BigInt(size))
      return found ? { kind: 'buffer', start: found.start, end: found.start + BigInt(found.size) } : { kind: 'nobody' }
    },
  }
}
