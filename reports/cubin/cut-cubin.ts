import { memorySource } from '../../parsers/bytes/byte-source'
import { sizeAt, stringAt, viewOf } from '../../parsers/bytes/cursor'
import { attributesIn, SHT_CUDA_INFO } from '../../parsers/cubin/attributes'
import { Cubin } from '../../parsers/cubin/cubin'
import * as Links from '../../parsers/cubin/links'
import { isLiteral } from '../../parsers/cubin/unrelocate'
import { SYMBOL_SIZE } from '../../parsers/elf/elf-file'
import { type Section, SHF_EXECINSTR, SHN_LORESERVE, SHN_XINDEX, SHT_STRTAB } from '../../parsers/elf/section-table'
import { InputError, unlessDamaged } from '../../parsers/errors'
import { remember } from '../../parsers/lazy'
import type { PtxDeclaration } from '../../parsers/ptx/declarations'
import { HEADER_SIZE, joinBytes, type NewSection, StringTable, writeElf } from '../elf-writer'
import type { OtherNames, Redactor } from '../redaction'
import { FILE_IN_PTX, ownTextOfPtx } from './cut-ptx'
import { debugSections, sourceLinesOf } from './debug-sections'
import { KeptParts } from './kept-parts'
import { isVariableSection, namesInPtx, type Reach } from './reach'
import { keptSegments } from './segments'
import { isFixedName, sharedName } from './symbol-names'
import { sharedToolNotes } from './tool-notes'
import { usedValues } from './variables'

const STT_SECTION = 3
const SYMBOL_SECTION_AT = 6
const SECTION_ALIGNMENT_AT = 48
const LARGEST_ALIGNMENT = 4096
/** The top byte of a cubin's flags is the number of the section that says what it was built for. */
const TARGET_NOTE_AT = 51

/**
 * Writes a new cubin from the parts that some functions need. Each symbol keeps its index, because attributes that
 * NVIDIA does not document also refer to symbols. Omitted symbols become empty entries, which ptxas itself also
 * produces.
 */
class CubinWriter {
  private readonly parts: KeptParts
  private readonly debug: Map<Section, Uint8Array>
  private readonly kept: Section[]
  private readonly numbers: Map<number, number>
  private readonly tables = new Map<number, StringTable>()

  constructor(
    private readonly reach: Reach,
    private readonly redactor: Redactor,
    /** True if the symbols are to keep the addresses that they were loaded at. */
    private readonly staysLoaded: boolean,
  ) {
    this.parts = new KeptParts(reach)
    const isKept = (table: Section, symbol: number): boolean => this.parts.hasSymbol(table, symbol)
    this.debug = new Map(
      unlessDamaged(
        () => debugSections(reach, isKept, redactor),
        () => [],
      ),
    )
    this.kept = this.elf.sections.filter(
      (each) => each.index > 0 && (this.debug.has(each) || this.parts.hasSection(each)),
    )
    this.numbers = new Map(this.kept.map(({ index }, nth) => [index, nth + 1]))
    if (this.kept.length >= SHN_LORESERVE)
      throw new InputError('unsupported', `its kernel needs ${this.kept.length} sections, too many to write a cubin of`)
  }

  private get elf(): Cubin['elf'] {
    return this.reach.cubin.elf
  }

  write(): Uint8Array {
    const { elf, kept } = this
    const stated = elf.header.sectionTable.namesIndex
    const namesIndex = stated === SHN_XINDEX ? elf.sections[0]!.link : stated
    // From sm_100 on, a cubin holds a second copy of each function, called a capsule (see the `.nv.merc.*` sections).
    // Its data sections point to the same bytes in the file as the ordinary ones, so each range of bytes is written
    // only once.
    const written = new Map<string, Uint8Array>()
    const sections = kept.map((section): NewSection => {
      const isLoaded = Links.hasContents(section) && section.size > 0 && section.flags & Links.SHF_ALLOC
      const place = isLoaded ? `${section.offset} ${section.size}` : `${section.index}`
      return {
        ...section,
        nameOffset: this.strings(namesIndex).offsetOf(this.nameOf(section)),
        address: this.staysLoaded ? section.address : 0n,
        link: this.numberOf(section.link),
        info: Links.infoIsSection(section) ? this.numberOf(section.info) : section.info,
        alignment: this.alignmentOf(section),
        size: Links.hasContents(section) ? undefined : section.size,
        bytes: remember(written, place, () =>
          unlessDamaged(
            () => this.contentsOf(section),
            () => new Uint8Array(),
          ),
        ),
      }
    })
    kept.forEach(({ type, index }, nth) => type === SHT_STRTAB && (sections[nth]!.bytes = this.strings(index).bytes()))

    const header = Uint8Array.from(elf.source.read(0, HEADER_SIZE))
    const note = elf.sections[header[TARGET_NOTE_AT]!]
    if (note && elf.nameOf(note).startsWith('.note.nv.')) header[TARGET_NOTE_AT] = this.numberOf(note.index)
    return writeElf(header, sections, this.numberOf(namesIndex), keptSegments(elf, kept))
  }

