import type { ByteSource } from '../bytes/byte-source'
import { isRelocationTable, SHF_ALLOC, storedRelocations } from '../cubin/links'
import { ElfFile } from '../elf/elf-file'
import { readElfHeader } from '../elf/header'
import { type Section, SHF_EXECINSTR, SHT_NOBITS, SHT_SYMTAB } from '../elf/section-table'
import { lastAtOrBefore } from '../sorted'
import type { Extent } from './zeroed'

/** The low 24 bits of a code section's `info` are its symbol's number. The bits above count its registers. */
const SYMBOL_IN_INFO = 0xffffff
const BLOCK_SIZE = 512
const CHUNK_SIZE = 1 << 18
/**
 * A section counts as zeroed if a run of zeros covers this many of its bytes. No intact table has so many zeros at its
 * start or its end.
 */
const LEAST_OVERLAP = 128
const TABLE = /^\.(?:symtab|strtab|shstrtab|rela?\.text|nv\.info)/
const LINE_INFO = /^\.(?:debug_(?:line|str)|nv_debug_line)/

const isData = (flags: number): boolean => (flags & (SHF_ALLOC | SHF_EXECINSTR)) === SHF_ALLOC

function zeroRuns(image: ByteSource): Extent[] {
  const runs: Extent[] = []
  // One buffer is reused for all chunks, because allocating a module's tens of megabytes takes longer than reading
  // them.
  const room = new Uint8Array(Math.min(CHUNK_SIZE, image.size))
  for (let start = 0; start < image.size; start += CHUNK_SIZE) {
    const bytes = image.read(start, Math.min(CHUNK_SIZE, image.size - start), room)
    for (let block = 0; block + BLOCK_SIZE <= bytes.length; block += BLOCK_SIZE) {
      let at = block
      while (at < block + BLOCK_SIZE && bytes[at] === 0) at++
      if (at < block + BLOCK_SIZE) continue
      const last = runs.at(-1)
      if (last?.[1] === start + block) last[1] += BLOCK_SIZE
      else runs.push([start + block, start + at])
    }
  }
  return runs
}

/**
 * Whether the zeros in a symbol table are only blanked symbols. A cubin that was cut down to one kernel, as a
 * reproducer's is, has those in place of the other kernels' symbols. Zeros count as such blanks if they stay inside the
 * table, and nothing refers to a symbol among them.
 */
function hasOnlyBlanks(elf: ElfFile, table: Section, runs: readonly Extent[]): boolean {
  const [start, end] = [table.offset, table.offset + table.size]
  if (runs.some(([from, to]) => from < end && to > start && (from < start || to > end))) return false
  const symbols = elf.symbolsOf(table)
  const referred = elf.sections.flatMap((section) => {
    if (section.flags & SHF_EXECINSTR) return section.info & SYMBOL_IN_INFO
    const isOwn = isRelocationTable(section) && section.link === table.index
    return isOwn ? storedRelocations(elf, section).map(({ symbol }) => symbol) : []
  })
  return referred.every((index) => index === 0 || Boolean(symbols[index]?.name))
}

/**
 * Names the most important kind of section that has zeros where a cubin never does. Constants and variables are not
 * checked, since they often are zero.
 */
export function zeroedInModule(image: ByteSource): 'tables' | 'code' | 'line info' | null {
  const runs = zeroRuns(image)
  if (runs.length === 0) return null
  const isHit = (offset: number, size: number): boolean => {
    const [start = 0, end = 0] = runs[lastAtOrBefore(runs, offset + size - LEAST_OVERLAP, ([from]) => from)] ?? []
    return Math.min(end, offset + size) - Math.max(start, offset) >= LEAST_OVERLAP
  }
  const { offset, count, entrySize } = readElfHeader(image).sectionTable
  if (isHit(offset, count * entrySize)) return 'tables'
  const elf = new ElfFile(image)
  const hit = elf.sections
    .filter(({ type, flags, offset, size }) => type !== SHT_NOBITS && !isData(flags) && isHit(offset, size))
    .filter((section) => section.type !== SHT_SYMTAB || !hasOnlyBlanks(elf, section, runs))
  const names = hit.map((section) => elf.nameOf(section))
  // A section has no name if the table of names was zeroed.
  if (names.some((name) => name === '' || TABLE.test(name))) return 'tables'
  if (hit.some(({ flags }) => flags & SHF_EXECINSTR)) return 'code'
  return names.some((name) => LINE_INFO.test(name)) ? 'line info' : null
}
