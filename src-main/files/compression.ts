import { finished } from 'node:stream/promises'
import { createGunzip } from 'node:zlib'
import { type ByteSource, startsWith } from '../../parsers/bytes/byte-source'
import { isZstd } from '../../parsers/bytes/zstd-frames'
import { InputError } from '../../parsers/errors'
import { overLimit } from '../../parsers/limits'
import type { Chunks } from './chunks'
import { unpackZstdStream, ZSTD_ENDED_EARLY } from './zstd-stream'

export interface Compression {
  name: string
  recognises: (source: ByteSource) => boolean
  unpack(packed: Iterable<Uint8Array>): Chunks
  /** Whether `unpack` failed only because its input ended early, so that what it gave until then is right. */
  endedEarly(error: Error & { code?: unknown }): boolean
}

/** These are result codes of XZ Embedded. */
const [XZ_UNSUPPORTED_CHECK, XZ_MEMLIMIT_ERROR, XZ_OPTIONS_ERROR, XZ_BUF_ERROR] = [2, 4, 6, 8]

const xzResult = ({ message }: Error): number => Number(/error code (\d+)$/.exec(message)?.[1])

/** The stream is fed by hand, since a piped stream that fails drops what it had unpacked before the damage. */
async function* unpackGzip(packed: Iterable<Uint8Array>): Chunks {
  const ready: Uint8Array[] = []
  const stream = createGunzip({ chunkSize: 1 << 20 }).on('data', (chunk: Buffer) => ready.push(chunk))
  let failure: Error | undefined
  const ended = finished(stream).catch((error: Error) => void (failure = error))
  try {
    for (const chunk of packed) {
      await new Promise<void>((resolve) => {
        const proceed = (): void => resolve(void stream.off('close', proceed))
        stream.once('close', proceed).write(chunk, proceed)
      })
      yield* ready.splice(0)
      if (stream.destroyed) break
    }
    stream.end()
    await ended
    yield* ready
    if (failure) throw failure
  } finally {
    stream.destroy()
  }
}

async function* unpackXz(packed: Iterable<Uint8Array>): Chunks {
  const { XzReadableStream } = await import('xz-decompress')
  const chunks = packed[Symbol.iterator]()
  let isAbandoned = false
  function pull(controller: ReadableStreamDefaultController<Uint8Array>): void {
    const next = isAbandoned ? null : chunks.next()
    if (!next || next.done) controller.close()
    else controller.enqueue(next.value)
  }
  const reader = new XzReadableStream(new ReadableStream({ pull }, { highWaterMark: 0 })).getReader()
  try {
    for (let next; !(next = await reader.read()).done;) yield next.value
  } catch (error) {
    const result = xzResult(error as Error)
    if (result === XZ_MEMLIMIT_ERROR) throw overLimit('xzDictionaryBytes', 'unpack it with xz -d')
    if (result !== XZ_OPTIONS_ERROR && result !== XZ_UNSUPPORTED_CHECK) throw error
    throw new InputError('unsupported', 'its xz data uses a filter or a check that is not read; unpack it with xz -d')
  } finally {
    // If it is cancelled during a read, the library frees its memory twice. So it is given no more input, and left to
    // fail.
    isAbandoned = true
    while (!(await reader.read().catch(() => ({ done: true }))).done);
  }
}

const COMPRESSIONS: Compression[] = [
  {
    name: 'gzip',
    recognises: (source) => startsWith(source, [0x1f, 0x8b, 0x08]),
    unpack: unpackGzip,
    endedEarly: ({ code }) => code === 'Z_BUF_ERROR',
  },
  {
    name: 'xz',
    recognises: (source) => startsWith(source, [0xfd, 0x37, 0x7a, 0x58, 0x5a, 0x00]),
    unpack: unpackXz,
    endedEarly: (error) => xzResult(error) === XZ_BUF_ERROR,
  },
  {
    name: 'zstd',
    recognises: isZstd,
    unpack: unpackZstdStream,
    endedEarly: ({ code }) => code === ZSTD_ENDED_EARLY,
  },
]

export function compressionOf(source: ByteSource): Compression | undefined {
  return COMPRESSIONS.find(({ recognises }) => recognises(source))
}
