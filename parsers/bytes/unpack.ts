import { InputError } from '../errors'
import { requireWithin } from '../limits'
import { Cursor } from './cursor'
import { unpackZstd } from './zstd-frames'

/** The most bytes that one packed byte can unpack to, in each format. */
const BEST_RATIO = { lz4: 255, zstd: 2 ** 15 }

export type Compression = keyof typeof BEST_RATIO

function damaged(compression: Compression, how: string): InputError {
  return new InputError('damaged', `its ${compression} data is damaged: ${how}; copy the file again`)
}

export function unpack(compression: Compression, packed: Uint8Array, size: number): Uint8Array {
  if (size > packed.length * BEST_RATIO[compression])
    throw damaged(compression, `${packed.length} bytes cannot hold ${size}`)
  requireWithin('sectionBytes', size, 'it is probably damaged, so copy it again')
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
