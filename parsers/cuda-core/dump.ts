import type { ByteSource } from '../bytes/byte-source'
import { readString } from '../bytes/cursor'
import { EM_CUDA, ET_CORE, isElf, readElfHeader } from '../elf/header'
import { SectionTable, SHT_STRTAB } from '../elf/section-table'
import { InputError } from '../errors'
import { lazy } from '../lazy'
import { Device } from './device'
import { MemoryMap } from './memory'
import { Part, SectionTree } from './section-tree'
import type { Warp } from './threads'

export interface DumpMetadata {
  /** Such as `580.178`. */
  driver: string | null
  /** The CUDA version that the driver supports, such as `13.0`. */
  cuda: string
  time: Date
}

export function isCudaDump(source: ByteSource): boolean {
  if (!isElf(source)) return false
  const { machine, type } = readElfHeader(source)
  return machine === EM_CUDA && type === ET_CORE
}

/** A CUDA core dump from any driver since 346. Opening reads the section table, and nothing else until it is asked for. */
export class CudaDump {
  readonly devices: Device[]
  private readonly tree: SectionTree

  constructor(source: ByteSource) {
    this.tree = new SectionTree(readSections(source))
    const strings = this.findStrings()
    const stringAt = (index: number): string | null => (strings && readString(strings, index)) || null
    this.devices = this.tree.rows(this.tree.roots(Part.devices)[0]).map((row) => new Device(this.tree, row, stringAt))
    if (this.devices.length === 0)
      throw new InputError(
        'damaged',
        'a CUDA core dump with no device table, so it holds no GPU state; capture it again',
      )
  }

  *warps(): Generator<Warp> {
    for (const device of this.devices)
      for (const sm of device.sms()) for (const block of sm.blocks()) yield* block.warps()
  }

  /** Null before driver 565. */
  readonly metadata = lazy((): DumpMetadata | null => {
    const [row] = this.tree.rows(this.tree.roots(Part.metadata)[0])
    if (!row) return null
    return {
      driver: row.u32(8) ? `${row.u32(8)}.${row.u32(12)}` : null,
      cuda: `${row.u32(16)}.${row.u32(20)}`,
      time: new Date(row.u32(28) * 1000),
    }
  })

  readonly globalMemory = lazy(() => {
    const sections = [...this.tree.roots(Part.globalMemory), ...this.tree.roots(Part.managedMemory)]
    return new MemoryMap(
      sections.map((section) => ({ address: section.address, contents: this.tree.sections.contents(section) })),
    )
  })

  private findStrings(): ByteSource | null {
    const { sections } = this.tree
    const table = this.tree.rootsOfType(SHT_STRTAB).find((section) => sections.nameOf(section) === '.strtab')
    return table ? sections.contents(table) : null
  }
}

function readSections(source: ByteSource): SectionTable {
  const header = readElfHeader(source)
  try {
    // The driver fills in the table's place last, so 0 means that it never finished.
    if (header.sectionTable.offset !== 0) return new SectionTable(source, header)
  } catch (error) {
    if (!(error instanceof InputError && error.code === 'cut-off')) throw error
  }
  throw new InputError(
    'cut-off',
    `a CUDA core dump that is cut off after ${source.size} bytes: its section table, which comes last, is missing. ` +
      'A full disk, a killed job or an unfinished copy does that; copy it again, or capture a light dump',
  )
}
