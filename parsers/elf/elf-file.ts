import { type ByteSource, readAll } from '../bytes/byte-source'
import { sizeAt, stringAt, viewOf } from '../bytes/cursor'
import { InputError } from '../errors'
import { lazy, remember } from '../lazy'
import { requireWithin } from '../limits'
import { type ElfHeader, readElfHeader } from './header'
import {
  type Section,
  SectionTable,
  SHN_LORESERVE,
  SHN_XINDEX,
  SHT_REL,
  SHT_RELA,
  SHT_SYMTAB,
  SHT_SYMTAB_SHNDX,
} from './section-table'

export const STT_OBJECT = 1
export const STT_FUNC = 2

export const SYMBOL_SIZE = 24
const IF_TOO_LARGE = 'it is probably damaged, so copy it again'
/** Names can share their endings, so together they may be longer than their table, but never this many times longer. */
const MOST_NAME_SHARING = 64
const LONGEST_DECODED_TABLE = 1 << 24

export interface ElfSymbol {
  name: string
  type: number
  other: number
  section: number
  value: bigint
  size: number
}

export interface Relocation {
  offset: number
  type: number
  symbol: ElfSymbol | undefined
  /** Null where the addend is stored at the place to be relocated. */
  addend: bigint | null
}

/** An ELF image with an ordinary number of sections: a cubin, an object, a library or a program. */
export class ElfFile {
  readonly header: ElfHeader
  readonly sections: Section[]
  private readonly table: SectionTable

  constructor(readonly source: ByteSource) {
    this.header = readElfHeader(source)
    this.table = new SectionTable(source, this.header)
    const { count, intendedEnd } = this.table
    if (intendedEnd !== null)
      throw new InputError(
        'cut-off',
        `cut off: it has ${source.size} bytes, but its section table ends at ${intendedEnd} or later; copy it again`,
      )
    requireWithin('elfSections', count, IF_TOO_LARGE)
    this.sections = this.table.all()
  }

  private readonly sectionNames = lazy(() => {
    const nameAt = nameReader(readWhole(this.table.nameTable()))
    return this.sections.map(({ nameOffset }) => nameAt(nameOffset))
  })

  private readonly sectionsByName = lazy(() => new Map(this.sections.map((section) => [this.nameOf(section), section])))

  private readonly sectionsByInfo = lazy(() => {
    const groups = new Map<number, Section[]>()
    for (const section of this.sections) remember(groups, section.info, () => []).push(section)
    return groups
  })

  readonly symbols = lazy(() => this.symbolsOf(this.sections.find((section) => section.type === SHT_SYMTAB)))

  nameOf(section: Section): string {
    return this.sectionNames()[section.index]!
  }

  find(name: string): Section | undefined {
    return this.sectionsByName().get(name)
  }

  /** The sections of a type that describe another one, such as its relocations. */
  attachedTo(target: Section, type: number): Section[] {
    return (this.sectionsByInfo().get(target.index) ?? []).filter((section) => section.type === type)
  }

  contents(section: Section): ByteSource {
    return this.table.contents(section)
  }

  bytes(section: Section | undefined): Uint8Array {
    return section ? readWhole(this.contents(section)) : new Uint8Array()
  }

  symbolsOf(table: Section | undefined): ElfSymbol[] {
    if (!table) return []
    const view = this.entries(table, SYMBOL_SIZE)
    const nameAt = nameReader(this.bytes(this.sections[table.link]))
    const wideIndices = viewOf(
      this.bytes(this.sections.find(({ type, link }) => type === SHT_SYMTAB_SHNDX && link === table.index)),
    )
    const symbols: ElfSymbol[] = []
    for (let at = 0; at + SYMBOL_SIZE <= view.byteLength; at += SYMBOL_SIZE) {
      const section = view.getUint16(at + 6, true)
      const wideAt = symbols.length * 4
      const isWide = section === SHN_XINDEX && wideAt + 4 <= wideIndices.byteLength
      symbols.push({
        name: nameAt(view.getUint32(at, true)),
        type: view.getUint8(at + 4) & 0xf,
        other: view.getUint8(at + 5),
        section: isWide ? wideIndices.getUint32(wideAt, true) : section < SHN_LORESERVE ? section : 0,
        value: view.getBigUint64(at + 8, true),
        size: sizeAt(view, at + 16),
      })
    }
    return symbols
  }

  relocationsOf(target: Section): Relocation[] {
    const relocations: Relocation[] = []
    for (const table of [...this.attachedTo(target, SHT_REL), ...this.attachedTo(target, SHT_RELA)]) {
      const hasAddends = table.type === SHT_RELA
      const stride = hasAddends ? 24 : 16
      const view = this.entries(table, stride)
      for (let at = 0; at + stride <= view.byteLength; at += stride)
        relocations.push({
          offset: sizeAt(view, at),
          type: view.getUint32(at + 8, true),
          symbol: this.symbols()[view.getUint32(at + 12, true)],
          addend: hasAddends ? view.getBigInt64(at + 16, true) : null,
        })
    }
    return relocations
  }

  private entries(table: Section, stride: number): DataView {
    const contents = this.contents(table)
    requireWithin('symbols', contents.size / stride, IF_TOO_LARGE)
    return viewOf(readAll(contents))
  }
}

function readWhole(contents: ByteSource): Uint8Array {
  requireWithin('sectionBytes', contents.size, IF_TOO_LARGE)
  return readAll(contents)
}

/**
 * Gives a reader of names. It refuses a table that has lost its separators, where every name would be as long as the
 * table.
 */
function nameReader(table: Uint8Array): (offset: number) => string {
  let allowance = MOST_NAME_SHARING * table.length + 2 ** 20
  // Decoding each name separately is slow, so the table is decoded once. Nearly all tables are ASCII, where byte
  // offsets are also character offsets.
  const text = table.length <= LONGEST_DECODED_TABLE ? `${new TextDecoder().decode(table)}\0` : ''
  const isAscii = text.length === table.length + 1
  return (offset) => {
    const name = isAscii ? text.slice(offset, text.indexOf('\0', offset)) : stringAt(table, offset)
    allowance -= name.length
    if (allowance < 0) throw new InputError('damaged', 'damaged: the names in its string table run into each other')
    return name
  }
}
