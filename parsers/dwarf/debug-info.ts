import { Cursor, stringAt } from '../bytes/cursor'
import { littleEndian } from '../bytes/hex'
import type { ElfFile } from '../elf/elf-file'
import type { Section } from '../elf/section-table'
import { InputError } from '../errors'
import { readUnitExtent } from './unit'

const COMPILE_UNIT = 1
const FORM_IMPLICIT_CONST = 0x21
/** The attributes of a unit's root entry that say where the unit's part of each table starts. */
const Base = { strings: 0x72, addresses: 0x73, rangeLists: 0x74 }

/** An address, with where it is stored, since a relocation may apply there. */
export interface StoredAddress {
  address: bigint
  position: number
}

/** References to other entries are their positions in the section. A block reads as its length. */
export type AttributeValue = number | string | StoredAddress

export interface DebugEntry {
  position: number
  tag: number
  attributes: Map<number, AttributeValue>
}

/** Clang's DWARF 5 stores a string, an address or a list of ranges as its index in one of the unit's tables. */
interface Indexed {
  table: keyof typeof Base
  index: number
}

interface Abbreviation {
  tag: number
  /** A field with a `constant` has that value in every entry, and takes no bytes there. */
  fields: { attribute: number; form: number; constant: number | null }[]
}

function readAbbreviations(bytes: Uint8Array, start: number): Map<number, Abbreviation> {
  const cursor = new Cursor(bytes, 'the DWARF abbreviations', start)
  const table = new Map<number, Abbreviation>()
  for (let code = cursor.uleb(); code !== 0; code = cursor.uleb()) {
    const abbreviation: Abbreviation = { tag: cursor.uleb(), fields: [] }
    cursor.skip(1)
    for (
      let attribute = cursor.uleb(), form = cursor.uleb();
      form !== 0;
      attribute = cursor.uleb(), form = cursor.uleb()
    )
      abbreviation.fields.push({ attribute, form, constant: form === FORM_IMPLICIT_CONST ? cursor.sleb() : null })
    table.set(code, abbreviation)
  }
  return table
}

/** Gives a reader for each attribute form, keyed by its DW_FORM number. */
function formReaders(
  cursor: Cursor,
  unit: number,
  version: number,
  readOffset: () => number,
  strings: Uint8Array,
): Partial<Record<number, () => AttributeValue | Indexed>> {
  const indexed = (table: Indexed['table'], size?: number) => (): Indexed => ({
    table,
    index: size ? Number(littleEndian(cursor.bytes(size))) : cursor.uleb(),
  })
  const skipped = (length: number): number => cursor.bytes(length).length
  return {
    0x01: () => ({ position: cursor.position, address: cursor.u64() }),
    0x03: () => skipped(cursor.u16()),
    0x04: () => skipped(cursor.u32()),
    0x05: () => cursor.u16(),
    0x06: () => cursor.u32(),
    0x07: () => cursor.size64(),
    0x08: () => cursor.string(),
    0x09: () => skipped(cursor.uleb()),
    0x0a: () => skipped(cursor.u8()),
    0x0b: () => cursor.u8(),
    0x0c: () => cursor.u8(),
    0x0d: () => cursor.sleb(),
    0x0e: () => stringAt(strings, readOffset()),
    0x0f: () => cursor.uleb(),
    0x10: () => (version === 2 ? cursor.size64() : readOffset()),
    0x11: () => unit + cursor.u8(),
    0x12: () => unit + cursor.u16(),
    0x13: () => unit + cursor.u32(),
    0x14: () => unit + cursor.size64(),
    0x15: () => unit + cursor.uleb(),
    0x17: readOffset,
    0x18: () => skipped(cursor.uleb()),
    0x19: () => 1,
    0x1a: indexed('strings'),
    0x1b: indexed('addresses'),
    0x1e: () => skipped(16),
    0x1f: readOffset,
    0x20: () => skipped(8),
    0x22: () => cursor.uleb(),
    0x23: indexed('rangeLists'),
    0x25: indexed('strings', 1),
    0x26: indexed('strings', 2),
    0x27: indexed('strings', 3),
    0x28: indexed('strings', 4),
    0x29: indexed('addresses', 1),
    0x2a: indexed('addresses', 2),
    0x2b: indexed('addresses', 3),
    0x2c: indexed('addresses', 4),
  }
}

