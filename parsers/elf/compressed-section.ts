import { Cursor } from '../bytes/cursor'
import { unpack } from '../bytes/unpack'
import { InputError } from '../errors'
import { requireWithin } from '../limits'
import type { ElfFile } from './elf-file'
import { type Section, SHF_COMPRESSED } from './section-table'

const ELFCOMPRESS_ZLIB = 1
const ELFCOMPRESS_ZSTD = 2

/** Unpacks zlib data. Null if it is damaged, or holds more than `most` bytes. */
export type Inflate = (packed: Uint8Array, most: number) => Uint8Array | null

/** A section's contents, unpacked if it was built with `-gz`. */
export function unpackedBytes(elf: ElfFile, section: Section | undefined, inflate: Inflate): Uint8Array {
  const stored = elf.bytes(section)
  if (!section || !(section.flags & SHF_COMPRESSED)) return stored
  const header = new Cursor(stored, 'a compressed section')
  const [method, , size] = [header.u32(), header.u32(), header.size64(), header.size64()]
  const packed = header.bytes(header.remaining)
  requireWithin('sectionBytes', size, 'it is probably damaged')
  if (method === ELFCOMPRESS_ZSTD) return unpack('zstd', packed, size)
  const bytes = method === ELFCOMPRESS_ZLIB ? inflate(packed, size) : null
  if (!bytes) throw new InputError('damaged', 'its compressed data is damaged, or of an unknown kind')
  return bytes
}
