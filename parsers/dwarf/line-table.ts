import { Cursor, stringAt } from '../bytes/cursor'
import type { ElfFile } from '../elf/elf-file'
import type { Section } from '../elf/section-table'
import { unlessDamaged } from '../errors'
import { lazy, remember } from '../lazy'
import type { SourceFrame } from '../sass/model'
import { ascending, lastAtOrBefore } from '../sorted'
import { type DwarfStrings, type LineHeader, readLineHeader } from './line-header'
import { type LineRow, runSequence } from './line-program'
import { type Placer, placerFor } from './placement'
import { readUnitExtent } from './unit'

/** A run of code with line info. Only its extent is kept until a location in it is asked for. */
interface IndexedSequence {
  header: LineHeader
  start: number
  end: number
  rows: () => LineRow[]
}

/** A DWARF line table, with NVIDIA's record of inlined calls. Places are a section's index and an offset in it. */
export class LineTable {
  /** By path, the size that a source file had when it was compiled; 0 if the table does not say. */
  readonly fileSizes = new Map<string, number>()
  /** Why the first unit that could not be read was left out. The others are used. */
  damage: string | null = null
  private readonly bySection = new Map<number, IndexedSequence[]>()
  private readonly strings: DwarfStrings
  /** Each unit's list of files, keyed by the unit's offset in the section. */
  readonly filesByUnit = new Map<number, LineHeader['files']>()

  constructor(elf: ElfFile, section: Section, bytesOf = (each?: Section): Uint8Array => elf.bytes(each)) {
    this.strings = {
      debugStr: bytesOf(elf.find('.debug_str')),
      debugLineStr: bytesOf(elf.find('.debug_line_str')),
    }

    const bytes = bytesOf(section)
    const place = placerFor(elf, section)
    const cursor = new Cursor(bytes, 'the line table')
    while (cursor.remaining > 4) {
      const start = cursor.position
      const { end } = readUnitExtent(cursor)
      // Linkers may pad between units.
      if (end === cursor.position) continue
      unlessDamaged(
        () => this.addUnit(bytes.subarray(0, end), start, place),
        ({ message }) => void (this.damage ??= message),
      )
      cursor.position = end
    }
  }

  private addUnit(bytes: Uint8Array, unit: number, place: Placer): void {
    const cursor = new Cursor(bytes, 'the line table', unit)
    const header = readLineHeader(cursor, this.strings)
    this.filesByUnit.set(unit, header.files)
    for (const [path, size] of header.fileSizes) this.fileSizes.set(path, size)
    cursor.position = header.programStart
    while (cursor.position < header.end) {
      const { position } = cursor
      const sequence = runSequence(cursor, header, place)
      const start = sequence.rows[0]?.offset
      if (start === undefined) continue
      const rows = lazy(() => runSequence(new Cursor(bytes, 'the line table', position), header, place).rows)
      remember(this.bySection, sequence.section, () => []).push({ header, start, end: sequence.end, rows })
    }
  }

  /** The offsets in a code section at which a row starts or a sequence ends, in ascending order. */
  changesIn(section: number): number[] {
    const sequences = this.bySection.get(section) ?? []
    return [...new Set(sequences.flatMap(({ rows, end }) => [...rows().map(({ offset }) => offset), end]))].sort(
      ascending,
    )
  }

  /**
   * Gives the source frames of an instruction, innermost first. The last frame has no name, since it is the function
   * that holds the code.
   */
  framesAt(section: number, offset: number): SourceFrame[] {
    const sequence = this.bySection.get(section)?.find(({ start, end }) => start <= offset && offset < end)
    if (!sequence) return []
    const { files, inlinedNamesBase } = sequence.header
    const rows = sequence.rows()
    const frames: SourceFrame[] = []
    let index = lastAtOrBefore(rows, offset, (row) => row.offset)
    while (index >= 0) {
      const { file, line, inlinedAt, inlinedName } = rows[index]!
      const name = inlinedAt ? stringAt(this.strings.debugStr, inlinedNamesBase + inlinedName) : ''
      frames.push({ function: name || null, file: files[file] ?? null, line: line || null })
      // A call always comes before what it inlines, which also rules out cycles.
      index = inlinedAt <= index ? inlinedAt - 1 : -1
    }
    return frames
  }
}
