import type { ByteSource } from '../bytes/byte-source'
import { readInlinedCalls, withInlinedCalls } from '../dwarf/inlined-calls'
import { LineTable } from '../dwarf/line-table'
import { ElfFile, type Relocation, STT_FUNC, STT_OBJECT } from '../elf/elf-file'
import { EM_CUDA, ET_CORE, isElf, readElfHeader } from '../elf/header'
import { type Section, SHF_EXECINSTR } from '../elf/section-table'
import { Losses } from '../errors'
import { lazy } from '../lazy'
import { requireWithin } from '../limits'
import { indexAtOffset } from '../sass/instruction'
import {
  INSTRUCTION_SIZE,
  type Instruction,
  type LocalFunction,
  type SassFunction,
  type SourceFrame,
} from '../sass/model'
import { ascending } from '../sorted'
import {
  type FunctionAttributes,
  readFunctionAttributes,
  readResources,
  type Resources,
  SHT_CUDA_INFO,
} from './attributes'

const STO_CUDA_ENTRY = 0x10
/** From this ABI version on, the architecture is in the second byte of the ELF flags. */
const WIDE_FLAGS_ABI = 8

/** A code section and the function that it is named for. */
export interface CubinFunction {
  name: string
  kind: 'kernel' | 'function'
  section: Section
  symbolIndex: number
  /** Where the driver loaded it. Null in a file, and for functions that lazy loading never touched. */
  address: bigint | null
  /** In ascending order of offset. */
  localFunctions: LocalFunction[]
}

export function isCubin(source: ByteSource): boolean {
  if (!isElf(source)) return false
  const { machine, type } = readElfHeader(source)
  return machine === EM_CUDA && type !== ET_CORE
}

/**
 * A parsed cubin. Its section and symbol tables must be intact. Any other damaged part reads as absent, and is noted in
 * `losses`.
 */
export class Cubin {
  readonly elf: ElfFile
  /** 90 for sm_90 and sm_90a. */
  readonly arch: number

  constructor(
    readonly source: ByteSource,
    private readonly losses = new Losses(),
  ) {
    this.elf = new ElfFile(source)
    const { abiVersion, flags } = this.elf.header
    this.arch = (abiVersion >= WIDE_FLAGS_ABI ? flags >> 8 : flags) & 0xff
  }

  readonly functions = lazy(() => readFunctions(this.elf, this.losses))

  readonly ptxas = lazy((): string | null => {
    const note = this.textOf(this.elf.find('.note.nv.tkinfo'))
    const version = /ptxas\0Cuda compilation tools, release [\d.]+, V([\d.]+)/.exec(note)?.[1]
    if (version) return version
    // Older cubins have no such note, and keep the toolkit's release in e_version: 124 for 12.4.
    const release = this.source.read(20, 1)[0]!
    return release >= 50 ? `${Math.floor(release / 10)}.${release % 10}` : null
  })

  /** The PTX that a build with line info embeds, with its line numbers preserved. */
  readonly embeddedPtx = lazy((): string | null => {
    const [only, other] = this.ptxSections()
    return (only && !other && this.ptxIn(only)) || null
  })

  /** The sections of embedded PTX. A linked cubin has one for each object that went into it. */
  readonly ptxSections = lazy(() =>
    this.elf.sections.filter((section) => this.elf.nameOf(section).startsWith('.nv_debug_ptx_txt')),
  )

  private readonly resourcesBySymbol = lazy(() =>
    this.losses.attempt('.nv.info', () => readResources(this.elf.bytes(this.elf.find('.nv.info'))), null),
  )
  private readonly sourceLines = lazy(() => this.readLines('.debug_line'))
  readonly ptxLines = lazy(() => this.readLines('.nv_debug_line_sass'))

  /** A `-G` build records inlining in `.debug_info`, and not in its line table. */
  private readonly inlinedCalls = lazy(() => {
    const lines = this.sourceLines()
    return lines ? this.losses.attempt('.debug_info', () => readInlinedCalls(this.elf, lines), []) : []
  })

  ptxIn(section: Section): string {
    return this.textOf(section).replaceAll('\0', '\n')
  }

  code(fn: CubinFunction): Uint8Array {
    return this.elf.bytes(fn.section)
  }

  /** Reads a function's `.nv.info` attributes. Null if they are damaged. */
  attributes(fn: CubinFunction): FunctionAttributes | null {
    const [section] = this.elf.attachedTo(fn.section, SHT_CUDA_INFO)
    return this.losses.attempt(
      `the attributes of ${fn.name}`,
      () => readFunctionAttributes(this.elf.bytes(section)),
      null,
    )
  }

  resources(fn: CubinFunction): Resources {
    return this.resourcesBySymbol()?.get(fn.symbolIndex) ?? { registers: null, frameSize: null }
  }

  /** The source location of an instruction, then of each call that it was inlined at. Empty without line info. */
  frames(fn: CubinFunction, offset: number): SourceFrame[] {
    const frames = this.sourceLines()?.framesAt(fn.section.index, offset) ?? []
    return frames.length === 1 ? withInlinedCalls(frames[0]!, this.inlinedCalls(), fn.section.index, offset) : frames
  }

  /** The offsets at which a function's frames can change, in ascending order. */
  frameChanges({ section }: CubinFunction): number[] {
    const calls = this.inlinedCalls().filter((call) => call.section === section.index)
    const ofLines = this.sourceLines()?.changesIn(section.index) ?? []
    return [...new Set([...ofLines, ...calls.flatMap(({ start, end }) => [start, end])])].sort(ascending)
  }

