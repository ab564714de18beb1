import { filled } from '../../parsers/lazy'
import { CONSTANT_REGISTER, type Instruction, type Pattern, type SassFunction } from '../../parsers/sass/model'
import { ascending } from '../../parsers/sorted'
import { CALL_MAY_READ, CALL_MAY_WRITE } from './abi'
import { ALWAYS, conditionsOn, guardOf, neverExecutes, predicateOf } from './conditions'
import { controlOf } from './opcodes'
import { perFunction } from './per-function'
import { layOutRegisters, layoutsOf, type RegisterLayout, type RegisterRun } from './register-layout'
import { ALL_REGISTERS, isPredicate, REGISTER_COUNT, type RegisterId } from './registers'
import { undecodedMayWrite, undecodedWord } from './undecoded'

const NONE: readonly RegisterId[] = []
const URZ_FIELD = 63

export const effectTableOf = perFunction((fn) => new EffectTable(fn))

/**
 * What each instruction of a function does to registers, in a lane where its guard holds. The columns are indexed by
 * instruction. The flow graph, the checks and the executor all read this table, and building it does not need the text
 * of any operand.
 */
export class EffectTable {
  readonly length: number
  /** The `Conditions` under which each instruction runs. */
  readonly guards: Int32Array
  /** The `Conditions` that no longer hold after each instruction, because it may rewrite their predicates. */
  readonly lost: Int32Array
  /**
   * For one instruction after another, the registers that it reads, its guard first, and then those that it writes.
   * Its reads go from `firstRead[index]` to `firstWrite[index]`, and its writes from there to `firstRead[index + 1]`.
   */
  registers: Uint16Array
  readonly firstRead: Int32Array
  readonly firstWrite: Int32Array
  /** Registers that may be read: the arguments of a call, and parts of an operand that the hardware does not need. */
  readonly mayRead: (readonly RegisterId[])[]
  /** What an unknown instruction, or code outside this function, may write. */
  readonly mayWrite: (readonly RegisterId[])[]
  /**
   * The indices of the instructions whose opcode we do not know. Such an instruction certainly reads its guard
   * predicate, and may read any other register.
   */
  readonly unknown: number[] = []
  /** The instructions whose `mayWrite` is not empty. */
  readonly vague: number[] = []
  /**
   * True if some instruction reads a descriptor register that only its encoding names, and the input has no machine
   * code.
   */
  hidesDescriptors = false

  /**
   * The function's distinct instructions with their numbers left out (see `Pattern`). At the same index, `layouts` says
   * which registers each one reads and writes.
   */
  private readonly patterns: Pattern[] = []
  private readonly layouts: (RegisterLayout | null)[]
  private readonly patternIds: Int32Array
  private used = 0
  private writers: (number[] | undefined)[] | null = null

  constructor(private readonly fn: SassFunction) {
    const length = (this.length = fn.instructions.length)
    this.guards = new Int32Array(length)
    this.lost = new Int32Array(length)
    this.registers = new Uint16Array(4 * length)
    this.firstRead = new Int32Array(length + 1)
    this.firstWrite = new Int32Array(length)
    this.mayRead = filled(length, NONE)
    this.mayWrite = filled(length, NONE)
    this.patternIds = new Int32Array(length)
    this.numberPatterns(fn.instructions)
    this.layouts = layoutsOf(this.patterns, fn.arch)
    this.addInstructions(fn.instructions)
    for (const index of this.where((pattern) => controlOf(pattern) === 'call')) this.addCall(index)
  }

  isKnown(index: number): boolean {
    return this.layouts[this.patternIds[index]!] !== null
  }

  reads(index: number, register: RegisterId): boolean {
    return this.holds(this.firstRead[index]!, this.firstWrite[index]!, register)
  }

  /** Whether an instruction reads a register, or may read it. */
  mayUse(index: number, register: RegisterId): boolean {
    const perhaps = this.mayRead[index]!
    return this.reads(index, register) || (perhaps !== NONE && perhaps.includes(register))
  }

  writes(index: number, register: RegisterId): boolean {
    return this.holds(this.firstWrite[index]!, this.firstRead[index + 1]!, register)
  }

  /** The instructions that write a register or may write it, ascending. */
  writersOf(register: RegisterId): readonly number[] {
    const sure = (this.writers ??= this.listWriters())[register] ?? []
    const vague = this.vague.filter((index) => this.mayWrite[index]!.includes(register))
    return vague.length === 0 ? sure : [...sure, ...vague].sort(ascending)
  }

  /** The instructions whose patterns pass a test, ascending. Each pattern is tested once. */
  where(test: (pattern: Pattern) => boolean): number[] {
    const { patterns, patternIds } = this
    const passes = new Uint8Array(patterns.length)
    for (let id = 0; id < patterns.length; id++) passes[id] = test(patterns[id]!) ? 1 : 0
    const indices: number[] = []
    if (!passes.includes(1)) return indices
    for (let index = 0; index < patternIds.length; index++) if (passes[patternIds[index]!] === 1) indices.push(index)
    return indices
  }

