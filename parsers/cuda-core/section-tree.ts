import { type ByteSource, readAll } from '../bytes/byte-source'
import { sizeAt, viewOf } from '../bytes/cursor'
import type { Section, SectionTable } from '../elf/section-table'
import { InputError } from '../errors'

export const SHT_LOUSER = 0x80000000

/** Section types, counted from SHT_LOUSER. */
export const Part = {
  managedMemory: 1,
  globalMemory: 2,
  localMemory: 3,
  sharedMemory: 4,
  registers: 5,
  image: 6,
  relocatedImage: 7,
  callStack: 8,
  devices: 9,
  contexts: 10,
  sms: 11,
  grids: 12,
  blocks: 13,
  warps: 14,
  lanes: 15,
  modules: 16,
  predicates: 17,
  parameters: 18,
  uniformRegisters: 19,
  uniformPredicates: 20,
  constantBanks: 21,
  metadata: 22,
  convergenceBarriers: 23,
} as const
export type Part = (typeof Part)[keyof typeof Part]

/** No table that a driver writes comes near this size. */
const LARGEST_TABLE = 64 << 20

/** A row of a table. Rows have grown with each driver, so a field past its end is absent. */
export class Row {
  constructor(
    private readonly view: DataView,
    private readonly start: number,
    private readonly size: number,
    /** With `index`, how other sections name this row as their parent. */
    readonly table: number,
    readonly index: number,
  ) {}

  has(at: number, length: number): boolean {
    return at + length <= this.size
  }

  u32(at: number): number {
    return this.view.getUint32(this.locate(at, 4), true)
  }

  u64(at: number): bigint {
    return this.view.getBigUint64(this.locate(at, 8), true)
  }

  optionalU32(at: number): number | null {
    return this.has(at, 4) ? this.u32(at) : null
  }

  /** An index into the string table; 0, the empty string, if the field is absent. */
  stringIndex(at: number): number {
    return this.has(at, 8) ? sizeAt(this.view, this.start + at) : 0
  }

  dim3(at: number): [number, number, number] {
    return [this.u32(at), this.u32(at + 4), this.u32(at + 8)]
  }

  private locate(at: number, length: number): number {
    if (!this.has(at, length))
      throw new InputError(
        'damaged',
        `damaged: section ${this.table} has rows of ${this.size} bytes, too short for any driver`,
      )
    return this.start + at
  }
}

/** A dump's sections as the tree that they form: `sh_link` names the parent's table, and `sh_info` its row. */
export class SectionTree {
  private readonly types: Uint32Array
  private readonly rowsOfParents: Uint32Array
  /** Sections sorted by parent table; those of table `t` start at `firstChild[t]`. */
  private readonly children: Uint32Array
  private readonly firstChild: Uint32Array

  constructor(readonly sections: SectionTable) {
    const { types, links, infos } = sections.columns()
    const { count } = sections
    this.types = types
    this.rowsOfParents = infos
    this.firstChild = new Uint32Array(count + 2)
    this.children = new Uint32Array(count)
    for (const link of links) if (link < count) this.firstChild[link + 2]!++
    for (let table = 2; table < count + 2; table++) this.firstChild[table]! += this.firstChild[table - 1]!
    for (let index = 0; index < count; index++)
      if (links[index]! < count) this.children[this.firstChild[links[index]! + 1]!++] = index
  }

  /** The sections of a type that have no parent. */
  roots(part: Part): Section[] {
    return this.rootsOfType(SHT_LOUSER + part)
  }

  rootsOfType(type: number): Section[] {
    return Array.from(
      this.childrenOf(0).filter((index) => this.types[index] === type),
      (index) => this.sections.at(index),
    )
  }

  child(parent: Row, part: Part): Section | null {
    const index = this.childrenOf(parent.table).find(
      (child) => this.rowsOfParents[child] === parent.index && this.types[child] === SHT_LOUSER + part,
    )
    return index === undefined ? null : this.sections.at(index)
  }

  /** Null where the part was not captured. */
  contents(parent: Row, part: Part): ByteSource | null {
    const section = this.child(parent, part)
    return section && this.sections.contents(section)
  }

  words(parent: Row, part: Part): number[] | null {
    const section = this.child(parent, part)
    if (!section) return null
    const view = this.view(section)
    return Array.from({ length: view.byteLength >>> 2 }, (_, index) => view.getUint32(index * 4, true))
  }

  childRows(parent: Row, part: Part): Row[] {
    return this.rows(this.child(parent, part))
  }

  rows(section: Section | null | undefined): Row[] {
    if (!section || section.size === 0) return []
    const size = section.entrySize || section.size
    const view = this.view(section)
    if (size < 8) throw new InputError('damaged', `damaged: section ${section.index} has rows of ${size} bytes`)
    return Array.from(
      { length: Math.floor(section.size / size) },
      (_, row) => new Row(view, row * size, size, section.index, row),
    )
  }

  private view(section: Section): DataView {
    if (section.size > LARGEST_TABLE)
      throw new InputError('damaged', `damaged: section ${section.index} claims a table of ${section.size} bytes`)
    return viewOf(readAll(this.sections.contents(section)))
  }

  private childrenOf(table: number): Uint32Array {
    return this.children.subarray(this.firstChild[table], this.firstChild[table + 1])
  }
}
