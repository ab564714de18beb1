import type { ByteSource } from '../bytes/byte-source'
import { viewOf } from '../bytes/cursor'
import { LineTable } from '../dwarf/line-table'
import { type Inflate, unpackedBytes } from '../elf/compressed-section'
import { ElfFile, STT_FUNC } from '../elf/elf-file'
import { type Section, SHF_EXECINSTR } from '../elf/section-table'
import { unlessDamaged } from '../errors'
import type { SourceFrame } from '../sass/model'
import { PT_LOAD, PT_NOTE, readSegments, type Segment } from './segments'

const SHT_DYNSYM = 11
const LONGEST_NOTE = 4096

/** A program or library, by the addresses that it was linked at. */
export class HostImage {
  readonly entry: bigint
  /** Of the file's first byte. */
  readonly start: bigint
  private readonly elf: ElfFile
  private readonly segments: Segment[]

  constructor(private readonly source: ByteSource) {
    this.elf = new ElfFile(source)
    this.segments = readSegments(source, this.elf.header)
    this.entry = viewOf(source.read(24, 8)).getBigUint64(0, true)
    const first = this.segments.find(({ type }) => type === PT_LOAD)
    this.start = first ? first.address - BigInt(first.offset) : 0n
  }

  /** What tells one build from another and survives `strip`: its notes, with the build ID, and its layout. */
  fingerprint(): { address: bigint; bytes: Uint8Array }[] {
    const { offset, count, entrySize } = this.elf.header.programTable
    const notes = this.segments.filter(({ type, fileSize }) => type === PT_NOTE && fileSize <= LONGEST_NOTE)
    return [
      { address: this.start + BigInt(offset), bytes: this.source.read(offset, count * entrySize) },
      ...notes.map((note) => ({ address: note.address, bytes: this.source.read(note.offset, note.fileSize) })),
    ]
  }

  private segmentAt(address: bigint): Segment | undefined {
    return this.segments.find(
      (each) => each.type === PT_LOAD && address >= each.address && address - each.address < each.fileSize,
    )
  }

  fileOffset(address: bigint): number | null {
    const segment = this.segmentAt(address)
    return segment ? segment.offset + Number(address - segment.address) : null
  }

  /** Only what a process cannot have changed. */
  readConstant(address: bigint, length: number): Uint8Array {
    const segment = this.segmentAt(address)
    if (!segment || segment.permissions.includes('w')) return new Uint8Array()
    const skipped = Number(address - segment.address)
    return this.source.read(segment.offset + skipped, Math.min(length, segment.fileSize - skipped))
  }

  functionAt(address: bigint): { name: string; start: bigint } | null {
    const exported = this.elf.symbolsOf(this.elf.sections.find(({ type }) => type === SHT_DYNSYM))
    const symbol = [...this.elf.symbols(), ...exported].find(
      ({ type, section, value, size }) =>
        type === STT_FUNC && section !== 0 && address >= value && address - value < size,
    )
    return symbol ? { name: symbol.name, start: symbol.value } : null
  }

  sourceAt(address: bigint, inflate: Inflate): SourceFrame | null {
    const lines = this.elf.find('.debug_line')
    const code = this.elf.sections.find(
      (each) => each.flags & SHF_EXECINSTR && address >= each.address && address - each.address < each.size,
    )
    if (!lines || !code) return null
    const bytesOf = (section?: Section): Uint8Array => unpackedBytes(this.elf, section, inflate)
    return unlessDamaged(
      () => new LineTable(this.elf, lines, bytesOf).framesAt(code.index, Number(address - code.address))[0] ?? null,
      () => null,
    )
  }
}
