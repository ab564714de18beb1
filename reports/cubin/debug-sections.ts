import { sizeAt, viewOf } from '../../parsers/bytes/cursor'
import type { Cubin, CubinFunction } from '../../parsers/cubin/cubin'
import { isRelocationTable, relocationSize, storedRelocations } from '../../parsers/cubin/links'
import type { ElfFile } from '../../parsers/elf/elf-file'
import type { Section } from '../../parsers/elf/section-table'
import type { SourceFrame } from '../../parsers/sass/model'
import { joinBytes } from '../elf-writer'
import type { Redactor } from '../redaction'
import { writePtx } from './cut-ptx'
import { type CodeLines, writeLineTable } from './line-table'
import type { Reach } from './reach'
import { sharedName } from './symbol-names'

const R_CUDA_64 = 2
/**
 * The offsets of the fields in a `.debug_frame` entry. After the marker of the 64-bit DWARF format come its length, a
 * pointer to its common part (the CIE), and its function's address.
 */
const [LENGTH_AT, COMMON_PART_AT, ADDRESS_AT] = [4, 12, 20]

/** The sections that were rewritten, each with its new contents. */
export type Rewritten = [Section, Uint8Array][]

const tablesFor = (elf: ElfFile, target: Section): Section[] =>
  elf.sections.filter((table) => isRelocationTable(table) && table.info === target.index)

function linesOf(
  { elf }: Cubin,
  fn: CubinFunction,
  changes: number[],
  at: (offset: number) => SourceFrame[],
): CodeLines {
  const rows = changes.filter((offset) => offset < fn.section.size).map((offset) => ({ offset, frames: at(offset) }))
  return {
    symbol: fn.symbolIndex,
    address: elf.symbols()[fn.symbolIndex]?.value ?? 0n,
    rows: [...rows, { offset: fn.section.size, frames: [] }],
  }
}

export const sourceLinesOf = (cubin: Cubin, fn: CubinFunction): CodeLines =>
  linesOf(cubin, fn, cubin.frameChanges(fn), (offset) => cubin.frames(fn, offset))

function lineSections(elf: ElfFile, name: string, code: CodeLines[], sizeOf: (file: string) => number): Rewritten {
  const section = elf.find(name)
  const [table] = section ? tablesFor(elf, section) : []
  if (!section || !table) return []
  const { bytes, names, relocations } = writeLineTable(code, sizeOf)
  const entries = relocations.map(({ offset, symbol }) => {
    const entry = new Uint8Array(relocationSize(table))
    entry.set(new Uint8Array(Uint32Array.of(offset, 0, R_CUDA_64, symbol).buffer))
    return entry
  })
  const strings = elf.find('.debug_str')
  const written: Rewritten = [
    [section, bytes],
    [table, joinBytes(entries)],
  ]
  return strings && names.length > 0 ? [...written, [strings, names]] : written
}

/**
 * Rewrites a `.debug_frame` section, which debuggers use to unwind the stack, with only the kept functions' entries.
 */
function frameSections(elf: ElfFile, section: Section, isKept: (table: Section, symbol: number) => boolean): Rewritten {
  const stored = elf.bytes(section)
  const view = viewOf(stored)
  const tables = tablesFor(elf, section).map((table) => ({
    table,
    byOffset: new Map(storedRelocations(elf, table).map((relocation) => [relocation.offset, relocation])),
    kept: [] as Uint8Array[],
  }))
  const pieces: Uint8Array[] = []
  let size = 0
  let common: { bytes: Uint8Array; at: number | null } | null = null
  for (let at = 0, end; at + ADDRESS_AT <= stored.length && view.getInt32(at, true) === -1; at = end) {
    end = Math.min(stored.length, at + COMMON_PART_AT + sizeAt(view, at + LENGTH_AT))
    const bytes = Uint8Array.from(stored.subarray(at, end))
    const isWanted = tables.some(({ table, byOffset }) => isKept(table, byOffset.get(at + ADDRESS_AT)?.symbol ?? -1))
    // ptxas writes each function's CIE just before its other entries.
    if (view.getBigInt64(at + COMMON_PART_AT, true) === -1n) common = { bytes, at: null }
    if (!common || !isWanted || bytes.length < ADDRESS_AT) continue
    if (common.at === null) [common.at, size] = [size, size + pieces[pieces.push(common.bytes) - 1]!.length]
    viewOf(bytes).setBigUint64(COMMON_PART_AT, BigInt(common.at), true)
    for (const { byOffset, kept } of tables)
      for (let field = ADDRESS_AT; field < bytes.length; field++) {
        const entry = byOffset.get(at + field)?.bytes
        if (entry) kept.push(joinBytes([new Uint8Array(Uint32Array.of(size + field, 0).buffer), entry.subarray(8)]))
      }
    pieces.push(bytes)
    size += bytes.length
  }
  return [[section, joinBytes(pieces)], ...tables.map(({ table, kept }): Rewritten[0] => [table, joinBytes(kept)])]
}

/**
 * Rebuilds the line tables, frame tables and PTX for the kept functions. The other debug information of a `-G` build
 * describes the types and variables of the whole module, so it is left out. Its inlined calls go into the line table.
 */
export function debugSections(
  { cubin, functions, ptx }: Reach,
  isKept: (table: Section, symbol: number) => boolean,
  redactor: Redactor,
): Rewritten {
  const { elf } = cubin
  const sizes = new Map<string, number>()
  function shared({ function: name, file, line }: SourceFrame): SourceFrame {
    const path = file && redactor.path(file)
    if (file) sizes.set(path!, cubin.sourceSize(file) ?? 0)
    return { function: name && sharedName(name, redactor), file: path, line }
  }
  const source = functions
    .map((fn) => sourceLinesOf(cubin, fn))
    .map(({ rows, ...rest }) => ({ ...rest, rows: rows.map((row) => ({ ...row, frames: row.frames.map(shared) })) }))
  // In a linked cubin, this table's "files" are the sections that hold the PTX.
  const inPtx = ({ file, line }: SourceFrame): SourceFrame => ({
    function: null,
    file: file && elf.find(file) ? file : null,
    line,
  })
  const table = cubin.ptxLines()
  const ptxLines = functions.map((fn) =>
    linesOf(cubin, fn, table?.changesIn(fn.section.index) ?? [], (offset) =>
      table!.framesAt(fn.section.index, offset).slice(0, 1).map(inPtx),
    ),
  )
  const embedded = [...ptx].filter(([, needed]) => needed.some(({ kind }) => kind === 'function'))
  return [
    ...lineSections(elf, '.debug_line', source, (file) => sizes.get(file) ?? 0),
    ...lineSections(elf, '.nv_debug_line_sass', ptxLines, () => 0),
    ...['.debug_frame', '.nv.merc.debug_frame'].flatMap((name) =>
      elf.find(name) ? frameSections(elf, elf.find(name)!, isKept) : [],
    ),
    ...embedded.map(([section, needed]): Rewritten[0] => [
      section,
      new TextEncoder().encode(writePtx(needed, redactor).replaceAll('\n', '\0')),
    ]),
  ]
}
