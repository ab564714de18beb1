import type { ByteSource } from './byte-source'

const CHUNK_SIZE = 1 << 20

/** Where a signature next starts, or -1. */
export function findSignature(source: ByteSource, signature: readonly number[], from: number): number {
  // The signature often follows at once, so the first read is short.
  for (let start = from, length = 256; start < source.size; start += length, length = CHUNK_SIZE) {
    const bytes = source.read(start, Math.min(length + signature.length - 1, source.size - start))
    const at = indexIn(bytes, signature)
    if (at >= 0) return start + at
  }
  return -1
}

function indexIn(bytes: Uint8Array, signature: readonly number[]): number {
  for (let at = bytes.indexOf(signature[0]!); at >= 0; at = bytes.indexOf(signature[0]!, at + 1)) {
    let matched = 1
    while (matched < signature.length && bytes[at + matched] === signature[matched]) matched++
    if (matched === signature.length) return at
  }
  return -1
}