  hasLineTable(): boolean {
    return this.elf.find('.debug_line') !== undefined
  }

  sourceFiles(): string[] {
    return [...(this.sourceLines()?.fileSizes.keys() ?? [])]
  }

  /** The size that a source file had when it was compiled, if the line table says. */
  sourceSize(path: string): number | null {
    return this.sourceLines()?.fileSizes.get(path) || null
  }

  /** The line of `embeddedPtx` that an instruction came from. */
  ptxLine(fn: CubinFunction, offset: number): number | null {
    return this.ptxLines()?.framesAt(fn.section.index, offset)[0]?.line ?? null
  }

  /** Adds what only the cubin knows to a function's disassembled instructions. */
  describe(fn: CubinFunction, instructions: Instruction[]): SassFunction {
    const attributes = this.attributes(fn)
    const listed = this.losses.attempt(`the relocations of ${fn.name}`, () => this.elf.relocationsOf(fn.section), null)
    const relocations = new Map(listed?.map(({ offset, symbol }) => [offset, symbol?.name ?? '']))
    return {
      name: fn.name,
      arch: this.arch,
      kind: fn.kind,
      // If the attributes or the relocations are lost, the targets of branches and calls cannot be trusted, so no
      // analysis can prove anything about the function.
      complete: attributes !== null && listed !== null,
      instructions: withTargets(instructions, attributes?.indirectTargets ?? new Map(), relocations),
      localFunctions: fn.localFunctions,
      code: this.code(fn),
      parameters: (fn.kind === 'kernel' && attributes?.parameters) || null,
      ptxas: this.ptxas(),
      relocations,
      patches: patchesOf(listed ?? []),
    }
  }

  private readLines(sectionName: string): LineTable | null {
    const section = this.elf.find(sectionName)
    const table = section && this.losses.attempt(sectionName, () => new LineTable(this.elf, section), null)
    if (table?.damage) this.losses.add(`part of ${sectionName}`, table.damage)
    return table ?? null
  }

  private textOf(section: Section | undefined): string {
    if (!section) return ''
    const read = (): string => {
      requireWithin('ptxBytes', section.size, 'it is probably damaged')
      return new TextDecoder().decode(this.elf.bytes(section))
    }
    return this.losses.attempt(this.elf.nameOf(section), read, '')
  }
}

/** The relocation types that put the lower and the upper half of an address into an instruction's immediate. */
const [R_CUDA_ABS32_LO_32, R_CUDA_ABS32_HI_32] = [56, 57]

function patchesOf(relocations: readonly Relocation[]): Map<number, number> {
  const patches = new Map<number, number>()
  for (const { offset, type, symbol, addend } of relocations) {
    // Until a module is loaded, a symbol's value is only a small offset in its section.
    if (symbol?.type !== STT_OBJECT || symbol.value >> 32n === 0n || addend === null) continue
    if (type === R_CUDA_ABS32_LO_32) patches.set(offset, Number(BigInt.asUintN(32, symbol.value + addend)))
    if (type === R_CUDA_ABS32_HI_32) patches.set(offset, Number((symbol.value + addend) >> 32n))
  }
  return patches
}

/**
 * Corrects the targets of branches and calls. The cubin lists the targets of each indirect branch. A call that the
 * loader relocates loses its target, since the one in its encoding is not the real one.
 */
function withTargets(
  given: readonly Instruction[],
  indirectTargets: ReadonlyMap<number, number[]>,
  relocations: ReadonlyMap<number, string>,
): Instruction[] {
  const instructions = given.slice()
  for (const offset of [...relocations.keys(), ...indirectTargets.keys()]) {
    const index = indexAtOffset({ instructions }, offset)
    const [instruction, targets = null] = [instructions[index], indirectTargets.get(offset)]
    if (instruction && (targets || instruction.opcode === 'CALL')) instructions[index] = instruction.copy({ targets })
  }
  return instructions
}

function checkCode(elf: ElfFile, section: Section): boolean {
  const { size } = elf.contents(section)
  requireWithin('functionInstructions', size / INSTRUCTION_SIZE, 'look at it with nvdisasm')
  return size > 0
}

function readFunctions(elf: ElfFile, losses: Losses): CubinFunction[] {
  const bySection = new Map<number, CubinFunction>()
  for (const section of elf.sections) {
    if (!(section.flags & SHF_EXECINSTR) || section.size === 0) continue
    const name = elf.nameOf(section)
    if (!name.startsWith('.text') || !losses.attempt(name, () => checkCode(elf, section), false)) continue
    bySection.set(section.index, {
      name: name.replace(/^\.text\./, ''),
      kind: 'function',
      section,
      symbolIndex: 0,
      address: section.address || null,
      localFunctions: [],
    })
  }
  elf.symbols().forEach((symbol, symbolIndex) => {
    const fn = symbol.type === STT_FUNC ? bySection.get(symbol.section) : undefined
    if (!fn) return
    const { address } = fn.section
    const offset = Number(symbol.value >= address ? symbol.value - address : symbol.value)
    if (offset > 0) fn.localFunctions.push({ name: symbol.name, offset })
    else if (fn.symbolIndex === 0 || symbol.name === fn.name) {
      fn.symbolIndex = symbolIndex
      fn.kind = symbol.other & STO_CUDA_ENTRY ? 'kernel' : 'function'
    }
  })
  for (const fn of bySection.values()) fn.localFunctions.sort((a, b) => a.offset - b.offset)
  return [...bySection.values()]
}
