import type { ByteSource } from '../bytes/byte-source'
import { viewOf } from '../bytes/cursor'
import { hexBytes } from '../bytes/hex'
import { HostInlinedCalls } from '../dwarf/host-inlined-calls'
import { LineTable } from '../dwarf/line-table'
import { type Inflate, unpackedBytes } from '../elf/compressed-section'
import { ElfFile, STT_FUNC } from '../elf/elf-file'
import { type Section, SHF_EXECINSTR } from '../elf/section-table'
import { unlessDamaged } from '../errors'
import { lazy } from '../lazy'
import type { SourceFrame } from '../sass/model'
import { PT_LOAD, PT_NOTE, readSegments, type Segment } from './segments'

const SHT_DYNSYM = 11
const LONGEST_NOTE = 4096
/** The build ID starts at this offset in its note, after the note's head and the name `GNU`. */
const BUILD_ID_START = 16

/** A program or library, by the addresses that it was linked at. */
export class HostImage {
  readonly entry: bigint
  /** The address of the file's first byte. */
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

  /**
   * Gives the bytes that distinguish one build from another and survive `strip`: the program headers, and the notes,
   * which include the build ID.
   */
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

  /** Reads only from segments that are not writable, since the process may have changed the others. */
  readConstant(address: bigint, length: number): Uint8Array {
    const segment = this.segmentAt(address)
    if (!segment || segment.permissions.includes('w')) return new Uint8Array()
    const skipped = Number(address - segment.address)
    return this.source.read(segment.offset + skipped, Math.min(length, segment.fileSize - skipped))
  }

  /** Gives the GNU build ID in hexadecimal. */
  buildId(): string | null {
    const note = this.elf.bytes(this.elf.find('.note.gnu.build-id'))
    return note.length > BUILD_ID_START ? hexBytes(note.subarray(BUILD_ID_START)) : null
  }

  private readonly functions = lazy(() => {
    const exported = this.elf.symbolsOf(this.elf.sections.find(({ type }) => type === SHT_DYNSYM))
    return [...this.elf.symbols(), ...exported].filter(({ type, section }) => type === STT_FUNC && section !== 0)
  })

  functionAt(address: bigint): { name: string; start: bigint; size: number } | null {
    const symbol = this.functions().find(({ value, size }) => address >= value && address - value < size)
    return symbol ? { name: symbol.name, start: symbol.value, size: Number(symbol.size) } : null
  }

  sourceAt(address: bigint, inflate: Inflate): SourceFrame | null {
    return this.lineAt(this.lineTable(inflate), address)
  }

  /**
   * Makes a function that gives the frames of an address: what was inlined there, innermost first, and then the
   * function that holds it. Everything is read now, so that the function still works after the file is closed.
   */
  symbolizer(inflate: Inflate): (address: bigint) => SourceFrame[] {
    this.functions()
    const lines = this.lineTable(inflate)
    const read = (): HostInlinedCalls | null =>
      lines && new HostInlinedCalls(this.elf, lines, (section) => unpackedBytes(this.elf, section, inflate))
    const inlined = unlessDamaged(read, () => null)
    return (address) => {
      const calls = unlessDamaged(
        () => inlined?.around(address) ?? [],
        () => [],
      )
      const names = [...calls.map(({ callee }) => callee), this.functionAt(address)?.name ?? null]
      return [this.lineAt(lines, address), ...calls].map((place, depth) => ({
        function: names[depth] ?? null,
        file: place?.file ?? null,
        line: place?.line ?? null,
      }))
    }
  }

  private lineTable(inflate: Inflate): LineTable | null {
    const lines = this.elf.find('.debug_line')
    const bytesOf = (section?: Section): Uint8Array => unpackedBytes(this.elf, section, inflate)
    return unlessDamaged(
      () => (lines ? new LineTable(this.elf, lines, bytesOf) : null),
      () => null,
    )
  }

  private lineAt(lines: LineTable | null, address: bigint): SourceFrame | null {
    const code = this.elf.sections.find(
      (each) => each.flags & SHF_EXECINSTR && address >= each.address && address - each.address < each.size,
    )
    if (!lines || !code) return null
    return unlessDamaged(
      () => lines.framesAt(code.index, Number(address - code.address))[0] ?? null,
      () => null,
    )
  }
}
