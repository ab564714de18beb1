import { lazy } from '../../parsers/lazy'
import { overLimit } from '../../parsers/limits'
import type { Chunks } from './chunks'

/** zstd's own decoder, compiled to WebAssembly. Numbers are addresses and sizes in its memory. */
interface Libzstd {
  memory: { buffer: ArrayBuffer }
  malloc(size: number): number
  ZSTD_createDCtx(): number
  /** Returns 0 at the end of a frame, more than that inside one, and an error's number negated. */
  ZSTD_decompressStream(context: number, output: number, input: number): number
}

export const ZSTD_ENDED_EARLY = 'ZSTD_ENDED_EARLY'
const WINDOW_TOO_LARGE = -16
const BUFFER_SIZE = 1 << 18
/** A `ZSTD_inBuffer` or a `ZSTD_outBuffer` is three words: an address, a size and a position. */
const POSITION = 2

/**
 * Only the package's compiled WebAssembly is used, because its own loop ignores the decoder's errors, even a wrong
 * checksum.
 */
const compiledDecoder = lazy(async () => {
  const { ZSTDDecoder } = await import('zstddec/stream')
  let compiled: WebAssembly.Module | undefined
  const loader = new ZSTDDecoder()
  loader._init = ({ module }: { module: WebAssembly.Module }) => void (compiled = module)
  await loader.init()
  return compiled!
})

/** Unpacks any number of frames, and checks each one's checksum at its end. */
export async function* unpackZstdStream(packed: Iterable<Uint8Array>): Chunks {
  // Each stream gets its own instance, so nothing needs freeing, even if the stream is damaged or abandoned.
  const imports = { env: { emscripten_notify_memory_growth() {} } }
  const zstd = new WebAssembly.Instance(await compiledDecoder(), imports).exports as unknown as Libzstd
  const context = zstd.ZSTD_createDCtx()
  const [input, output] = [zstd.malloc(12), zstd.malloc(12)]
  const [inputBytes, outputBytes] = [zstd.malloc(BUFFER_SIZE), zstd.malloc(BUFFER_SIZE)]
  // Views are made anew each time, because the memory moves when it grows.
  const words = (at: number): Uint32Array => new Uint32Array(zstd.memory.buffer, at, 3)
  const heap = (): Uint8Array => new Uint8Array(zstd.memory.buffer)

  let result = 0
  for (const chunk of packed)
    for (let at = 0; at < chunk.length; at += BUFFER_SIZE) {
      const piece = chunk.subarray(at, at + BUFFER_SIZE)
      heap().set(piece, inputBytes)
      words(input).set([inputBytes, piece.length, 0])
      for (let hasMore = true; hasMore;) {
        words(output).set([outputBytes, BUFFER_SIZE, 0])
        result = zstd.ZSTD_decompressStream(context, output, input)
        if (result === WINDOW_TOO_LARGE) throw overLimit('zstdWindowBytes', 'unpack it with zstd -d --long=31')
        if (result < 0) throw new Error(`zstd's error ${-result}`)
        const filled = words(output)[POSITION]!
        hasMore = words(input)[POSITION]! < piece.length || (filled === BUFFER_SIZE && result > 0)
        if (filled > 0) yield heap().slice(outputBytes, outputBytes + filled)
      }
    }
  if (result > 0) throw Object.assign(new Error('it ends inside a frame'), { code: ZSTD_ENDED_EARLY })
}