  private numberOf(index: number): number {
    return this.numbers.get(index) ?? 0
  }

  private strings(index: number): StringTable {
    return remember(this.tables, index, () => new StringTable())
  }

  private alignmentOf({ index }: Section): number {
    const { offset, entrySize } = this.elf.header.sectionTable
    const stored = this.elf.source.read(offset + index * entrySize + SECTION_ALIGNMENT_AT, 8)
    return Math.min(sizeAt(viewOf(stored), 0), LARGEST_ALIGNMENT)
  }

  /** Gives a section's redacted name. In a name such as `.nv.info.kernel`, only the function's part is redacted. */
  private nameOf(section: Section): string {
    const name = this.elf.nameOf(section)
    const owner = Links.ownerOf(this.elf, section)
    const own = owner ? this.elf.nameOf(owner).replace(/^\.text\./, '') : ''
    return own && name.endsWith(own) ? name.slice(0, -own.length) + sharedName(own, this.redactor) : name
  }

  private contentsOf(section: Section): Uint8Array {
    const { elf } = this
    const { type } = section
    const name = elf.nameOf(section)
    if (this.debug.has(section)) return this.debug.get(section)!
    if (!Links.hasContents(section) || type === SHT_STRTAB) return new Uint8Array()
    if (Links.isSymbolTable(section)) return this.symbolTable(section)
    if (Links.isRelocationTable(section)) return joinBytes(this.relocations(section).map(({ bytes }) => bytes))
    if (type === Links.SHT_CUDA_CALLGRAPH || type === Links.SHT_CUDA_PROTOTYPE) return this.callTable(section)
    if ((type === SHT_CUDA_INFO || type === Links.SHT_CAPSULE_INFO) && section.info === 0)
      return this.resources(section)
    if (isVariableSection(name)) return usedValues(this.reach, section, this.redactor)
    if (name === '.note.nv.tkinfo') return sharedToolNotes(elf.bytes(section))

    const bytes = Uint8Array.from(elf.bytes(section))
    // A capsule starts with the index of the code section that was made from it, which must be renumbered.
    const owner = type === Links.SHT_CAPSULE && bytes.length >= 4 ? Links.ownerOf(elf, section) : null
    if (owner && viewOf(bytes).getUint32(0, true) === owner.index)
      viewOf(bytes).setUint32(0, this.numberOf(owner.index), true)
    return bytes
  }

  /**
   * Of the relocations in the module's data, keeps only those that lie in a used variable and lead to a kept symbol.
   */
  private relocations(table: Section): Links.StoredRelocation[] {
    const { elf, reach } = this
    const all = Links.storedRelocations(elf, table)
    const target = elf.sections[table.info]
    if (!target || Links.ownerOf(elf, target)) return all
    const home = elf.sections.find(
      (each) => Links.hasContents(each) && each.offset === target.offset && each.size === target.size,
    )
    const holdsVariables = home && isVariableSection(elf.nameOf(home))
    const used = reach.variables.filter(({ index, section }) => reach.symbols.has(index) && section === home?.index)
    const isInUse = (at: number): boolean => used.some(({ offset, size }) => at >= offset && at < offset + size)
    return all.filter(
      ({ offset, symbol }) => this.parts.hasSymbol(table, symbol) && (!holdsVariables || isInUse(offset)),
    )
  }

  private symbolTable(table: Section): Uint8Array {
    const { elf, reach } = this
    const stored = elf.bytes(table)
    const bytes = new Uint8Array(stored.length)
    const view = viewOf(bytes)
    const isMain = table === elf.sections.find(Links.isSymbolTable)
    const placed = new Set(reach.variables.filter(({ hasLostOffset }) => hasLostOffset).map(({ index }) => index))
    this.parts.symbolsOf(table).forEach((symbol, index) => {
      const at = index * SYMBOL_SIZE
      const isKept = symbol.type === STT_SECTION ? this.numbers.has(symbol.section) : this.parts.hasSymbol(table, index)
      // In a loaded cubin, a variable's offset has to be worked out from the sizes of all the other variables. So an
      // unused variable keeps its symbol, without its name or value.
      const holdsPlace = !isKept && this.staysLoaded && isMain && placed.has(index)
      if (!isKept && !holdsPlace) return
      bytes.set(stored.subarray(at, at + SYMBOL_SIZE), at)
      const name = holdsPlace
        ? `${isLiteral(symbol) ? '$str' : '.nv'}$unused${index}`
        : symbol.type === STT_SECTION && symbol.name !== ''
          ? this.nameOf(elf.sections[symbol.section]!)
          : sharedName(symbol.name, this.redactor)
      view.setUint32(at, this.strings(table.link).offsetOf(name), true)
      if (symbol.section > 0) view.setUint16(at + SYMBOL_SECTION_AT, this.numberOf(symbol.section), true)
      if (isMain && !this.staysLoaded && reach.offsets.has(index))
        view.setBigUint64(at + 8, BigInt(reach.offsets.get(index)!), true)
    })
    return bytes
  }

