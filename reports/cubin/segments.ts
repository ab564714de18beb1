import { sizeAt, viewOf } from '../../parsers/bytes/cursor'
import { hasContents, SHF_ALLOC } from '../../parsers/cubin/links'
import type { ElfFile } from '../../parsers/elf/elf-file'
import type { Section } from '../../parsers/elf/section-table'
import { type NewSegment, SEGMENT_SIZE } from '../elf-writer'

const SHF_WRITE = 1
const PF_W = 2
/** The flag of the sections of a capsule (see `.nv.merc.*`), which belong to no segment. */
const SHF_CAPSULE = 0x10000000

/** Gives a cubin's segments, each with only its kept sections. A segment that is left empty is dropped. */
export function keptSegments({ header, source }: ElfFile, kept: readonly Section[]): NewSegment[] {
  const { offset: tableAt, entrySize, count } = header.programTable
  if (entrySize !== SEGMENT_SIZE || tableAt + count * entrySize > source.size) return []
  return Array.from({ length: count }).flatMap((_, nth): NewSegment[] => {
    const view = viewOf(source.read(tableAt + nth * entrySize, entrySize))
    const [start, size] = [sizeAt(view, 8), sizeAt(view, 32)]
    const segment = { type: view.getUint32(0, true), flags: view.getUint32(4, true), alignment: sizeAt(view, 48) }
    if (start === tableAt) return [{ ...segment, sections: null }]
    const isInside = (section: Section): boolean =>
      (section.flags & (SHF_ALLOC | SHF_CAPSULE)) === SHF_ALLOC &&
      Boolean(section.flags & SHF_WRITE) === Boolean(segment.flags & PF_W) &&
      (!hasContents(section) || (section.offset >= start && section.offset < start + size))
    const sections = kept.flatMap((section, place) => (isInside(section) ? place : []))
    return sections.length > 0 ? [{ ...segment, sections }] : []
  })
}
