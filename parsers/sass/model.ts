/** `B` holds convergence barriers and `SB` scoreboards. */
export type RegisterFile = 'R' | 'UR' | 'P' | 'UP' | 'B' | 'SB'

/** The index of RZ, URZ, PT and UPT, which are constants. */
export const CONSTANT_REGISTER = -1

interface Decorated {
  /** `-x` */
  readonly negated: boolean
  /** `~x` or `!x` */
  readonly inverted: boolean
  /** `|x|` */
  readonly absolute: boolean
  /** The suffixes after dots, such as `64`, `X16` or `H0_H0`. `reuse` is left out. */
  readonly suffixes: readonly string[]
}

export interface RegisterOperand extends Decorated {
  readonly kind: 'register'
  readonly file: RegisterFile
  readonly index: number
}

/** The address between an operand's brackets: a sum of registers and a displacement. */
export interface AddressTerms {
  readonly registers: readonly RegisterOperand[]
  readonly displacement: number
  /** True if a relocation's name stands in for a part, which makes the displacement unknown. */
  readonly symbolic: boolean
}

/** `c[0x0][0x210]`, `c[0x3][R2+0x8]`, or `cx[UR4][0x0]`, whose bank is a register. */
export interface ConstantOperand extends Decorated, AddressTerms {
  readonly kind: 'constant'
  readonly bank: number | RegisterOperand | null
}

/** `[R2.64+0x10]` or `desc[UR4][R2.64]`. */
export interface MemoryOperand extends AddressTerms {
  readonly kind: 'memory'
  readonly descriptor: RegisterOperand | null
}

/** A name and one bracket: `gdesc[UR8]`, `tmem[UR4+0x10]`, `idesc[UR6]`, or a lone `desc[UR4]`. */
export interface HandleOperand extends AddressTerms {
  readonly kind: 'handle'
  readonly space: string
  readonly suffixes: readonly string[]
}

/** Operands are shared between instructions, and never change. */
export type Operand =
  | RegisterOperand
  | ConstantOperand
  | MemoryOperand
  | HandleOperand
  | { readonly kind: 'integer'; readonly value: bigint }
  /** Anything written in decimal: `1`, `0.5`, `+INF`. */
  | { readonly kind: 'float'; readonly value: number }
  | { readonly kind: 'special'; readonly name: string }
  /** A label or a relocation, as in `` `(.L_x_3) `` and `32@lo(table)`. */
  | { readonly kind: 'symbol'; readonly name: string }
  /** Keywords such as `PR`, `2D` and `gsb0`, and whatever else is not understood. */
  | { readonly kind: 'word'; readonly text: string }

/**
 * An instruction with its numbers left out, such as `LDG.E R_, desc[UR_][R_.64+_]`. A library has only a few thousand
 * patterns, so whatever follows from a pattern is worked out once for all the instructions that share it.
 */
export interface Pattern {
  /** `UNDECODED` for bytes that no disassembler could read. */
  readonly opcode: string
  readonly modifiers: readonly string[]
  /** In a pattern every register's index, immediate and displacement is 0. */
  readonly operands: readonly Operand[]
}

export interface Spelling {
  /** The instruction as nvdisasm spells it, without the semicolon. */
  readonly text: string
  readonly operands: readonly Operand[]
}

/** The register numbers, immediates and displacements that a `Pattern` leaves out, with a row for each instruction. */
export interface OperandTable {
  /**
   * Gives the number of one of a row's registers. `slot` counts them operand by operand, in the order of `registersIn`.
   */
  registerAt(row: number, slot: number): number
  spell(row: number): Spelling
}

/** A row of an `OperandTable`. Most instructions are never shown or run, so text and operands are made on first use. */
export class Instruction implements Pattern, Spelling {
  /**
   * The offsets in this section that the instruction targets: one for BRA, BSSY or a local CALL, and every possible one
   * for an indirect branch. Null if it has no target, or they are not known.
   */
  targets: readonly number[] | null = null
  private spelling: Spelling | null = null

  constructor(
    /** The offset in bytes from the start of the function's code section. */
    public offset: number,
    readonly guard: RegisterOperand | null,
    readonly pattern: Pattern,
    private readonly table: OperandTable,
    private readonly row: number,
  ) {}

  get opcode(): string {
    return this.pattern.opcode
  }

  get modifiers(): readonly string[] {
    return this.pattern.modifiers
  }

  get text(): string {
    return (this.spelling ??= this.table.spell(this.row)).text
  }

  get operands(): readonly Operand[] {
    return (this.spelling ??= this.table.spell(this.row)).operands
  }

  registerAt(slot: number): number {
    return this.table.registerAt(this.row, slot)
  }

  /** The new spelling may differ from the old one only in a code address. */
  respell(spelling: Spelling): void {
    this.spelling = spelling
  }

  copy({
    offset = this.offset,
    targets = this.targets,
  }: Partial<Pick<Instruction, 'offset' | 'targets'>>): Instruction {
    const copy = new Instruction(offset, this.guard, this.pattern, this.table, this.row)
    copy.targets = targets
    copy.spelling = this.spelling
    return copy
  }
}

export const UNDECODED = '???'

export interface SourceFrame {
  function: string | null
  file: string | null
  line: number | null
}

export interface LocalFunction {
  name: string
  offset: number
}

export interface Parameter {
  /** The offset in constant bank 0. */
  offset: number
  size: number
}

/** One code section: a kernel or a separately compiled function, with the local functions inside it. */
export interface SassFunction {
  /** The mangled name. Null for a fragment that gives no name. */
  name: string | null
  /** 90 for sm_90 and sm_90a. */
  arch: number | null
  kind: 'kernel' | 'function' | 'unknown'
  /** False for a fragment: the input lacks its start, its end or something between. */
  complete: boolean
  /** In ascending order of offset. */
  instructions: Instruction[]
  localFunctions: LocalFunction[]
  /** The machine code from offset 0, where the input has all of it. */
  code: Uint8Array | null
  /** The kernel's parameters in order, or null if the input does not say. */
  parameters: Parameter[] | null
  /** The version of the ptxas that built it, such as `13.0.88`. */
  ptxas: string | null
  /** Maps an instruction's offset to the symbol that the loader patches into that instruction. */
  relocations: ReadonlyMap<number, string>
  /** In a loaded module: by offset, the half of a variable's address that the loader patched into that instruction. */
  patches?: ReadonlyMap<number, number>
}

/** Bytes per instruction, from sm_70 on. */
export const INSTRUCTION_SIZE = 16

export function registerName({ file, index }: { file: RegisterFile; index: number }): string {
  if (index !== CONSTANT_REGISTER) return `${file}${index}`
  return file.endsWith('P') ? `${file}T` : `${file}Z`
}
