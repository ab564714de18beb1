import {
  CONSTANT_REGISTER,
  type ConstantOperand,
  type Instruction,
  type Operand,
  type RegisterFile,
  type RegisterOperand,
} from '../../../parsers/sass/model'

/** Supplies an instruction's inputs as unsigned 32-bit values, or null for unknown. RZ and PT are never asked for. */
export interface Inputs {
  /** Predicates are 0 or 1. */
  register(file: RegisterFile, index: number): number | null
  /** `byteOffset` is a multiple of 4. */
  constant(bank: number, byteOffset: number): number | null
  special(name: string): number | null
}

/** Thrown while a result is computed, by an input that is unknown. */
export const UNKNOWN_INPUT = new Error('an input is unknown')
/** Thrown while a statement is taken apart, by a form that is not known exactly. */
export const NOT_UNDERSTOOD = new Error('the instruction is not understood')

/** Reads one 32-bit word of a value on demand; word 0 is the lowest. */
export type Value = (word: number) => bigint
export type Flag = () => boolean
/** The bits that an adder takes in, up to and including a word. */
export type Addend = (lastWord: number) => bigint

export interface Result {
  file: RegisterFile
  index: number
  compute(): bigint
}

export const WORD = 0xffffffffn

export function understand(condition: boolean): asserts condition {
  if (!condition) throw NOT_UNDERSTOOD
}

export function known(value: number | null): bigint {
  if (value === null) throw UNKNOWN_INPUT
  return BigInt(value >>> 0)
}

export function wordOf(value: bigint, word: number): bigint {
  return (value >> BigInt(32 * word)) & WORD
}

/** A whole value of one or two words, as a number. */
export function numberOf(value: Value, words: number, signed = false): bigint {
  const bits = words === 1 ? value(0) : value(0) | (value(1) << 32n)
  return signed ? BigInt.asIntN(32 * words, bits) : bits
}

/** An adder negates by inverting and adding one, so `-0` carries. */
export function addendOf(value: Value, { negated, inverted }: Signs): Addend {
  const bits: Value = negated || inverted ? (word) => value(word) ^ WORD : value
  return (lastWord) => numberOf(bits, lastWord + 1) + (negated ? 1n : 0n)
}

export function results(destination: RegisterOperand | null, words: number, value: Value): Result[] {
  if (!destination || destination.index === CONSTANT_REGISTER) return []
  const { file, index } = destination
  return Array.from({ length: words }, (_, word) => ({ file, index: index + word, compute: () => value(word) & WORD }))
}

export function flagResult(destination: RegisterOperand | null, flag: Flag): Result[] {
  return results(destination, 1, () => (flag() ? 1n : 0n))
}

interface Signs {
  negated: boolean
  inverted: boolean
}

function isPredicate(operand: Operand | undefined): operand is RegisterOperand {
  return operand?.kind === 'register' && operand.file.endsWith('P')
}

/** Hands out an instruction's modifiers, and its operands from left to right. Any left over make it not understood. */
export class Statement {
  private readonly modifiers: Set<string>
  private position = 0

  constructor(
    private readonly instruction: Instruction,
    readonly inputs: Inputs,
  ) {
    this.modifiers = new Set(instruction.modifiers)
  }

  get isUsedUp(): boolean {
    return this.modifiers.size === 0 && this.position === this.instruction.operands.length
  }

  has(modifier: string): boolean {
    return this.modifiers.delete(modifier)
  }

  oneOf<T extends string>(...modifiers: T[]): T | undefined {
    return modifiers.find((modifier) => this.has(modifier))
  }

  operand(): Operand {
    const operand = this.instruction.operands[this.position++]
    understand(operand !== undefined)
    return operand
  }

  destination(): RegisterOperand {
    const operand = this.operand()
    understand(operand.kind === 'register' && operand.file.endsWith('R') && operand.suffixes.length === 0)
    return operand
  }

  /** The next operand if it is a predicate, since most predicate results are printed only when they are used. */
  optionalPredicate(): RegisterOperand | null {
    const operand = this.instruction.operands[this.position]
    if (!isPredicate(operand)) return null
    this.position++
    return operand
  }

  predicate(): RegisterOperand {
    const operand = this.optionalPredicate()
    understand(operand !== null)
    return operand
  }

  /** A predicate, or the sign of a register as in `R2.SIGN`. */
  flag(): Flag {
    const operand = this.operand()
    understand(operand.kind === 'register')
    if (!operand.file.endsWith('P')) {
      understand(operand.suffixes.join() === 'SIGN' && !operand.inverted)
      return () => this.register(operand)(0) >> 31n === 1n
    }
    const { file, index, inverted } = operand
    return () => (index === CONSTANT_REGISTER || known(this.inputs.register(file, index)) !== 0n) !== inverted
  }

  immediate(): number {
    const operand = this.operand()
    understand(operand.kind === 'integer')
    return Number(operand.value)
  }

  /** A source that may be inverted, but not negated. */
  value(): Value {
    const { value, negated, inverted } = this.signedValue()
    understand(!negated)
    return inverted ? (word) => value(word) ^ WORD : value
  }

  addend(): Addend {
    const source = this.signedValue()
    return addendOf(source.value, source)
  }

  /** A source, with its `-` or `~` not yet applied. */
  signedValue(): Signs & { value: Value } {
    const operand = this.operand()
    const plain = { negated: false, inverted: false }
    if (operand.kind === 'integer') return { ...plain, value: (word) => wordOf(operand.value, word) }
    if (operand.kind === 'symbol') return { ...plain, value: () => known(null) }
    understand(operand.kind === 'constant' || (operand.kind === 'register' && operand.file.endsWith('R')))
    understand(!operand.absolute && operand.suffixes.length === 0)
    const value = operand.kind === 'register' ? this.register(operand) : this.constant(operand, 4)
    return { value, negated: operand.negated, inverted: operand.inverted }
  }

  register({ file, index }: RegisterOperand): Value {
    return (word) => (index === CONSTANT_REGISTER ? 0n : known(this.inputs.register(file, index + word)))
  }

  /** The words at a constant's address. For a `size` under 4, the wanted bytes come lowest. */
  constant({ bank, registers, displacement, symbolic }: ConstantOperand, size: number): Value {
    understand(registers.every(({ suffixes }) => suffixes.length === 0))
    return (word) => {
      if (typeof bank !== 'number' || symbolic) throw UNKNOWN_INPUT
      const address = registers.reduce((sum, term) => sum + Number(this.register(term)(0)), displacement) >>> 0
      if (address % size !== 0) throw UNKNOWN_INPUT
      const within = address % 4
      return known(this.inputs.constant(bank, address - within + 4 * word)) >> BigInt(8 * within)
    }
  }
}

export type Definition = (statement: Statement) => Result[]