  private callTable(section: Section): Uint8Array {
    const namesIndex = this.elf.sections[section.link]?.link ?? 0
    const names = this.elf.bytes(this.elf.sections[namesIndex])
    const isKept = (symbol: number): boolean => this.parts.hasSymbol(section, symbol)
    const words = Links.callRows(this.elf, section).flatMap(({ symbol, value, holds }) => {
      if (holds === 'heading') return [symbol, value]
      if (holds === 'function') return isKept(symbol) && isKept(value) ? [symbol, value] : []
      const prototype = /^#.*/.exec(stringAt(names, value))?.[0] ?? ''
      return isKept(symbol) ? [symbol, this.strings(namesIndex).offsetOf(prototype)] : []
    })
    return new Uint8Array(Int32Array.from(words).buffer)
  }

  /**
   * Drops the module attributes of omitted symbols. An attribute's payload holds a symbol's index and a number, such as
   * a function's register count.
   */
  private resources(section: Section): Uint8Array {
    const kept = [...attributesIn(this.elf.bytes(section))].filter(
      ([, payload]) => payload.remaining !== 8 || this.parts.hasSymbol(section, payload.u32()),
    )
    return joinBytes(kept.map(([, , whole]) => whole))
  }
}

/**
 * Collects the text in a finished cubin that is not the user's, which the privacy check must allow: the names of
 * sections and of the toolkit's symbols, machine code and PTX keywords.
 */
function ownTextOf(bytes: Uint8Array): string {
  const cubin = new Cubin(memorySource(bytes))
  const { elf } = cubin
  const fixed = elf.sections.filter((each) => each.flags & SHF_EXECINSTR || elf.nameOf(each).startsWith('.note.'))
  return [
    ...elf.sections.map((each) =>
      elf.nameOf(each).slice(0, Links.ownerOf(elf, each) ? elf.nameOf(each).lastIndexOf('.') + 1 : undefined),
    ),
    ...elf
      .symbols()
      .flatMap(({ name }) => name.split('$').filter((part) => isFixedName(part) && !part.startsWith('.'))),
    ...elf.symbols().flatMap(({ name, type }) => (type !== STT_SECTION && isFixedName(name) ? name : [])),
    ...fixed.map((each) => new TextDecoder().decode(elf.bytes(each))),
    ...cubin.ptxSections().map((each) => ownTextOfPtx(cubin.ptxIn(each))),
  ].join('\n')
}

/**
 * Writes a cubin with only the parts in `reach`, and checks it for private strings. `name` is used in the error
 * message. The `loadable` form drops the addresses that the driver filled in.
 */
export function cutCubin(reach: Reach, form: 'loadable' | 'as it is', redactor: Redactor, name: string): Uint8Array {
  const bytes = new CubinWriter(reach, redactor, form === 'as it is').write()
  redactor.check(name, bytes, () => ownTextOf(bytes))
  return bytes
}

/** Lists the files and functions that the cut cubins and `otherPtx` will name, so that the redactor can hide them. */
export function namesInCubins(
  reaches: readonly Reach[],
  otherPtx: readonly PtxDeclaration[],
  demangle: (name: string) => string,
): OtherNames {
  const [paths, names] = [new Set<string>(), new Set<string>()]
  for (const { cubin, functions } of reaches)
    for (const fn of functions) {
      namesInPtx(fn).forEach((name) => names.add(name))
      for (const { file, function: name } of sourceLinesOf(cubin, fn).rows.flatMap(({ frames }) => frames)) {
        if (file) paths.add(file)
        if (name) names.add(name)
      }
    }
  for (const { kind, name, text } of [...reaches.flatMap(({ ptx }) => [...ptx.values()].flat()), ...otherPtx]) {
    if (kind === 'function') names.add(name!)
    if (kind === 'file') paths.add(FILE_IN_PTX.exec(text)?.[0] ?? '')
  }
  return { paths: [...paths], functions: [...names].filter((name) => !isFixedName(name)).map(demangle) }
}
