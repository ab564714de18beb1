import { type ByteSource, memorySource } from '../../parsers/bytes/byte-source'

export type Chunks = AsyncIterable<Uint8Array>

const CHUNK_SIZE = 1 << 16

/** `report` is told how many bytes have been read. */
export function* chunksOf(source: ByteSource, report: (done: number) => void = () => {}): Generator<Uint8Array> {
  for (let offset = 0; offset < source.size; offset += CHUNK_SIZE) {
    report(offset)
    yield source.read(offset, Math.min(CHUNK_SIZE, source.size - offset))
  }
}

/**
 * Passes chunks through, but first shows `onHead` at least their first `size` bytes, or all if there are fewer. If
 * `onHead` returns false, nothing is passed on.
 */
export async function* afterHead(
  chunks: Chunks | Iterable<Uint8Array>,
  size: number,
  onHead: (head: ByteSource) => boolean,
): AsyncGenerator<Uint8Array> {
  let head: Buffer | null = Buffer.alloc(0)
  for await (const chunk of chunks) {
    if (!head) yield chunk
    else if ((head = Buffer.concat([head, chunk])).length >= size) {
      if (!onHead(memorySource(head))) return
      yield head
      head = null
    }
  }
  if (head && onHead(memorySource(head))) yield head
}
