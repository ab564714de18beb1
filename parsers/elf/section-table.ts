import { type ByteSource, sliceSource } from '../bytes/byte-source'
import { readString, sizeAt, viewOf } from '../bytes/cursor'
import { InputError } from '../errors'
import type { ElfHeader } from './header'

export const SHT_SYMTAB = 2
export const SHT_STRTAB = 3
export const SHT_RELA = 4
export const SHT_NOBITS = 8
export const SHT_REL = 9
export const SHT_SYMTAB_SHNDX = 18
export const SHF_EXECINSTR = 4
export const SHF_COMPRESSED = 0x800
/** From this number on, a symbol's section number has a special meaning, such as "absolute". */
export const SHN_LORESERVE = 0xff00
export const SHN_XINDEX = 0xffff

const ENTRY_SIZE = 64
const BYTES_PER_READ = 1 << 19

export interface Section {
  index: number
  nameOffset: number
  type: number
  flags: number
  address: bigint
  offset: number
  size: number
  link: number
  info: number
  entrySize: number
}

/** Section headers, read on demand: a dump can have a million, too many to keep as objects. */
export class SectionTable {
  /** The number of complete section headers in the file. */
  readonly count: number
  /** Where the file would end if the table were whole, or null if it is. */
  readonly intendedEnd: number | null = null
  private readonly start: number
  private readonly stride: number
  private readonly namesIndex: number

  constructor(
    private readonly source: ByteSource,
    { sectionTable }: ElfHeader,
  ) {
    this.start = sectionTable.offset
    this.stride = sectionTable.entrySize
    this.count = this.namesIndex = 0
    if (this.start === 0) return
    if (this.stride < ENTRY_SIZE)
      throw new InputError('damaged', `damaged: its section headers claim to be ${this.stride} bytes long`)

    const room = Math.max(0, Math.floor((source.size - this.start) / this.stride))
    // With 65,280 sections or more, ELF keeps the section count and the name table's index in section 0.
    const first = room > 0 ? this.read(0) : { size: 1, link: 0 }
    const stated = sectionTable.count || first.size
    this.namesIndex = sectionTable.namesIndex === SHN_XINDEX ? first.link : sectionTable.namesIndex
    this.count = Math.min(stated, room)
    if (stated > room) this.intendedEnd = this.start + stated * this.stride
  }

  at(index: number): Section {
    if (!(index >= 0 && index < this.count))
      throw new InputError('damaged', `damaged: it refers to section ${index}, but has ${this.count}`)
    return this.read(index)
  }

  all(): Section[] {
    const sections: Section[] = []
    this.scan((view, at, index) => sections.push(decodeSection(view, at, index)))
    return sections
  }

  /** The three fields that place each section in a tree, as columns. */
  columns(): { types: Uint32Array; links: Uint32Array; infos: Uint32Array } {
    const types = new Uint32Array(this.count)
    const links = new Uint32Array(this.count)
    const infos = new Uint32Array(this.count)
    this.scan((view, at, index) => {
      types[index] = view.getUint32(at + 4, true)
      links[index] = view.getUint32(at + 40, true)
      infos[index] = view.getUint32(at + 44, true)
    })
    return { types, links, infos }
  }

  contents(section: Section): ByteSource {
    return section.type === SHT_NOBITS
      ? sliceSource(this.source, 0, 0)
      : sliceSource(this.source, section.offset, section.size)
  }

  nameTable(): ByteSource {
    return this.contents(this.at(this.namesIndex))
  }

  nameOf(section: Section): string {
    return readString(this.nameTable(), section.nameOffset)
  }

  private read(index: number): Section {
    return decodeSection(viewOf(this.source.read(this.start + index * this.stride, ENTRY_SIZE)), 0, index)
  }

  private scan(visit: (view: DataView, at: number, index: number) => void): void {
    const perRead = Math.floor(BYTES_PER_READ / this.stride)
    for (let first = 0; first < this.count; first += perRead) {
      const count = Math.min(perRead, this.count - first)
      const view = viewOf(this.source.read(this.start + first * this.stride, count * this.stride))
      for (let i = 0; i < count; i++) visit(view, i * this.stride, first + i)
    }
  }
}

function decodeSection(view: DataView, at: number, index: number): Section {
  return {
    index,
    nameOffset: view.getUint32(at, true),
    type: view.getUint32(at + 4, true),
    flags: view.getUint32(at + 8, true),
    address: view.getBigUint64(at + 16, true),
    offset: sizeAt(view, at + 24),
    size: sizeAt(view, at + 32),
    link: view.getUint32(at + 40, true),
    info: view.getUint32(at + 44, true),
    entrySize: sizeAt(view, at + 56),
  }
}
