import { requireWithin } from '../limits'
import {
  codeAddressOperand,
  indexAtOffset,
  namesTarget,
  resolveNumericTarget,
  undecodedInstruction,
} from '../sass/instruction'
import {
  type Instruction,
  INSTRUCTION_SIZE,
  type LocalFunction,
  type SassFunction,
  type SourceFrame,
} from '../sass/model'
import { isPrologue, loadsStackPointer } from '../sass/prologue'
import type { CodeLine } from './dialects'
import { FUNCTION_WAY_OUT } from './early-refusal'
import { Encodings } from './encodings'
import type { ListedFunction } from './listing'

/** No code section is this large, so a higher address is where the code was loaded. */
const LOWEST_LOAD_ADDRESS = 1n << 28n
const FUNCTION_ALIGNMENT = 0x80n
const MOST_LABELS_AT_ONE_PLACE = 16
const MOST_TEXTLESS_HALVES = 4096
const LONGEST_DEAD_CODE = 64 * INSTRUCTION_SIZE
/** A statement that ends in a comma, a sign or an open bracket. */
const BREAKS_OFF = /[,+.-]$|\[[^[\]]*$/
const BRANCH_LABEL = /^(?:\.|L?BB\d|L_|TARGET\d)/

const NOTHING: ReadonlyMap<number, never> = new Map<number, never>()

function endsFlow({ guard, opcode }: Instruction): boolean {
  return guard === null && ['BRA', 'EXIT', 'RET'].includes(opcode)
}

/**
 * Collects the lines of one function. Once it has them all, it resolves branch targets and decides whether the function
 * is complete.
 */
export class FunctionBuilder {
  kind: SassFunction['kind'] = 'unknown'
  /** Source frames for the instructions that follow. */
  currentFrames: SourceFrame[] = []
  private readonly instructions: Instruction[] = []
  private readonly localFunctions: LocalFunction[] = []
  private readonly encodings = new Encodings()
  private readonly frames = new Map<number, SourceFrame[]>()
  private readonly labels = new Map<string, number>()
  private readonly indirectTargets = new Map<Instruction, string[]>()
  private pendingLabels: string[] = []
  private readonly textlessHalves: { digits: string; labelsBefore: number }[] = []
  private first: CodeLine | null = null
  private base = 0n
  private startIsKnown = true
  private terminatedLines = 0
  private unterminatedLines = 0
  private breaksOff = false

  constructor(
    public name: string | null,
    public arch: number | null,
    private readonly ptxas: string | null,
  ) {}

  get isEmpty(): boolean {
    return this.first === null
  }

  /** False for text such as a lone `EXIT` or `NOP` in a log, which is an ordinary word and not a listing. */
  get holdsCode(): boolean {
    return this.first?.isBare ? this.instructions.some(({ operands }) => operands.length > 1) : !this.isEmpty
  }

  /** True if the listing shows no addresses, so that offsets come from counting its lines. */
  get countsLines(): boolean {
    return this.first?.address === null
  }

  /** False if the line cannot come next, so that it starts another function. */
  accepts({ address, symbol, statement }: CodeLine): boolean {
    if (this.isEmpty) return !symbol?.name || this.name === null || symbol.name === this.name
    if (address === null) return this.countsLines && (!isPrologue(statement) || this.endsBarrierReset(statement))
    if (this.countsLines || (symbol && address - BigInt(symbol.offset) !== this.base)) return false
    const offset = address - this.base
    return offset > this.instructions.at(-1)!.offset && offset < LOWEST_LOAD_ADDRESS
  }

  private endsBarrierReset(statement: string): boolean {
    return loadsStackPointer(statement) && this.instructions.at(-2)?.opcode === 'BMOV'
  }

  /** The offset of a line that was accepted. Where the function's start is unknown, the first line counts as 0. */
  place(line: CodeLine): number {
    if (this.isEmpty) this.start(line)
    if (line.isTerminated) this.terminatedLines++
    else this.unterminatedLines++
    this.breaksOff ||= !line.isTerminated && BREAKS_OFF.test(line.statement)
    return line.address === null ? this.instructions.length * INSTRUCTION_SIZE : Number(line.address - this.base)
  }

  private start(line: CodeLine): void {
    const { address, symbol, statement } = line
    this.first = line
    if (symbol || (address !== null && address < LOWEST_LOAD_ADDRESS)) {
      this.base = symbol ? address! - BigInt(symbol.offset) : 0n
      this.startIsKnown = true
    } else if (address === null) this.startIsKnown = isPrologue(statement) || this.followsHeader()
    else {
      this.base = address
      this.startIsKnown = address % FUNCTION_ALIGNMENT === 0n && (isPrologue(statement) || this.followsHeader())
    }
  }

  private followsHeader(): boolean {
    return this.startIsKnown && this.name !== null && !this.first!.isBare && (this.arch ?? 70) >= 70
  }

  /** Notes an ellipsis. Between a header and the first instruction, it means that the function's start was left out. */
  noteOmission(): void {
    if (this.isEmpty) this.startIsKnown = false
  }

  /**
   * When it prints life ranges, nvdisasm leaves out unreachable code. Such a gap is filled with undecoded instructions,
   * so that the function still counts as complete.
   */
  skipDeadCode(next: number): void {
    const last = this.instructions.at(-1)
    if (!last || !endsFlow(last) || this.pendingLabels.length === 0 || next - last.offset > LONGEST_DEAD_CODE) return
    if (last.opcode !== 'RET' && last.operands.some(({ kind }) => kind === 'register')) return
    for (let offset = last.offset + INSTRUCTION_SIZE; offset < next; offset += INSTRUCTION_SIZE)
      this.instructions.push(undecodedInstruction(offset))
  }

  /**
   * For some words nvdisasm prints only the encoding. If those exactly fill a gap, they are added as undecoded
   * instructions, so that the function still counts as complete.
   */
  fillWithTextlessWords(next: number): void {
    const halves = this.textlessHalves.splice(0)
    const start = (this.instructions.at(-1)?.offset ?? 0) + INSTRUCTION_SIZE
    if (halves.length === 0 || next - start !== (halves.length * INSTRUCTION_SIZE) / 2) return
    const labels = this.pendingLabels
    let placed = 0
    halves.forEach(({ digits, labelsBefore }, at) => {
      if (at % 2 === 0) {
        this.pendingLabels = labels.slice(placed, (placed = labelsBefore))
        this.addInstruction(undecodedInstruction(start + (at * INSTRUCTION_SIZE) / 2))
      }
      this.addEncodingWord(digits)
    })
    this.pendingLabels = labels.slice(placed)
  }

  addLabel(label: string): void {
    this.pendingLabels = [...this.pendingLabels.slice(-MOST_LABELS_AT_ONE_PLACE), label]
  }

  addInstruction(instruction: Instruction, indirectTargets?: string[]): void {
    for (const label of this.pendingLabels) {
      this.labels.set(label, instruction.offset)
      if (this.instructions.length > 0 && !this.countsLines && !BRANCH_LABEL.test(label))
        this.localFunctions.push({ name: label, offset: instruction.offset })
    }
    this.pendingLabels = []
    requireWithin('functionInstructions', this.instructions.push(instruction), FUNCTION_WAY_OUT)
    if (indirectTargets) this.indirectTargets.set(instruction, indirectTargets)
    if (this.currentFrames.length > 0) this.frames.set(instruction.offset, this.currentFrames)
  }

  /** Appends a 64-bit word, as 16 hex digits, to the encoding of the last instruction. */
  addEncodingWord(digits: string): void {
    const offset = this.instructions.at(-1)?.offset
    if (offset === undefined) return
    if (this.encodings.isWhole(offset)) {
      if (this.textlessHalves.length < MOST_TEXTLESS_HALVES)
        this.textlessHalves.push({ digits, labelsBefore: this.pendingLabels.length })
      return
    }
    for (const half of [parseInt(digits.slice(8), 16), parseInt(digits.slice(0, 8), 16)])
      for (let shift = 0; shift < 32; shift += 8) this.encodings.append(offset, half >>> shift)
  }

  finish(): ListedFunction {
    if (this.first?.symbol && (this.name?.startsWith('$') || this.distanceFromKernel() > 0n)) this.placeInKernel()
    const { name, arch, ptxas, instructions, localFunctions, encodings, frames } = this
    for (const instruction of instructions) this.resolveTargets(instruction)
    const complete = this.isComplete()
    return {
      name,
      arch,
      ptxas,
      kind: this.kind,
      complete,
      // An array that grew by `push` has spare capacity, which adds up over many small functions. A copy has none.
      instructions: instructions.slice(),
      localFunctions,
      code: complete ? encodings.joined(instructions.length) : null,
      parameters: null,
      relocations: NOTHING,
      loadAddress: this.base || null,
      startIsKnown: this.startIsKnown,
      encodings,
      frames: frames.size > 0 ? frames : NOTHING,
    }
  }

  /**
   * Gives a local function's offset in its kernel. cuda-gdb counts offsets from the start of `$kernel$callee`, but the
   * operand of its RET is the address of the kernel.
   */
  private distanceFromKernel(): bigint {
    const returns = this.instructions.find(({ opcode }) => opcode === 'RET')
    const operand = returns && codeAddressOperand(returns)
    const distance = operand?.kind === 'integer' ? this.base - operand.value : 0n
    return distance < LOWEST_LOAD_ADDRESS && distance < this.base ? distance : 0n
  }

  private placeInKernel(): void {
    const { name } = this
    const distance = this.distanceFromKernel()
    this.startIsKnown = distance > 0n
    if (!this.startIsKnown) return
    for (const instruction of this.instructions) instruction.offset += Number(distance)
    this.base -= distance
    if (name === null) return
    this.localFunctions.unshift({ name, offset: Number(distance) })
    this.name = /^\$(?!__internal)([^$]+)\$/.exec(name)?.[1] ?? null
  }

  private resolveTargets(instruction: Instruction): void {
    const operand = codeAddressOperand(instruction)
    // Older debuggers print branch targets as offsets, even though they print the instructions' own load addresses.
    const isOffset = operand?.kind === 'integer' && operand.value < LOWEST_LOAD_ADDRESS && operand.value < this.base
    if (!isOffset || this.startIsKnown) resolveNumericTarget(instruction, isOffset ? 0n : this.base)
    if (this.countsLines && !this.startIsKnown) instruction.targets = null
    const direct = operand?.kind === 'symbol' && namesTarget(instruction) ? [operand.name] : undefined
    const offsets = (this.indirectTargets.get(instruction) ?? direct)?.map((label) => this.labels.get(label))
    if (offsets?.every((offset) => offset !== undefined)) instruction.targets = offsets
  }

  /**
   * A function is complete if it starts at 0, has no gap, cannot fall off its end, and holds the target of each branch.
   */
  private isComplete(): boolean {
    const { instructions } = this
    if (!this.startIsKnown || this.hasCutLine()) return false
    if (!instructions.every(({ offset }, index) => offset === index * INSTRUCTION_SIZE)) return false
    let last = instructions.length - 1
    while (instructions[last]?.opcode === 'NOP') last--
    const end = instructions[last]
    if (!end || !endsFlow(end)) return false
    // In a listing without addresses, the final branch to itself is the only sign that the end is there.
    if (this.countsLines && end.targets?.[0] !== end.offset) return false
    return instructions.every(({ opcode, targets, modifiers }) => {
      const staysInside = opcode === 'BRA' || opcode === 'BSSY' || (opcode === 'CALL' && modifiers.includes('REL'))
      if (!staysInside) return true
      return targets ? targets.every((target) => indexAtOffset({ instructions }, target) >= 0) : opcode === 'CALL'
    })
  }

  /**
   * Whether some line seems to be truncated. An instruction that lost operands would seem to use the wrong registers.
   */
  private hasCutLine(): boolean {
    return this.breaksOff || (this.terminatedLines > 0 && this.unterminatedLines > 0)
  }
}
