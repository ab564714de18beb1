import { Decompress, decompress } from 'fzstd'
import xxhash from 'xxhashjs'
import { InputError } from '../errors'
import { requireWithin } from '../limits'
import { type ByteSource, readHead } from './byte-source'
import { Cursor, viewOf } from './cursor'

// This file decompresses the zstd data inside a binary: a fatbin's entry or an ELF section. Parsers are synchronous,
// but the reference decoder that we use for whole files can only be started asynchronously. So the fzstd package
// decodes the blocks here, and this file adds the checks that fzstd lacks.

const FRAME_MAGIC = 0xfd2fb528
const [HAS_CHECKSUM, IS_SINGLE_SEGMENT] = [0x04, 0x20]
const REPEATED_BYTE_BLOCK = 1

/** A skippable frame holds data for other programs. pzstd puts one before each real frame. */
const isSkippable = (magic: number): boolean => magic >>> 4 === 0x184d2a5

const damaged = (how: string): InputError =>
  new InputError('damaged', `its zstd data is damaged: ${how}; copy the file again`)

export function isZstd(source: ByteSource): boolean {
  const head = readHead(source, 4)
  const magic = head.length === 4 ? viewOf(head).getUint32(0, true) : 0
  return magic === FRAME_MAGIC || isSkippable(magic)
}

/** A frame's checksum is the lower half of the XXH64 of its contents. */
const checksumOf = (contents: Uint8Array): number =>
  Number.parseInt(xxhash.h64(contents.slice().buffer, 0).toString(16).slice(-8), 16)

interface Frame {
  bytes: Uint8Array
  contentSize: number | null
  windowSize: number
  checksum: number | null
}

function* framesIn(packed: Uint8Array): Generator<Frame> {
  const input = new Cursor(packed, 'its zstd data')
  while (input.remaining > 0) {
    const start = input.position
    const magic = input.u32()
    if (isSkippable(magic)) {
      input.skip(input.u32())
      continue
    }
    if (magic !== FRAME_MAGIC) throw damaged(`no frame starts at byte ${start}`)
    const descriptor = input.u8()
    const window = descriptor & IS_SINGLE_SEGMENT ? null : input.u8()
    input.skip([0, 1, 2, 4][descriptor & 3]!)
    const readSize = [
      () => (window === null ? input.u8() : null),
      () => input.u16() + 256,
      () => input.u32(),
      () => input.size64(),
    ]
    const contentSize = readSize[descriptor >> 6]!()
    const windowSize = window === null ? contentSize! : 2 ** (7 + (window >> 3)) * (8 + (window & 7))
    for (let isLast = false; !isLast;) {
      const block = input.u16() + (input.u8() << 16)
      isLast = (block & 1) === 1
      input.skip(((block >> 1) & 3) === REPEATED_BYTE_BLOCK ? 1 : block >> 3)
    }
    const checksum = descriptor & HAS_CHECKSUM ? input.u32() : null
    yield { bytes: packed.subarray(start, input.position), contentSize, windowSize, checksum }
  }
}

/** Unpacks a frame into the start of `room`, and returns the part that it filled. */
function unpackFrame({ bytes, contentSize, windowSize }: Frame, room: Uint8Array): Uint8Array {
  if (contentSize !== null && contentSize > room.length) throw damaged('it holds more than the stated size')
  // fzstd gives wrong bytes, and no error, for a copy from further back than this limit.
  const reach = Math.min(windowSize, contentSize ?? Infinity)
  requireWithin('zstdEntryWindowBytes', reach, 'unpack it with cuobjdump -xelf or objcopy --decompress-debug-sections')
  try {
    // fzstd would allocate the whole window of an empty frame, which could be huge, unless it is given a buffer.
    if (contentSize === 0) return decompress(bytes, room.subarray(0, 0))
    if (contentSize !== null) {
      // fzstd gets no output buffer here, because it compares one with `== 1`. That converts the whole buffer to a
      // string, which takes longer than decompressing.
      room.set(decompress(bytes))
      return room.subarray(0, contentSize)
    }
    let end = 0
    new Decompress((block) => {
      room.set(block, end)
      end += block.length
    }).push(bytes, true)
    return room.subarray(0, end)
  } catch (error) {
    throw damaged((error as Error).message)
  }
}

/** Unpacks every frame, since linkers that compress in parallel write several. */
export function unpackZstd(packed: Uint8Array, size: number): Uint8Array {
  const output = new Uint8Array(size)
  let end = 0
  for (const frame of framesIn(packed)) {
    const contents = unpackFrame(frame, output.subarray(end))
    end += contents.length
    if (frame.checksum !== null && checksumOf(contents) !== frame.checksum)
      throw damaged('it does not have its checksum')
  }
  if (end !== size) throw damaged(`it holds ${end} bytes, not the stated ${size}`)
  return output
}
