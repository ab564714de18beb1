import { unzlibSync } from 'fflate'
import { Cursor } from '../bytes/cursor'
import type { ElfFile } from '../elf/elf-file'
import { type Section, SHF_COMPRESSED } from '../elf/section-table'
import { InputError } from '../errors'
import { unpack } from '../bytes/unpack'
import { requireWithin } from '../limits'

const ELFCOMPRESS_ZLIB = 1
const ELFCOMPRESS_ZSTD = 2
/** The most that deflate makes of a byte. */
const BEST_ZLIB_RATIO = 1032

/** A debug section's contents, unpacked if it was built with `-gz`. */
export function debugBytes(elf: ElfFile, section: Section | undefined): Uint8Array {
  const stored = elf.bytes(section)
  if (!section || !(section.flags & SHF_COMPRESSED)) return stored
  const header = new Cursor(stored, 'a compressed section')
  const [method, , size] = [header.u32(), header.u32(), header.size64(), header.size64()]
  const packed = header.bytes(header.remaining)
  requireWithin('sectionBytes', size, 'it is probably damaged')
  if (method === ELFCOMPRESS_ZSTD) return unpack('zstd', packed, size)
  try {
    if (method === ELFCOMPRESS_ZLIB && size <= packed.length * BEST_ZLIB_RATIO)
      return unzlibSync(packed, { out: new Uint8Array(size) })
  } catch {
    // Reported below.
  }
  throw new InputError('damaged', 'its compressed data is damaged, or of an unknown kind')
}

/** Reads the length that starts every unit. It also says whether the unit's offsets take 4 bytes or 8. */
export function readUnitExtent(cursor: Cursor): { end: number; readOffset: () => number } {
  const short = cursor.u32()
  const readOffset = short === 0xffffffff ? () => cursor.size64() : () => cursor.u32()
  const length = short === 0xffffffff ? cursor.size64() : short
  return { end: cursor.position + Math.min(length, cursor.remaining), readOffset }
}
