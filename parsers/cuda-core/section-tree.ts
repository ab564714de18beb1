import { type ByteSource, readAll } from '../bytes/byte-source'
import { viewOf } from '../bytes/cursor'
import type { Section, SectionTable } from '../elf/section-table'
import { InputError, Losses, unlessDamaged } from '../errors'
import type { MemoryRange } from './memory'
import { describePart, Part, SHT_LOUSER, TABLES, THREAD_TABLES } from './parts'
import { Row } from './row'
import { type Extent, ZeroedSectors } from './zeroed'
import { zeroedInModule } from './zeroed-module'

/** These two bounds leave room for future drivers and GPUs. */
const LONGEST_ROW = 1024
const MOST_WORDS = 4096
/** A zeroed row of these tables is kept, because its children are still useful. */
const KEPT_IF_ZEROED: readonly Part[] = [Part.sms, Part.modules]
const ZEROED = 'the dump is damaged there, with zeros in place of its bytes'

/** A dump's sections as the tree that they form: `sh_link` names the parent's table, and `sh_info` its row. */
export class SectionTree {
  /** Parts are read on demand, so this grows as damage is met. */
  readonly losses = new Losses()
  /** Whether some threads are known to be lost. */
  lacksThreads: boolean
  /** How many sections have zeros in place of their headers, and so cannot be found. */
  readonly zeroedHeaders: number
  /** Whether the dump has been found to be damaged, and not merely cut off. */
  isDamaged: boolean
  private readonly zeroed: ZeroedSectors
  private readonly types: Uint32Array
  private readonly rowsOfParents: Uint32Array
  /** Sections sorted by parent table; those of table `t` start at `firstChild[t]`. */
  private readonly children: Uint32Array
  private readonly firstChild: Uint32Array

  constructor(
    readonly sections: SectionTable,
    file: ByteSource,
  ) {
    const { types, links, infos } = sections.columns()
    const { count } = sections
    let zeroedHeaders = 0
    // Only section 0 has no type.
    for (let at = types.indexOf(0, 1); at > 0; at = types.indexOf(0, at + 1)) zeroedHeaders++
    this.zeroedHeaders = zeroedHeaders
    this.isDamaged = zeroedHeaders > 0
    this.lacksThreads = !this.hasWholeTable
    this.zeroed = new ZeroedSectors(sections, file)
    this.types = types
    this.rowsOfParents = infos
    this.firstChild = new Uint32Array(count + 2)
    this.children = new Uint32Array(count)
    for (const link of links) if (link < count) this.firstChild[link + 2]!++
    for (let table = 2; table < count + 2; table++) this.firstChild[table]! += this.firstChild[table - 1]!
    for (let index = 0; index < count; index++)
      if (links[index]! < count) this.children[this.firstChild[links[index]! + 1]!++] = index
  }

  get hasWholeTable(): boolean {
    return this.sections.intendedEnd === null && this.zeroedHeaders === 0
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

  /** Null where the part was not captured, or is lost. */
  contents(parent: Row, part: Part): ByteSource | null {
    return this.read(this.child(parent, part), part, (section) => this.withSoundEnds(section))
  }

  /** The memory that a section holds. Null if it is lost. */
  range(section: Section | null, part: Part): MemoryRange | null {
    return this.read(section, part, (whole) => ({ address: whole.address, contents: this.withSoundEnds(whole) }))
  }

  words(parent: Row, part: Part): number[] | null {
    return this.read(this.child(parent, part), part, (section) => {
      if (section.size > 4 * MOST_WORDS) throw new InputError('damaged', `it claims ${section.size} bytes`)
      const bytes = readAll(this.sections.contents(section))
      this.requireSound(section, 0, bytes)
      const view = viewOf(bytes)
      return Array.from({ length: view.byteLength >>> 2 }, (_, index) => view.getUint32(index * 4, true))
    })
  }

  /** Gives no rows if the table is lost. */
  childRows(parent: Row, part: Part): Row[] {
    return this.read(this.child(parent, part), part, (section) => this.rows(section, part)) ?? []
  }

  rootRows(part: Part): Row[] {
    return this.read(this.roots(part)[0] ?? null, part, (section) => this.rows(section, part)) ?? []
  }

  /** Records the loss of a table of threads that its parent row says must be there. */
  noteMissingThreads(what: string): void {
    this.lacksThreads = true
    if (this.hasWholeTable) this.losses.add(what, 'no section holds them')
  }

  /** Records that two tables can both be read, but contradict each other. */
  noteContradiction(what: string, how: string): void {
    this.isDamaged = this.lacksThreads = true
    this.losses.add(what, `the dump is damaged there: ${how}`)
  }

  /** Throws if a module's own tables are zeroed, since nothing in it could be trusted. Other zeros are noted. */
  checkModule(label: string, image: ByteSource): ByteSource {
    const zeroed = zeroedInModule(image)
    this.isDamaged ||= zeroed !== null
    if (zeroed === 'tables') throw new InputError('damaged', `${ZEROED}; copy or capture it again`)
    if (zeroed) this.losses.add(`some of the ${zeroed} of ${label}`, ZEROED)
    return image
  }

  /**
   * Gives a section's contents, and throws if its first or last byte lies in a zeroed part of the file. Damage can be
   * distinguished from real zeros only at those ends, where it runs on into a neighbouring section.
   */
  private withSoundEnds(section: Section): ByteSource {
    const contents = this.sections.contents(section)
    if (contents.size > 0 && section.type !== SHT_LOUSER + Part.globalMemory)
      for (const at of [0, contents.size - 1]) this.requireSound(section, at, contents.read(at, 1))
    return contents
  }

  private requireSound(section: Section, at: number, bytes: Uint8Array): void {
    if (this.zeroedIn(section, at, bytes).length > 0) throw new InputError('damaged', ZEROED)
  }

  private zeroedIn(section: Section, at: number, bytes: Uint8Array): Extent[] {
    const lost = this.zeroed.within(section, section.offset + at, bytes)
    this.isDamaged ||= lost.length > 0
    return lost
  }

  private read<T>(section: Section | null, part: Part, read: (section: Section) => T): T | null {
    return (
      section &&
      unlessDamaged(
        () => read(section),
        ({ message }) => {
          this.lacksThreads ||= THREAD_TABLES.includes(part)
          this.losses.add(describePart(part, section.index), message)
          return null
        },
      )
    )
  }

  private rows(section: Section, part: Part): Row[] {
    if (section.size === 0) return []
    const { shortestRow, mostRows } = TABLES[part]!
    const size = section.entrySize || section.size
    const count = section.size / size
    if (size < shortestRow || size > LONGEST_ROW || count > mostRows || !Number.isInteger(count))
      throw new InputError('damaged', `no driver writes ${section.size} bytes of them in rows of ${size}`)
    const bytes = readAll(this.sections.contents(section))
    const lost = this.zeroedIn(section, 0, bytes)
    if (lost.length > 0) {
      if (!KEPT_IF_ZEROED.includes(part)) throw new InputError('damaged', ZEROED)
      this.lacksThreads ||= THREAD_TABLES.includes(part)
      this.losses.add(`some of ${describePart(part, section.index)}`, ZEROED)
    }
    const view = viewOf(bytes)
    const isZeroed = (row: number): boolean => lost.some(([from, to]) => from < (row + 1) * size && to > row * size)
    return Array.from({ length: count }, (_, row) => new Row(view, row * size, size, section.index, row, isZeroed(row)))
  }

  private childrenOf(table: number): Uint32Array {
    return this.children.subarray(this.firstChild[table], this.firstChild[table + 1])
  }
}
