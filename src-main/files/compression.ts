import { pipeline, Readable } from 'node:stream'
import { createGunzip } from 'node:zlib'
import { Decompress, ZstdErrorCode } from 'fzstd'
import { type ByteSource, startsWith } from '../../parsers/bytes/byte-source'
import { zstdFrame } from '../../parsers/bytes/unpack'
import { requireWithin } from '../../parsers/limits'

type Chunks = AsyncIterable<Uint8Array>

export interface Compression {
  name: string
  magic: number[]
  unpack(packed: Iterable<Uint8Array>): Chunks
  /** Whether `unpack` failed only because its input ended early, so that what it gave until then is right. */
  endedEarly(error: Error & { code?: unknown }): boolean
}

/** A zstd block of 128 KiB can take 4 bytes, so a small slice of input bounds the output that is held at once. */
const ZSTD_SLICE = 1024
const XZ_BUF_ERROR = 8

const COMPRESSIONS: Compression[] = [
  {
    name: 'gzip',
    magic: [0x1f, 0x8b, 0x08],
    // Errors reach the reader through the last stream.
    unpack: (packed) => pipeline(Readable.from(packed), createGunzip({ chunkSize: 1 << 20 }), () => {}),
    endedEarly: ({ code }) => code === 'Z_BUF_ERROR',
  },
  {
    name: 'xz',
    magic: [0xfd, 0x37, 0x7a, 0x58, 0x5a, 0x00],
    async *unpack(packed) {
      const { XzReadableStream } = await import('xz-decompress')
      yield* new XzReadableStream(Readable.toWeb(Readable.from(packed)) as ReadableStream<Uint8Array>) as Chunks
    },
    endedEarly: ({ message }) => message.endsWith(`error code ${XZ_BUF_ERROR}`),
  },
  {
    name: 'zstd',
    magic: [0x28, 0xb5, 0x2f, 0xfd],
    async *unpack(packed) {
      const ready: Uint8Array[] = []
      const stream = new Decompress((chunk) => ready.push(chunk))
      let isFirst = true
      for (const chunk of packed) {
        if (isFirst) requireWithin('zstdWindowBytes', zstdFrame(chunk).windowSize, 'unpack it with zstd -d --long=31')
        isFirst = false
        for (let at = 0; at < chunk.length; at += ZSTD_SLICE) {
          stream.push(chunk.subarray(at, at + ZSTD_SLICE))
          yield* ready.splice(0)
        }
      }
      stream.push(new Uint8Array(), true)
      yield* ready
    },
    endedEarly: ({ code }) => code === ZstdErrorCode.UnexpectedEOF,
  },
]

export function compressionOf(source: ByteSource): Compression | undefined {
  return COMPRESSIONS.find(({ magic }) => startsWith(source, magic))
}
