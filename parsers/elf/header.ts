import { type ByteSource, startsWith } from '../bytes/byte-source'
import { Cursor } from '../bytes/cursor'
import { InputError } from '../errors'

export const ELF_MAGIC = [0x7f, 0x45, 0x4c, 0x46]
export const ET_CORE = 4
export const EM_CUDA = 190

const HEADER_SIZE = 64

export interface ElfHeader {
  abiVersion: number
  type: number
  machine: number
  flags: number
  programTable: { offset: number; entrySize: number; count: number }
  sectionTable: { offset: number; entrySize: number; count: number; namesIndex: number }
}

export function isElf(source: ByteSource): boolean {
  return startsWith(source, ELF_MAGIC)
}

export function readElfHeader(source: ByteSource): ElfHeader {
  if (!isElf(source)) throw new InputError('damaged', 'not an ELF image')
  if (source.size < HEADER_SIZE)
    throw new InputError('cut-off', `cut off after ${source.size} bytes, inside its ELF header; copy it again`)
  const bytes = source.read(0, HEADER_SIZE)
  if (bytes[4] !== 2 || bytes[5] !== 1)
    throw new InputError('unsupported', 'a 32-bit or big-endian ELF file; only 64-bit little-endian ones can be read')

  const cursor = new Cursor(bytes, 'the ELF header', 16)
  const type = cursor.u16()
  const machine = cursor.u16()
  cursor.skip(12)
  const programOffset = cursor.size64()
  const sectionOffset = cursor.size64()
  const flags = cursor.u32()
  cursor.skip(2)
  return {
    abiVersion: bytes[8]!,
    type,
    machine,
    flags,
    programTable: { offset: programOffset, entrySize: cursor.u16(), count: cursor.u16() },
    sectionTable: { offset: sectionOffset, entrySize: cursor.u16(), count: cursor.u16(), namesIndex: cursor.u16() },
  }
}
