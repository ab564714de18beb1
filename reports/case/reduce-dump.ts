import { gridOf, type OpenedDump } from '../../analysis/workspace/opened-dump'
import { readAll } from '../../parsers/bytes/byte-source'
import { viewOf } from '../../parsers/bytes/cursor'
import { type MemoryRange, rangeEnd } from '../../parsers/cuda-core/memory'
import { Part, SHT_LOUSER } from '../../parsers/cuda-core/parts'
import type { Row } from '../../parsers/cuda-core/row'
import type { Warp } from '../../parsers/cuda-core/threads'
import { EM_CUDA, ET_CORE } from '../../parsers/elf/header'
import { type Section, SHT_STRTAB } from '../../parsers/elf/section-table'
import { unlessDamaged } from '../../parsers/errors'
import { ascending } from '../../parsers/sorted'
import { sharedData } from '../cubin/strings'
import { HEADER_SIZE, writeElf } from '../elf-writer'
import { WIDEST_SCALAR } from '../privacy/withhold'
import type { Redactor } from '../redaction'

/**
 * The tables that record where every thread stopped. They are always kept, since their size depends on the GPU and not
 * on the program's memory.
 */
const TABLES = ['metadata', 'devices', 'contexts', 'grids', 'constantBanks', 'sms', 'blocks', 'warps', 'lanes'] as const
const WARP_STATE = [Part.uniformRegisters, Part.uniformPredicates, Part.convergenceBarriers]
const LANE_STATE = [Part.registers, Part.predicates, Part.callStack]
/** This many bytes of global memory are kept on each side of an address of interest. */
const REACH = 512n
/** The most bytes of shared and local memory, together, that a case keeps. */
const MOST_MEMORY = 16 << 20

const SECTION_NAMES = new TextEncoder().encode('\0.shstrtab\0.strtab\0')
const NAME_AT = { none: 0, names: 1, strings: 11 }

type Piece = Pick<Section, 'index' | 'type' | 'address' | 'link' | 'info' | 'entrySize' | 'nameOffset'> & {
  bytes: Uint8Array
}

export interface Reduction {
  /** The warps whose registers and call stacks are kept. */
  warps: Warp[]
  /** Global memory is kept around these addresses, along with the warps' own memory. Null keeps no memory at all. */
  memoryAround: bigint[] | null
}

const loosePiece = (type: number, bytes: Uint8Array, known: Partial<Piece>): Piece => ({
  index: -1,
  type,
  address: 0n,
  link: 0,
  info: 0,
  entrySize: 0,
  nameOffset: NAME_AT.none,
  bytes,
  ...known,
})

function globalWindows({ dump }: OpenedDump, addresses: bigint[]): Piece[] {
  const windows: { range: MemoryRange; start: bigint; end: bigint }[] = []
  for (const address of [...addresses].sort(ascending)) {
    // For an address just past a mapping, the end of that mapping is kept.
    const range = dump.globalMemory().rangeBelow(address)
    if (!range) continue
    const start = address - REACH > range.address ? address - REACH : range.address
    const end = address + REACH < rangeEnd(range) ? address + REACH : rangeEnd(range)
    const last = windows.at(-1)
    if (last?.range === range && start <= last.end) last.end = end
    else if (start < end) windows.push({ range, start, end })
  }
  return windows.map(({ range, start, end }) =>
    loosePiece(
      SHT_LOUSER + Part.globalMemory,
      range.contents.read(Number(start - range.address), Number(end - start)),
      {
        address: start,
      },
    ),
  )
}

/**
 * Counts the bytes of a launch's arguments before the first struct. The rest is cut off rather than zeroed, because
 * zeros would be mistaken for the struct's value.
 */
function scalarArgumentBytes(dump: OpenedDump, warp: Warp): number {
  const grid = gridOf(warp)
  const origin = dump.kernelOf(grid)?.origin
  const parameters = origin && 'cubin' in origin ? origin.cubin.attributes(origin.entry)?.parameters : null
  if (!grid || !parameters) return 0
  const struct = parameters.find(({ size }) => size > WIDEST_SCALAR)
  const last = parameters.at(-1)
  return Math.max(0, (struct?.offset ?? (last ? last.offset + last.size : 0)) - grid.parametersOffset)
}

function choosePieces(dump: OpenedDump, { warps, memoryAround }: Reduction, redactor: Redactor): Piece[] {
  const { tree } = dump.dump
  const { sections } = tree
  const pieces = new Map<number, Piece>()
  function keep(section: Section | null, most = Infinity): number {
    if (!section || pieces.has(section.index)) return 0
    const bytes = unlessDamaged(
      () => sections.contents(section).read(0, Math.min(section.size, most)),
      () => null,
    )
    if (!bytes) return 0
    pieces.set(section.index, { ...section, nameOffset: NAME_AT.none, bytes })
    return bytes.length
  }
  const tableTypes = new Set(TABLES.map((name) => SHT_LOUSER + Part[name]))
  sections.columns().types.forEach((type, index) => tableTypes.has(type) && keep(sections.at(index)))

  let memoryLeft = memoryAround ? MOST_MEMORY : 0
  function keepMemory(row: Row, part: Part): void {
    const section = tree.child(row, part)
    if (section && section.size <= memoryLeft) memoryLeft -= keep(section)
  }
  for (const warp of warps) {
    const launch = tree.childRows(warp.device.row, Part.grids).find((row) => row.u64(0) === warp.block.gridId)
    if (launch) keep(tree.child(launch, Part.parameters), memoryAround ? Infinity : scalarArgumentBytes(dump, warp))
    for (const part of WARP_STATE) keep(tree.child(warp.row, part))
    keepMemory(warp.block.row, Part.sharedMemory)
    for (const lane of tree.childRows(warp.row, Part.lanes)) {
      for (const part of LANE_STATE) keep(tree.child(lane, part))
      keepMemory(lane, Part.localMemory)
    }
  }
  const strings = dump.dump.strings()
  return [
    loosePiece(SHT_STRTAB, SECTION_NAMES, { nameOffset: NAME_AT.names }),
    ...(strings
      ? [loosePiece(SHT_STRTAB, sharedData(readAll(strings), redactor), { nameOffset: NAME_AT.strings })]
      : []),
    ...[...pieces.values()].sort((a, b) => a.index - b.index),
    ...globalWindows(dump, memoryAround ?? []),
  ]
}

function coreHeader(): Uint8Array {
  const header = new Uint8Array(HEADER_SIZE)
  const view = viewOf(header)
  header.set([0x7f, 0x45, 0x4c, 0x46, 2, 1, 1])
  view.setUint16(16, ET_CORE, true)
  view.setUint16(18, EM_CUDA, true)
  view.setUint32(20, 1, true)
  return header
}

/**
 * Writes a smaller dump in the driver's own format, without its modules and with only the state that a report is about.
 */
export function reduceDump(dump: OpenedDump, reduction: Reduction, redactor: Redactor, name: string): Uint8Array {
  const pieces = choosePieces(dump, reduction, redactor)
  const numbers = new Map(pieces.map(({ index }, nth) => [index, nth + 1]))
  // A link to a section that is left out is made to point past the last section.
  const linked = (link: number): number => (link === 0 ? 0 : (numbers.get(link) ?? pieces.length + 1))
  const sections = pieces.map(({ nameOffset, type, address, link, info, entrySize, bytes }) => {
    return { nameOffset, type, address, link: linked(link), info, entrySize, bytes }
  })
  const bytes = writeElf(coreHeader(), sections, 1)
  redactor.check(name, bytes, () => new TextDecoder().decode(SECTION_NAMES))
  return bytes
}
