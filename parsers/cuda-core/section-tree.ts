import { type ByteSource, readAll } from '../bytes/byte-source'
import { viewOf } from '../bytes/cursor'
import type { Section, SectionTable } from '../elf/section-table'
import { InputError, Losses, unlessDamaged } from '../errors'
import type { MemoryRange } from './memory'
import { describePart, type Part, SHT_LOUSER, TABLES, THREAD_TABLES } from './parts'
import { Row } from './row'

/** Both leave room for drivers and GPUs to come. */
const LONGEST_ROW = 1024
const MOST_WORDS = 4096

/** A dump's sections as the tree that they form: `sh_link` names the parent's table, and `sh_info` its row. */
export class SectionTree {
  /** Parts are read on demand, so this grows as damage is met. */
  readonly losses = new Losses()
  /** Whether some threads are known to be lost. */
  lacksThreads: boolean
  private readonly types: Uint32Array
  private readonly rowsOfParents: Uint32Array
  /** Sections sorted by parent table; those of table `t` start at `firstChild[t]`. */
  private readonly children: Uint32Array
  private readonly firstChild: Uint32Array

  constructor(readonly sections: SectionTable) {
    const { types, links, infos } = sections.columns()
    const { count } = sections
    this.lacksThreads = sections.intendedEnd !== null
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

  /** Null where the part was not captured, or is lost. */
  contents(parent: Row, part: Part): ByteSource | null {
    return this.read(this.child(parent, part), part, (section) => this.sections.contents(section))
  }

  /** The memory that a section holds. Null if it is lost. */
  range(section: Section | null, part: Part): MemoryRange | null {
    return this.read(section, part, (whole) => ({ address: whole.address, contents: this.sections.contents(whole) }))
  }

  words(parent: Row, part: Part): number[] | null {
    return this.read(this.child(parent, part), part, (section) => {
      if (section.size > 4 * MOST_WORDS) throw new InputError('damaged', `it claims ${section.size} bytes`)
      const view = viewOf(readAll(this.sections.contents(section)))
      return Array.from({ length: view.byteLength >>> 2 }, (_, index) => view.getUint32(index * 4, true))
    })
  }

  /** None where the table is lost. */
  childRows(parent: Row, part: Part): Row[] {
    return this.read(this.child(parent, part), part, (section) => this.rows(section, part)) ?? []
  }

  rootRows(part: Part): Row[] {
    return this.read(this.roots(part)[0] ?? null, part, (section) => this.rows(section, part)) ?? []
  }

  /** For a table of threads that its parent row says must be there. */
  noteMissingThreads(what: string): void {
    this.lacksThreads = true
    if (this.sections.intendedEnd === null) this.losses.add(what, 'no section holds them')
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
    const view = viewOf(readAll(this.sections.contents(section)))
    return Array.from({ length: count }, (_, row) => new Row(view, row * size, size, section.index, row))
  }

  private childrenOf(table: number): Uint32Array {
    return this.children.subarray(this.firstChild[table], this.firstChild[table + 1])
  }
}
