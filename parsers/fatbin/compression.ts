import { decompress } from 'fzstd'
import { Cursor } from '../bytes/cursor'
import { InputError } from '../errors'

const LARGEST_OUTPUT = 2 ** 30
/** The most that a byte can become in each format. */
const BEST_RATIO = { lz4: 255, zstd: 2 ** 15 }
const ZSTD_MAGIC = 0xfd2fb528

export type Compression = keyof typeof BEST_RATIO

function damaged(compression: Compression, how: string): InputError {
  return new InputError('damaged', `its ${compression} data is damaged: ${how}; copy the file again`)
}

export function unpack(compression: Compression, packed: Uint8Array, size: number): Uint8Array {
  if (size > packed.length * BEST_RATIO[compression])
    throw damaged(compression, `${packed.length} bytes cannot hold ${size}`)
  if (size > LARGEST_OUTPUT)
    throw new InputError('unsupported', `it unpacks to ${size} bytes, over the limit of 1 GiB; use cuobjdump -xelf`)
  return compression === 'lz4' ? unpackLz4(packed, size) : unpackZstd(packed, size)
}

/** One LZ4 block: runs of literal bytes, each but the last followed by a copy of earlier output. */
function unpackLz4(packed: Uint8Array, size: number): Uint8Array {
  const input = new Cursor(packed, 'its lz4 data')
  const output = new Uint8Array(size)
  let end = 0
  function readLength(nibble: number, least: number): number {
    let length = nibble + least
    if (nibble === 15) for (let more = 255; more === 255; length += more) more = input.u8()
    if (end + length > size) throw damaged('lz4', `it holds more than the stated ${size} bytes`)
    return length
  }
  while (input.remaining > 0) {
    const token = input.u8()
    const literals = input.bytes(readLength(token >> 4, 0))
    output.set(literals, end)
    end += literals.length
    if (input.remaining === 0) break
    const distance = input.u16()
    if (distance === 0 || distance > end) throw damaged('lz4', 'it copies from before its start')
    // A copy may overlap its own output, so it goes byte by byte.
    for (const stop = end + readLength(token & 15, 4); end < stop; end++) output[end] = output[end - distance]!
  }
  if (end !== size) throw damaged('lz4', `it holds ${end} bytes, not the stated ${size}`)
  return output
}

/** The size that a zstd frame states, if it does. */
function zstdContentSize(packed: Uint8Array): number | null {
  const header = new Cursor(packed, 'its zstd data')
  if (header.u32() !== ZSTD_MAGIC) throw damaged('zstd', 'it starts with no frame')
  const descriptor = header.u8()
  const singleSegment = (descriptor & 0x20) !== 0
  header.skip((singleSegment ? 0 : 1) + [0, 1, 2, 4][descriptor & 3]!)
  const sizeField = descriptor >> 6
  if (sizeField === 0) return singleSegment ? header.u8() : null
  return sizeField === 1 ? header.u16() + 256 : sizeField === 2 ? header.u32() : header.size64()
}

function unpackZstd(packed: Uint8Array, size: number): Uint8Array {
  const stated = zstdContentSize(packed) ?? size
  if (stated !== size) throw damaged('zstd', `it holds ${stated} bytes, not the stated ${size}`)
  try {
    // Given a buffer, the library allocates nothing by the frame's word.
    return decompress(packed, new Uint8Array(size))
  } catch (error) {
    throw damaged('zstd', error instanceof Error ? error.message : String(error))
  }
}
