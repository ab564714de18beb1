import { type ByteSource, sliceSource } from '../bytes/byte-source'
import { viewOf } from '../bytes/cursor'
import { findSignature } from '../bytes/search'
import { isCubin } from '../cubin/cubin'
import { ElfFile } from '../elf/elf-file'
import { ELF_MAGIC, readElfHeader } from '../elf/header'
import { SHT_NOBITS } from '../elf/section-table'
import { unlessDamaged } from '../errors'

/** Global memory comes first and can take hundreds of GiB. All else lies within this distance of the section table. */
const SEARCHED_BYTES = 8 * 2 ** 30
const MOST_CANDIDATES = 1 << 16
/**
 * How far past a module to search for the SM table. Only the launches and their parameters lie between a device's last
 * module and that table.
 */
const SM_TABLE_REACH = 1 << 20
/** The sizes of an SM's row in drivers 555, 565 and 580. Earlier drivers keep no exception there. */
const SM_ROW_SIZES = [24, 40, 48]
const FEWEST_SMS = 8
/**
 * Sections of these types have a size but no bytes in the file. The last four are NVIDIA's, for global, local and
 * shared memory.
 */
const WITHOUT_CONTENTS = [0, SHT_NOBITS, 0x70000007, 0x70000009, 0x7000000a, 0x70000015]

/** An exception from an SM's row, which is all that a cut-off dump has left of its threads. */
export interface SalvagedException {
  sm: number
  /** A CUDBGException_t. */
  exception: number
  errorPc: bigint | null
}

export interface Salvage {
  cubins: ByteSource[]
  exceptions: SalvagedException[]
}

interface FoundCubin {
  start: number
  size: number
  isLoaded: boolean
}

/** Finds the parts that can be recognised by their own bytes, in a dump whose section table is lost. */
export function salvageDump(source: ByteSource): Salvage {
  const found = findCubins(source)
  // A full dump has each module twice: as built, and then as loaded. Only the loaded copy is kept.
  const distinct = found.filter(({ start, size, isLoaded }, nth) => {
    const next = found[nth + 1]
    return isLoaded || next?.start !== start + size || next.size !== size
  })
  const exceptions = found.flatMap(({ start, size }, nth) => {
    const gap = (found[nth + 1]?.start ?? source.size) - start - size
    return findExceptions(source.read(start + size, Math.min(gap, SM_TABLE_REACH)))
  })
  return { cubins: distinct.map(({ start, size }) => sliceSource(source, start, size)), exceptions }
}

function findCubins(source: ByteSource): FoundCubin[] {
  // The driver writes the ELF header first, and it already gives the offset at which the section table was going to be.
  const intendedSize = Math.max(source.size, readElfHeader(source).sectionTable.offset)
  const found: FoundCubin[] = []
  let from = Math.max(ELF_MAGIC.length, intendedSize - SEARCHED_BYTES)
  for (let tried = 0; tried < MOST_CANDIDATES; tried++) {
    const start = findSignature(source, ELF_MAGIC, from)
    if (start < 0) break
    const cubin = unlessDamaged(
      () => cubinAt(source, start),
      () => null,
    )
    if (cubin) found.push(cubin)
    from = start + (cubin?.size ?? ELF_MAGIC.length)
  }
  return found
}

function cubinAt(source: ByteSource, start: number): FoundCubin | null {
  const rest = sliceSource(source, start, source.size - start)
  if (!isCubin(rest)) return null
  const { header, sections } = new ElfFile(rest)
  const { programTable, sectionTable } = header
  const tablesEnd = Math.max(
    programTable.offset + programTable.count * programTable.entrySize,
    sectionTable.offset + sections.length * sectionTable.entrySize,
  )
  const size = sections
    .filter(({ type }) => !WITHOUT_CONTENTS.includes(type))
    .reduce((end, section) => Math.max(end, section.offset + section.size), tablesEnd)
  return sections.length > 1 && size <= rest.size
    ? { start, size, isLoaded: sections.some(({ address }) => address !== 0n) }
    : null
}

/** The table of SMs is a run of rows that start with 0, 1, 2 and so on, each followed by a word of padding. */
function findExceptions(bytes: Uint8Array): SalvagedException[] {
  const view = viewOf(bytes)
  const isRow = (at: number, id: number): boolean =>
    at + SM_ROW_SIZES[0]! <= bytes.length &&
    view.getUint32(at, true) === id &&
    view.getUint32(at + 4, true) === 0 &&
    view.getUint32(at + 12, true) <= 1
  for (let start = 0; start < bytes.length; start++)
    for (const size of SM_ROW_SIZES) {
      let count = 0
      while (isRow(start + count * size, count)) count++
      if (count < FEWEST_SMS) continue
      return Array.from({ length: count }, (_, sm) => {
        const at = start + sm * size
        const errorPc = view.getUint32(at + 12, true) ? view.getBigUint64(at + 16, true) : null
        return { sm, exception: view.getUint32(at + 8, true), errorPc }
      }).filter(({ exception }) => exception !== 0)
    }
  return []
}
