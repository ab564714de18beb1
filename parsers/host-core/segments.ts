import type { ByteSource } from '../bytes/byte-source'
import { Cursor, sizeAt, viewOf } from '../bytes/cursor'
import type { ElfHeader } from '../elf/header'
import { InputError } from '../errors'
import { requireWithin } from '../limits'

export const PT_LOAD = 1
export const PT_NOTE = 4

const ENTRY_SIZE = 56
/** With this many segments or more, their count moves into section 0. */
const PN_XNUM = 0xffff

export interface Segment {
  type: number
  /** Such as `r-x`. */
  permissions: string
  offset: number
  address: bigint
  fileSize: number
  memorySize: bigint
}

export function readSegments(source: ByteSource, { programTable, sectionTable }: ElfHeader): Segment[] {
  const { offset, entrySize } = programTable
  const isExtended = programTable.count === PN_XNUM
  const count = isExtended ? viewOf(source.read(sectionTable.offset + 44, 4)).getUint32(0, true) : programTable.count
  if (count > 0 && entrySize < ENTRY_SIZE)
    throw new InputError('damaged', `damaged: its program headers claim to be ${entrySize} bytes long`)
  requireWithin('segments', count, 'it is probably damaged, so take it again')
  const view = viewOf(source.read(offset, count * entrySize))
  return Array.from({ length: count }, (_, index) => {
    const at = index * entrySize
    const flags = view.getUint32(at + 4, true)
    return {
      type: view.getUint32(at, true),
      permissions: `${flags & 4 ? 'r' : '-'}${flags & 2 ? 'w' : '-'}${flags & 1 ? 'x' : '-'}`,
      offset: sizeAt(view, at + 8),
      address: view.getBigUint64(at + 16, true),
      fileSize: sizeAt(view, at + 32),
      memorySize: view.getBigUint64(at + 40, true),
    }
  })
}

/** Yields the complete ELF notes in some bytes, and stops at a note that is cut off. */
export function* readNotes(bytes: Uint8Array): Generator<{ type: number; isCore: boolean; data: Uint8Array }> {
  const cursor = new Cursor(bytes, 'a note')
  const padded = (size: number): number => Math.ceil(size / 4) * 4
  while (cursor.remaining >= 12) {
    const [nameSize, size, type] = [cursor.u32(), cursor.u32(), cursor.u32()]
    if (padded(nameSize) + padded(size) > cursor.remaining) return
    const isCore = String.fromCharCode(...cursor.bytes(padded(nameSize)).subarray(0, 4)) === 'CORE'
    yield { type, isCore, data: cursor.bytes(padded(size)).subarray(0, size) }
  }
}
