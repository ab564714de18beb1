import { viewOf } from '../parsers/bytes/cursor'
import { type Section, SHN_LORESERVE } from '../parsers/elf/section-table'

/** The size in bytes of a 64-bit ELF file's header, which is also that of each section header. */
export const HEADER_SIZE = 64
export const SEGMENT_SIZE = 56

export interface NewSection extends Pick<Section, 'nameOffset' | 'type' | 'address' | 'link' | 'info' | 'entrySize'> {
  bytes: Uint8Array
  flags?: number
  alignment?: number
  /** The size of a section that takes room in memory but not in the file. */
  size?: number
}

export interface NewSegment {
  type: number
  flags: number
  alignment: number
  /**
   * The segment's sections, by their indices in the list. Null for the segment that is the table of segments itself.
   */
  sections: number[] | null
}

const aligned = (offset: number, alignment = 1): number => Math.ceil(offset / (alignment || 1)) * (alignment || 1)

/**
 * Writes a 64-bit ELF file, copying the start of its header from `header`. The sections are numbered from 1, and are
 * laid out in that order. Sections that have the same array object as their bytes share one place in the file.
 */
export function writeElf(
  header: Uint8Array,
  sections: readonly NewSection[],
  namesIndex: number,
  segments: readonly NewSegment[] = [],
): Uint8Array {
  const places = new Map<Uint8Array, number>()
  let end = HEADER_SIZE
  for (const { bytes, alignment } of sections)
    if (!places.has(bytes)) {
      places.set(bytes, aligned(end, alignment))
      end = places.get(bytes)! + bytes.length
    }
  const count = sections.length + 1
  const tableAt = aligned(end, 8)
  const segmentsAt = tableAt + count * HEADER_SIZE
  const file = new Uint8Array(segmentsAt + segments.length * SEGMENT_SIZE)
  const view = viewOf(file)
  const setWide = (at: number, value: number | bigint): void => view.setBigUint64(at, BigInt(value), true)

  file.set(header)
  setWide(32, segments.length > 0 ? segmentsAt : 0)
  setWide(40, tableAt)
  const sizes = [HEADER_SIZE, segments.length > 0 ? SEGMENT_SIZE : 0, segments.length, HEADER_SIZE]
  // A count that is too large for the header goes into section 0.
  const halves = [...sizes, count < SHN_LORESERVE ? count : 0, namesIndex]
  halves.forEach((value, nth) => view.setUint16(52 + 2 * nth, value, true))
  if (count >= SHN_LORESERVE) setWide(tableAt + 32, count)

  sections.forEach(({ bytes, flags = 0, alignment = 0, size = bytes.length, ...section }, nth) => {
    const at = tableAt + (nth + 1) * HEADER_SIZE
    view.setUint32(at, section.nameOffset, true)
    view.setUint32(at + 4, section.type, true)
    ;[flags, section.address, places.get(bytes)!, size].forEach((value, field) => setWide(at + 8 + 8 * field, value))
    view.setUint32(at + 40, section.link, true)
    view.setUint32(at + 44, section.info, true)
    setWide(at + 48, alignment)
    setWide(at + 56, section.entrySize)
    file.set(bytes, places.get(bytes))
  })

  segments.forEach(({ type, flags, alignment, sections: members }, nth) => {
    const held = members?.map((place) => sections[place]!) ?? []
    const start = held[0] ? places.get(held[0].bytes)! : segmentsAt
    const last = held.findLast(({ size }) => size === undefined)
    const stored = members ? (last ? places.get(last.bytes)! + last.bytes.length - start : 0) : file.length - start
    const loaded = held.reduce((sum, each) => (each.size ? aligned(sum, each.alignment) + each.size : sum), stored)
    const at = segmentsAt + nth * SEGMENT_SIZE
    view.setUint32(at, type, true)
    view.setUint32(at + 4, flags, true)
    ;[start, 0, 0, stored, loaded, alignment].forEach((value, field) => setWide(at + 8 + 8 * field, value))
  })
  return file
}

/** A string table that grows as strings are asked for. */
export class StringTable {
  private readonly offsets = new Map<string, number>([['', 0]])
  private size = 1

  offsetOf(text: string): number {
    if (!this.offsets.has(text)) {
      this.offsets.set(text, this.size)
      this.size += new TextEncoder().encode(text).length + 1
    }
    return this.offsets.get(text)!
  }

  bytes(): Uint8Array {
    return new TextEncoder().encode([...this.offsets.keys(), ''].join('\0'))
  }
}

export function joinBytes(pieces: readonly ArrayLike<number>[]): Uint8Array {
  const all = new Uint8Array(pieces.reduce((sum, { length }) => sum + length, 0))
  pieces.reduce((at, piece) => (all.set(piece, at), at + piece.length), 0)
  return all
}
