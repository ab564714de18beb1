import { Cursor, stringAt } from '../bytes/cursor'
import type { ElfFile } from '../elf/elf-file'
import { InputError } from '../errors'
import { readUnitExtent } from './unit'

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

interface Abbreviation {
  tag: number
  fields: { attribute: number; form: number }[]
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
      abbreviation.fields.push({ attribute, form })
    table.set(code, abbreviation)
  }
  return table
}

/** By DW_FORM number. */
function formReaders(
  cursor: Cursor,
  unit: number,
  version: number,
  readOffset: () => number,
  strings: Uint8Array,
): Partial<Record<number, () => AttributeValue>> {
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
    0x20: () => skipped(8),
  }
}

/** The entries of `.debug_info` in order, a parent before its children. It reads DWARF 2 to 4, which is what ptxas writes. */
export function* readDebugEntries(elf: ElfFile): Generator<DebugEntry> {
  const cursor = new Cursor(elf.bytes(elf.find('.debug_info')), 'the DWARF debug info')
  const abbreviationBytes = elf.bytes(elf.find('.debug_abbrev'))
  const strings = elf.bytes(elf.find('.debug_str'))
  while (cursor.remaining > 4) {
    const unit = cursor.position
    const { end, readOffset } = readUnitExtent(cursor)
    const version = cursor.u16()
    if (version < 2 || version > 4) throw new InputError('unsupported', `its debug info is of DWARF version ${version}`)
    const abbreviations = readAbbreviations(abbreviationBytes, readOffset())
    cursor.skip(1)
    const readers = formReaders(cursor, unit, version, readOffset, strings)
    while (cursor.position < end) {
      const { position } = cursor
      const code = cursor.uleb()
      if (code === 0) continue
      const abbreviation = abbreviations.get(code)
      if (!abbreviation?.fields.every(({ form }) => readers[form]))
        throw new InputError('damaged', 'its debug info has an entry of an unknown form')
      yield {
        position,
        tag: abbreviation.tag,
        attributes: new Map(abbreviation.fields.map(({ attribute, form }) => [attribute, readers[form]!()])),
      }
    }
  }
}