/** The sections that entries are read from. */
export interface DebugSections {
  info: Uint8Array
  abbreviations: Uint8Array
  strings: Uint8Array
  stringOffsets: Uint8Array
  addresses: Uint8Array
  rangeLists: Uint8Array
}

export function debugSections(
  elf: ElfFile,
  bytesOf = (section?: Section): Uint8Array => elf.bytes(section),
): DebugSections {
  return {
    info: bytesOf(elf.find('.debug_info')),
    abbreviations: bytesOf(elf.find('.debug_abbrev')),
    strings: bytesOf(elf.find('.debug_str')),
    stringOffsets: bytesOf(elf.find('.debug_str_offsets')),
    addresses: bytesOf(elf.find('.debug_addr')),
    rangeLists: bytesOf(elf.find('.debug_rnglists')),
  }
}

/** Reads an entry of a unit's address table. `own` is the unit's root entry. */
export function addressAt({ addresses }: DebugSections, own: DebugEntry, index: number): bigint {
  const base = Number(own.attributes.get(Base.addresses) ?? 0)
  return new Cursor(addresses, 'the DWARF addresses', base + 8 * index).u64()
}

/**
 * Resolves a table index to the value that a direct form would have held. It assumes the 4-byte offsets of 32-bit
 * DWARF.
 */
function lookUp(sections: DebugSections, own: DebugEntry, { table, index }: Indexed): AttributeValue {
  if (table === 'addresses') return { address: addressAt(sections, own, index), position: -1 }
  const base = Number(own.attributes.get(Base[table]) ?? 0)
  const offsets = table === 'strings' ? sections.stringOffsets : sections.rangeLists
  const offset = new Cursor(offsets, 'the DWARF offsets', base + 4 * index).u32()
  return table === 'strings' ? stringAt(sections.strings, offset) : base + offset
}

export interface DebugUnit {
  version: number
  /** Yields the unit's entries in order, each parent before its children. The first is the unit's root entry. */
  entries(): Generator<DebugEntry>
}

/** The units of code in `.debug_info`, of DWARF 2 to 5. */
export function* readDebugUnits(sections: DebugSections): Generator<DebugUnit> {
  const cursor = new Cursor(sections.info, 'the DWARF debug info')
  while (cursor.remaining > 4) {
    const start = cursor.position
    const { end } = readUnitExtent(cursor)
    const version = cursor.u16()
    if (version < 2 || version > 5) throw new InputError('unsupported', `its debug info is of DWARF version ${version}`)
    if (version < 5 || cursor.u8() === COMPILE_UNIT) yield { version, entries: () => readEntries(sections, start) }
    cursor.position = Math.max(end, cursor.position)
  }
}

function* readEntries(sections: DebugSections, unit: number): Generator<DebugEntry> {
  const cursor = new Cursor(sections.info, 'the DWARF debug info', unit)
  const { end, readOffset } = readUnitExtent(cursor)
  const version = cursor.u16()
  // Version 5 has the unit's type and the size of an address before this offset. Earlier ones have the size after it.
  cursor.skip(version === 5 ? 2 : 0)
  const abbreviations = readAbbreviations(sections.abbreviations, readOffset())
  cursor.skip(version === 5 ? 0 : 1)
  const readers = formReaders(cursor, unit, version, readOffset, sections.strings)
  let own: DebugEntry | undefined
  while (cursor.position < end) {
    const { position } = cursor
    const code = cursor.uleb()
    if (code === 0) continue
    const abbreviation = abbreviations.get(code)
    if (!abbreviation?.fields.every(({ form, constant }) => constant !== null || readers[form]))
      throw new InputError('damaged', 'its debug info has an entry of an unknown form')
    const entry: DebugEntry = { position, tag: abbreviation.tag, attributes: new Map() }
    own ??= entry
    // Indices are resolved last, because the root entry can use a table before the attribute that says where it starts.
    const indices: [number, Indexed][] = []
    for (const { attribute, form, constant } of abbreviation.fields) {
      const value = constant ?? readers[form]!()
      if (typeof value === 'object' && 'table' in value) indices.push([attribute, value])
      else entry.attributes.set(attribute, value)
    }
    for (const [attribute, index] of indices) entry.attributes.set(attribute, lookUp(sections, own, index))
    yield entry
  }
}