  /** Null for an unknown instruction. */
  layoutOf(index: number): RegisterLayout | null {
    const layout = this.layouts[this.patternIds[index]!] as RegisterLayout | null
    return layout?.hasMask ? layOutRegisters(this.fn.instructions[index]!, this.fn.arch) : layout
  }

  /**
   * Gives the id of the first register of a `RegisterRun` in an instruction, or -1 if the operand is a constant such as
   * RZ.
   */
  startOf(instruction: Instruction, run: RegisterRun): RegisterId {
    const index =
      run.source === 'slot'
        ? instruction.registerAt(run.at)
        : run.source === 'fixed'
          ? run.at
          : this.hiddenDescriptor(instruction, run.at)
    return index === CONSTANT_REGISTER ? -1 : run.fileStart + index
  }

  private hiddenDescriptor({ offset }: Instruction, bit: number): number {
    const field = (this.fn.code?.[offset + bit / 8] ?? URZ_FIELD) & 0x3f
    return field === URZ_FIELD ? CONSTANT_REGISTER : field
  }

  private listWriters(): (number[] | undefined)[] {
    const { registers, firstRead, firstWrite, length } = this
    const writers = filled<number[] | undefined>(REGISTER_COUNT, undefined)
    for (let index = 0; index < length; index++)
      for (let at = firstWrite[index]!; at < firstRead[index + 1]!; at++) (writers[registers[at]!] ??= []).push(index)
    return writers
  }

  private numberPatterns(instructions: readonly Instruction[]): void {
    const { patterns, patternIds } = this
    const ids = new Map<Pattern, number>()
    for (let index = 0; index < instructions.length; index++) {
      const { pattern } = instructions[index]!
      let id = ids.get(pattern)
      if (id === undefined) ids.set(pattern, (id = patterns.push(pattern) - 1))
      patternIds[index] = id
    }
  }

  private addInstructions(instructions: readonly Instruction[]): void {
    for (let index = 0; index < instructions.length; index++) this.addInstruction(index, instructions[index]!)
  }

  private addInstruction(index: number, instruction: Instruction): void {
    const layout = this.layoutOf(index)
    const guard = (this.guards[index] = guardOf(instruction))
    const executes = !neverExecutes(instruction)
    if (guard !== ALWAYS) this.append(this.used, predicateOf(guard))
    if (layout && executes) this.addReads(index, instruction, layout.runs)
    this.firstWrite[index] = this.used
    if (layout && executes) this.addWrites(index, instruction, layout.runs)
    this.firstRead[index + 1] = this.used

    if (layout) return
    this.unknown.push(index)
    if (!executes) return
    const word = undecodedWord(this.fn, instruction)
    this.addVague(index, ALL_REGISTERS, word ? undecodedMayWrite(word) : ALL_REGISTERS)
  }

  private addReads(index: number, instruction: Instruction, runs: readonly RegisterRun[]): void {
    const first = this.firstRead[index]!
    for (let nth = 0; nth < runs.length; nth++) {
      const run = runs[nth]!
      if (run.use === 'write') continue
      if (run.source === 'encoding' && this.fn.code?.[instruction.offset + run.at / 8] === undefined)
        this.hidesDescriptors = true
      const start = this.startOf(instruction, run)
      if (start < 0) continue
      for (let id = start; id < start + run.width && id < run.fileEnd; id++)
        if (run.spare !== 0 && (run.spare >> (id - start)) & 1) this.mayRead[index] = [...this.mayRead[index]!, id]
        else this.append(first, id)
    }
  }

  private addWrites(index: number, instruction: Instruction, runs: readonly RegisterRun[]): void {
    const first = this.firstWrite[index]!
    for (let nth = 0; nth < runs.length; nth++) {
      const run = runs[nth]!
      const start = run.use === 'write' ? this.startOf(instruction, run) : -1
      if (start < 0) continue
      for (let id = start; id < start + run.width && id < run.fileEnd; id++) {
        this.append(first, id)
        if (isPredicate(id)) this.lost[index]! |= conditionsOn(id)
      }
    }
  }

  /**
   * A call with no target in this function runs code that we cannot see, so the calling convention says what it may
   * touch.
   */
  private addCall(index: number): void {
    const call = this.fn.instructions[index]!
    if (call.targets === null && this.isKnown(index) && !neverExecutes(call))
      this.addVague(index, CALL_MAY_READ, CALL_MAY_WRITE)
  }

  private addVague(index: number, mayRead: readonly RegisterId[], mayWrite: readonly RegisterId[]): void {
    this.mayRead[index] = mayRead
    this.mayWrite[index] = mayWrite
    this.lost[index] = -1
    this.vague.push(index)
  }

  /**
   * Appends a register to the read list or write list that is being built, and skips duplicates. `first` is the index
   * in `registers` at which that list begins.
   */
  private append(first: number, register: RegisterId): void {
    if (this.holds(first, this.used, register)) return
    if (this.used === this.registers.length) {
      const larger = new Uint16Array(2 * this.used)
      larger.set(this.registers)
      this.registers = larger
    }
    this.registers[this.used++] = register
  }

  private holds(first: number, end: number, register: RegisterId): boolean {
    const { registers } = this
    for (let at = first; at < end; at++) if (registers[at] === register) return true
    return false
  }
}
