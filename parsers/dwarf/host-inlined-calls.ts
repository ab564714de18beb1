import { Cursor } from '../bytes/cursor'
import type { ElfFile } from '../elf/elf-file'
import type { Section } from '../elf/section-table'
import { InputError } from '../errors'
import { lazy } from '../lazy'
import {
  addressAt,
  type DebugEntry,
  type DebugSections,
  debugSections,
  type DebugUnit,
  readDebugUnits,
} from './debug-info'
import { Attribute, type InlinedCall, nameIn, Tag } from './inlined-calls'
import type { LineTable } from './line-table'

type Range = [start: bigint, end: bigint]
type Call = Pick<InlinedCall, 'callee' | 'file' | 'line'> & { ranges: Range[] }

const NEW_BASE = 2n ** 64n - 1n
/** The kinds of entry in a list of ranges of DWARF 5. */
const Entry = {
  end: 0,
  baseIndex: 1,
  startEndIndices: 2,
  startIndexLength: 3,
  offsetPair: 4,
  base: 5,
  startEnd: 6,
  startLength: 7,
}
/**
 * How many references to follow for a name. An inlined call refers to an abstract function, which may in turn only
 * refer to its declaration.
 */
const MOST_LINKS = 4

function readOldRanges(cursor: Cursor, base: bigint): Range[] {
  const ranges: Range[] = []
  for (;;) {
    const [start, end] = [cursor.u64(), cursor.u64()]
    if (start === 0n && end === 0n) return ranges
    if (start === NEW_BASE) base = end
    else ranges.push([base + start, base + end])
  }
}

function readRangeList(cursor: Cursor, base: bigint, addressOf: (index: number) => bigint): Range[] {
  const ranges: Range[] = []
  for (let kind = cursor.u8(); kind !== Entry.end; kind = cursor.u8()) {
    if (kind === Entry.base) base = cursor.u64()
    else if (kind === Entry.offsetPair) ranges.push([base + BigInt(cursor.uleb()), base + BigInt(cursor.uleb())])
    else if (kind === Entry.startEnd) ranges.push([cursor.u64(), cursor.u64()])
    else if (kind === Entry.baseIndex) base = addressOf(cursor.uleb())
    else if (kind === Entry.startEndIndices) ranges.push([addressOf(cursor.uleb()), addressOf(cursor.uleb())])
    else if (kind === Entry.startLength || kind === Entry.startIndexLength) {
      const start = kind === Entry.startLength ? cursor.u64() : addressOf(cursor.uleb())
      ranges.push([start, start + BigInt(cursor.uleb())])
    } else throw new InputError('unsupported', 'its debug info has a range of an unknown kind')
  }
  return ranges
}

const holds = (ranges: readonly Range[], address: bigint): boolean =>
  ranges.some(([start, end]) => start <= address && address < end)

/** The inlined calls of a linked program or library. Only the units that hold an address that is asked for are read. */
export class HostInlinedCalls {
  private readonly sections: DebugSections
  private readonly oldRanges: Uint8Array

  constructor(
    elf: ElfFile,
    private readonly lines: LineTable,
    bytesOf: (section?: Section) => Uint8Array,
  ) {
    this.sections = debugSections(elf, bytesOf)
    this.oldRanges = bytesOf(elf.find('.debug_ranges'))
  }

  /** Lists the inlined calls that contain an address, innermost first. */
  around(address: bigint): Call[] {
    const unit = this.units().find(({ ranges }) => holds(ranges, address))
    return (unit?.calls() ?? []).filter(({ ranges }) => holds(ranges, address)).reverse()
  }

  private readonly units = lazy(() =>
    [...readDebugUnits(this.sections)].flatMap((unit) => {
      const [own] = unit.entries()
      return own ? { ranges: this.rangesOf(own, unit, own), calls: lazy(() => this.callsIn(unit, own)) } : []
    }),
  )

  private rangesOf({ attributes }: DebugEntry, { version }: DebugUnit, own: DebugEntry): Range[] {
    const [low, high, list] = [Attribute.lowPc, Attribute.highPc, Attribute.ranges].map((each) => attributes.get(each))
    if (typeof list === 'number') {
      const start = own.attributes.get(Attribute.lowPc)
      const base = typeof start === 'object' ? start.address : 0n
      const cursor = new Cursor(version < 5 ? this.oldRanges : this.sections.rangeLists, 'the DWARF ranges', list)
      if (version < 5) return readOldRanges(cursor, base)
      return readRangeList(cursor, base, (index) => addressAt(this.sections, own, index))
    }
    if (typeof low !== 'object') return []
    if (typeof high === 'number') return [[low.address, low.address + BigInt(high)]]
    return typeof high === 'object' ? [[low.address, high.address]] : []
  }

  private callsIn(unit: DebugUnit, own: DebugEntry): Call[] {
    const functions = new Map<unknown, DebugEntry>()
    const inlined: DebugEntry[] = []
    for (const entry of unit.entries()) {
      if (entry.tag === Tag.subprogram) functions.set(entry.position, entry)
      if (entry.tag === Tag.inlinedSubroutine) inlined.push(entry)
    }
    function nameOf(entry: DebugEntry | undefined, links: number): string | null {
      if (!entry || links === 0) return null
      const next = entry.attributes.get(Attribute.abstractOrigin) ?? entry.attributes.get(Attribute.specification)
      return nameIn(entry) ?? nameOf(functions.get(next), links - 1)
    }
    const files = this.lines.filesByUnit.get(Number(own.attributes.get(Attribute.lineTable))) ?? []
    return inlined.map((entry) => ({
      ranges: this.rangesOf(entry, unit, own),
      callee: nameOf(entry, MOST_LINKS),
      file: files[Number(entry.attributes.get(Attribute.callFile))] ?? null,
      line: Number(entry.attributes.get(Attribute.callLine)) || null,
    }))
  }
}
