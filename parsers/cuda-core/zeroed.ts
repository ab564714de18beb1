import type { ByteSource } from '../bytes/byte-source'
import type { Section, SectionTable } from '../elf/section-table'
import { remember } from '../lazy'
import { Part, SHT_LOUSER } from './parts'

// A machine that goes down, or a copy that is interrupted, leaves whole sectors of a file as zeros.
// Memory is often zero too, so a run of zeros counts as damage only if it covers a field that never is.

const SECTOR_SIZE = 512
/** A run of zeros is followed this far each way. That is one page, the usual unit of loss. */
const REACH = 4096
/** Fewer sections than this begin within `REACH` of any place, even counting the empty ones. */
const MOST_NEIGHBOURS = 1024

interface Witness {
  /** The offset of a field that is never zero, within a row or, if the part is no table, within the part. */
  at: number
  length: number
  /** The first row in which the field cannot be zero. Null if the part is no table. */
  firstRow: number | null
}

const field = (at: number, length: number, firstRow: number | null = 0): Witness => ({ at, length, firstRow })

const WITNESSES: Record<number, Witness> = {
  [Part.devices]: field(56, 4), // The major version of the GPU's architecture.
  [Part.contexts]: field(0, 8),
  [Part.modules]: field(0, 8),
  [Part.grids]: field(84, 4), // The block's x dimension.
  [Part.constantBanks]: field(0, 12),
  [Part.sms]: field(0, 4, 1),
  [Part.blocks]: field(0, 8), // Grids are numbered from 1.
  [Part.warps]: field(8, 8), // The warp's slot and its mask of valid lanes.
  [Part.lanes]: field(0, 20), // The lane's PC and its number.
  [Part.metadata]: field(16, 4), // The CUDA version.
  [Part.predicates]: field(28, 4, null), // PT, which is always true.
  [Part.image]: field(0, 4, null),
  [Part.relocatedImage]: field(0, 4, null),
}

export type Extent = [start: number, end: number]

const isZero = (bytes: Uint8Array): boolean => bytes.every((byte) => byte === 0)

export class ZeroedSectors {
  private readonly verdicts = new Map<number, boolean>()

  constructor(
    private readonly sections: SectionTable,
    private readonly file: ByteSource,
  ) {}

  /**
   * Finds the ranges of `bytes` that were zeroed by damage. `bytes` is part of a section, and begins at `start` in the
   * file.
   */
  within(section: Section, start: number, bytes: Uint8Array): Extent[] {
    const lost: Extent[] = []
    for (let sector = start - (start % SECTOR_SIZE); sector < start + bytes.length; sector += SECTOR_SIZE) {
      const [from, to] = [Math.max(0, sector - start), Math.min(bytes.length, sector + SECTOR_SIZE - start)]
      let at = from
      while (at < to && bytes[at] === 0) at++
      if (from < to && at === to && remember(this.verdicts, sector, () => this.isLost(sector, section)))
        lost.push([from, to])
    }
    return lost
  }

  private isLost(sector: number, section: Section): boolean {
    const isBlank = (at: number): boolean =>
      at >= 0 && at + SECTOR_SIZE <= this.file.size && isZero(this.file.read(at, SECTOR_SIZE))
    if (!isBlank(sector)) return false
    let [start, end] = [sector, sector + SECTOR_SIZE]
    while (sector - start < REACH && isBlank(start - SECTOR_SIZE)) start -= SECTOR_SIZE
    while (end - sector < REACH && isBlank(end)) end += SECTOR_SIZE

    // The driver lists sections in the order in which it writes them, so neighbours in the table are neighbours in the
    // file.
    const { sections } = this
    for (const step of [1, -1])
      for (
        let index = section.index, seen = 0;
        index > 0 && index < sections.count && seen++ < MOST_NEIGHBOURS;
        index += step
      ) {
        const near = sections.at(index)
        if (near.offset >= end || near.offset + near.size < start) break
        if (hasWitnessIn(near, [start, end])) return true
      }
    return false
  }
}

function hasWitnessIn({ type, offset, size, entrySize }: Section, [start, end]: Extent): boolean {
  const witness = WITNESSES[type - SHT_LOUSER]
  if (!witness) return false
  const { at, length, firstRow } = witness
  const stride = entrySize || size || 1
  const row = firstRow === null ? 0 : Math.max(firstRow, Math.ceil((start - offset - at) / stride))
  const place = offset + row * stride + at
  return place >= start && place + length <= Math.min(end, offset + size)
}
