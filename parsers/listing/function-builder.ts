import { codeAddressOperand, indexAtOffset, namesTarget, resolveNumericTarget } from '../sass/instruction'
import {
  INSTRUCTION_SIZE,
  type Instruction,
  type LocalFunction,
  type SassFunction,
  type SourceFrame,
} from '../sass/model'
import type { ListedFunction } from './listing'

/** No code section is this large, so a higher address is where the code was loaded. */
const LOWEST_LOAD_ADDRESS = 1n << 28n

/** Collects the lines of one function, and works out what only the whole shows: targets, and whether it is whole. */
export class FunctionBuilder {
  kind: SassFunction['kind'] = 'unknown'
  /** Source frames for the instructions that follow. */
  currentFrames: SourceFrame[] = []
  private readonly instructions: Instruction[] = []
  private readonly localFunctions: LocalFunction[] = []
  private readonly encodings = new Map<number, Uint8Array>()
  private readonly frames = new Map<number, SourceFrame[]>()
  private readonly labels = new Map<string, number>()
  private readonly indirectTargets = new Map<Instruction, string[]>()
  private pendingLabels: string[] = []
  private base: bigint | null = null

  constructor(
    readonly name: string | null,
    private readonly arch: number | null,
    private readonly ptxas: string | null,
  ) {}

  get isEmpty(): boolean {
    return this.instructions.length === 0
  }

  /** The offset of an address that a line shows. With load addresses, the first one shown counts as offset 0. */
  offsetOf(address: bigint): number {
    this.base ??= address >= LOWEST_LOAD_ADDRESS ? address : 0n
    return Number(address - this.base)
  }

  /** False if the offset does not come after the last instruction, so that it starts another function. */
  continuesAt(offset: number): boolean {
    return offset > (this.instructions.at(-1)?.offset ?? -1)
  }

  addLabel(label: string): void {
    this.pendingLabels.push(label)
  }

  addInstruction(instruction: Instruction, indirectTargets?: string[]): void {
    for (const label of this.pendingLabels) {
      this.labels.set(label, instruction.offset)
      if (instruction.offset > 0 && !label.startsWith('.'))
        this.localFunctions.push({ name: label, offset: instruction.offset })
    }
    this.pendingLabels = []
    this.instructions.push(instruction)
    if (indirectTargets) this.indirectTargets.set(instruction, indirectTargets)
    if (this.currentFrames.length > 0) this.frames.set(instruction.offset, this.currentFrames)
  }

  /** Appends a 64-bit word to the encoding of the last instruction. */
  addEncodingWord(word: bigint): void {
    const offset = this.instructions.at(-1)?.offset
    if (offset === undefined) return
    const earlier = this.encodings.get(offset) ?? new Uint8Array()
    if (earlier.length >= INSTRUCTION_SIZE) return
    const bytes = new Uint8Array(earlier.length + 8)
    bytes.set(earlier)
    new DataView(bytes.buffer).setBigUint64(earlier.length, word, true)
    this.encodings.set(offset, bytes)
  }

  finish(): ListedFunction {
    const { name, arch, ptxas, instructions, localFunctions, encodings, frames } = this
    for (const instruction of instructions) this.resolveTargets(instruction)
    const complete = this.isComplete()
    return {
      name,
      arch,
      ptxas,
      kind: this.kind,
      complete,
      instructions,
      localFunctions,
      code: complete ? this.joinEncodings() : null,
      parameters: null,
      relocations: new Map(),
      loadAddress: this.base || null,
      encodings,
      frames,
    }
  }

  private resolveTargets(instruction: Instruction): void {
    resolveNumericTarget(instruction, this.base ?? 0n)
    const operand = codeAddressOperand(instruction)
    const direct = operand?.kind === 'symbol' && namesTarget(instruction) ? [operand.name] : undefined
    const offsets = (this.indirectTargets.get(instruction) ?? direct)?.map((label) => this.labels.get(label))
    if (offsets?.every((offset) => offset !== undefined)) instruction.targets = offsets
  }

  /** Whole code starts at 0, has no gap, cannot run off its end, and holds the target of each branch. */
  private isComplete(): boolean {
    const { instructions } = this
    if (this.base && this.name === null) return false
    if (!instructions.every(({ offset }, index) => offset === index * INSTRUCTION_SIZE)) return false
    let last = instructions.length - 1
    while (instructions[last]?.opcode === 'NOP') last--
    const end = instructions[last]
    if (!end || end.guard || !['BRA', 'EXIT', 'RET'].includes(end.opcode)) return false
    return instructions.every(({ opcode, targets, modifiers }) => {
      const staysInside = opcode === 'BRA' || opcode === 'BSSY' || (opcode === 'CALL' && modifiers.includes('REL'))
      if (!staysInside) return true
      return targets ? targets.every((target) => indexAtOffset({ instructions }, target) >= 0) : opcode === 'CALL'
    })
  }

  private joinEncodings(): Uint8Array | null {
    if (!this.instructions.every(({ offset }) => this.encodings.get(offset)?.length === INSTRUCTION_SIZE)) return null
    const code = new Uint8Array(this.instructions.length * INSTRUCTION_SIZE)
    for (const [offset, bytes] of this.encodings) code.set(bytes, offset)
    return code
  }
}
