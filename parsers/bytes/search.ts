import type { ByteSource } from './byte-source'

const CHUNK_SIZE = 1 << 20

/** Where a signature next starts, or -1. */
export function findSignature(source: ByteSource, signature: readonly number[], from: number): number {
  // The signature often follows at once, so the first read is short.
  for (let start = from, length = 256; start < source.size; start += length, length = CHUNK_SIZE) {
    const bytes = source.read(start, Math.min(length + signature.length - 1, source.size - start))
    for (let at = bytes.indexOf(signature[0]!); at >= 0; at = bytes.indexOf(signature[0]!, at + 1))
      if (bytes[at + 1] === signature[1] && signature.every((byte, index) => bytes[at + index] === byte))
        return start + at
  }
  return -1
}
