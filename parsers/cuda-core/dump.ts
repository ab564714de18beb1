import type { ByteSource } from '../bytes/byte-source'
import { readString } from '../bytes/cursor'
import { EM_CUDA, ET_CORE, isElf, readElfHeader } from '../elf/header'
import { SectionTable, SHT_NOBITS, SHT_STRTAB } from '../elf/section-table'
import { InputError, unlessDamaged } from '../errors'
import { lazy } from '../lazy'
import { requireWithin } from '../limits'
import { MemoryMap } from './memory'
import { Part } from './parts'
import { SectionTree } from './section-tree'
import { Device, type Warp } from './threads'

/** This is one of the bits of CUDBGCoredumpGenerationFlags. */
const SKIP_GLOBAL_MEMORY = 2

export interface DumpMetadata {
  /** Such as `580.178`. */
  driver: string | null
  /** The CUDA version that the driver supports, such as `13.0`. */
  cuda: string
  time: Date
  skipsGlobalMemory: boolean
}

export function isCudaDump(source: ByteSource): boolean {
  if (!isElf(source)) return false
  const { machine, type } = readElfHeader(source)
  return machine === EM_CUDA && type === ET_CORE
}

/** Whether a dump lacks some or all of its section table, which the driver writes last. */
export function isCutOff(source: ByteSource): boolean {
  const table = unlessDamaged(
    () => new SectionTable(source, readElfHeader(source)),
    () => null,
  )
  return table !== null && (table.count === 0 || table.intendedEnd !== null)
}

/**
 * A CUDA core dump from any driver since 346. Opening reads the section table, and nothing else until it is asked for.
 * A damaged part reads as absent, and is noted in `tree.losses`.
 */
export class CudaDump {
  readonly devices: Device[]
  readonly tree: SectionTree

  constructor(source: ByteSource) {
    const sections = new SectionTable(source, readElfHeader(source))
    requireWithin('dumpSections', sections.count, 'it is probably damaged, so capture it again')
    this.tree = new SectionTree(sections, source)
    const stringAt = (index: number): string | null => {
      const strings = this.strings()
      return (strings && readString(strings, index)) || null
    }
    this.devices = this.tree.rootRows(Part.devices).map((row) => new Device(this.tree, row, stringAt))
    if (this.devices.length === 0 || this.devices.some(({ arch }) => arch === 0))
      throw new InputError('damaged', 'a CUDA core dump with no device table that can be read; capture it again')
  }

  *warps(): Generator<Warp> {
    for (const device of this.devices)
      for (const sm of device.sms()) for (const block of sm.blocks()) yield* block.warps()
  }

  /** The dump's metadata table. Null before driver 565. */
  readonly metadata = lazy((): DumpMetadata | null => {
    const [row] = this.tree.rootRows(Part.metadata)
    if (!row) return null
    return {
      driver: row.u32(8) ? `${row.u32(8)}.${row.u32(12)}` : null,
      cuda: `${row.u32(16)}.${row.u32(20)}`,
      time: new Date(row.u32(28) * 1000),
      skipsGlobalMemory: (row.u32(24) & SKIP_GLOBAL_MEMORY) !== 0,
    }
  })

  readonly globalMemory = lazy(() => {
    const ranges = [Part.globalMemory, Part.managedMemory].flatMap((part) =>
      this.tree.roots(part).map((section) => this.tree.range(section, part)),
    )
    // Constant banks lie in global memory, and a dump that skips the rest can still hold those.
    const banks = new Set(
      this.devices.flatMap((device) =>
        device.grids().flatMap(({ constantBanks }) => constantBanks.map(({ address }) => address)),
      ),
    )
    const isSkipped = this.metadata()?.skipsGlobalMemory || ranges.every((range) => range && banks.has(range.address))
    // `capture` turns the memory that no kernel could reach into sections that have an extent and no bytes.
    const dropped = this.tree
      .rootsOfType(SHT_NOBITS)
      .map(({ address, size }) => ({ start: address, end: address + BigInt(size) }))
    return new MemoryMap(ranges, !isSkipped && !ranges.includes(null) && this.tree.zeroedHeaders === 0, dropped)
  })

  /** The string table that the rows' string indices point into. */
  readonly strings = lazy((): ByteSource | null => {
    const { sections, losses } = this.tree
    // The section names come last, so a damaged section table loses them too. That is not reported as a second loss.
    if (sections.intendedEnd !== null || sections.at(sections.count - 1).type === 0) return null
    const read = (): ByteSource | null => {
      const table = this.tree.rootsOfType(SHT_STRTAB).find((section) => sections.nameOf(section) === '.strtab')
      return table ? sections.contents(table) : null
    }
    return losses.attempt('its strings', read, null)
  })
}
