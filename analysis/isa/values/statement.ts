import {
  CONSTANT_REGISTER,
  type ConstantOperand,
  type Instruction,
  type Operand,
  type RegisterOperand,
} from '../../../parsers/sass/model'
import { isPredicateOperand, type RegisterId, registerRun } from '../registers'

/** Supplies an instruction's inputs as unsigned 32-bit values, or null for unknown. RZ and PT are never asked for. */
export interface Inputs {
  /** Predicates are 0 or 1. */
  register(id: RegisterId): number | null
  /** `byteOffset` is a multiple of 4. */
  constant(bank: number, byteOffset: number): number | null
  special(name: string): number | null
  /** The lanes that execute the instruction, ascending, and another one's inputs. Without these, they are unknown. */
  lanes?(): number[] | null
  inLane?(lane: number): Inputs | null
}

/** One computation's use of its inputs. An unknown input reads as 0 and spoils the result, so arithmetic needs no checks. */
export class Reading {
  isSpoiled = false

  constructor(private readonly inputs: Inputs) {}

  register(id: RegisterId): number {
    return (this.isSpoiled ? null : this.inputs.register(id)) ?? this.spoil()
  }

  constant(bank: number, byteOffset: number): number {
    return (this.isSpoiled ? null : this.inputs.constant(bank, byteOffset)) ?? this.spoil()
  }

  special(name: string): number {
    return (this.isSpoiled ? null : this.inputs.special(name)) ?? this.spoil()
  }

  lanes(): number[] {
    return this.inputs.lanes?.() ?? (this.spoil(), [])
  }

  inLane(lane: number, value: Value): number {
    const inputs = this.isSpoiled ? null : this.inputs.inLane?.(lane)
    if (!inputs) return this.spoil()
    const other = new Reading(inputs)
    const word = value(other, 0)
    return other.isSpoiled ? this.spoil() : word
  }

  spoil(): number {
    this.isSpoiled = true
    return 0
  }

  /** Whether a value is known, and is this one. Asking spoils nothing. */
  isSurely(value: Value, wanted: number): boolean {
    if (this.isSpoiled) return false
    const isEqual = value(this, 0) === wanted && !this.isSpoiled
    this.isSpoiled = false
    return isEqual
  }
}

/** Reads one unsigned 32-bit word of a value on demand; word 0 is the lowest. A predicate has one word, 0 or 1. */
export type Value = (read: Reading, word: number) => number

/** One register that an instruction writes, and how to compute it. */
export interface Output {
  register: RegisterId
  value: Value
  word: number
  /** True if the hardware's result may differ in its last bits. */
  isApproximate?: boolean
}

/** Takes an instruction apart, once, into the functions that compute its results. */
export type Definition = (statement: Statement) => Output[]

export const WORD_RANGE = 2 ** 32

/** Thrown while a statement is taken apart, by a form that is not known exactly. */
export const NOT_UNDERSTOOD = new Error('the instruction is not understood')

export function understand(condition: boolean): asserts condition {
  if (!condition) throw NOT_UNDERSTOOD
}

export function outputs(destination: RegisterOperand | null, words: number, value: Value): Output[] {
  return destination ? registerRun(destination, words).map((register, word) => ({ register, value, word })) : []
}

/** An adder negates by inverting and adding one, so `-0` carries: this gives 2^32 for it. */
export function addendOf(value: Value, { negated, inverted }: Signs): Value {
  if (!negated && !inverted) return value
  return (read, word) => (~value(read, word) >>> 0) + Number(negated && word === 0)
}

interface Signs {
  negated: boolean
  inverted: boolean
}

const PLAIN: Signs = { negated: false, inverted: false }

/** Hands out an instruction's modifiers, and its operands from left to right. Any left over make it not understood. */
export class Statement {
  private readonly modifiers: Set<string>
  private position = 0

  constructor(private readonly instruction: Instruction) {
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

  /** Those of these modifiers that it has, in its own order. */
  types<T extends string>(...modifiers: T[]): T[] {
    return [...this.modifiers].filter(
      (modifier): modifier is T => modifiers.includes(modifier as T) && this.has(modifier),
    )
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
    if (!isPredicateOperand(operand)) return null
    this.position++
    return operand
  }

  predicate(): RegisterOperand {
    const operand = this.optionalPredicate()
    understand(operand !== null)
    return operand
  }

  /** A predicate, or the sign of a register as in `R2.SIGN`. */
  flag(): Value {
    const operand = this.operand()
    understand(operand.kind === 'register')
    const value = registerValue(operand)
    if (!operand.file.endsWith('P')) {
      understand(operand.suffixes.join() === 'SIGN' && !operand.inverted)
      return (read) => value(read, 0) >>> 31
    }
    const flip = Number(operand.inverted)
    return operand.index === CONSTANT_REGISTER ? () => 1 ^ flip : (read) => value(read, 0) ^ flip
  }

  immediate(): number {
    const operand = this.operand()
    understand(operand.kind === 'integer')
    return Number(operand.value)
  }

  /** A source that may be inverted, but not negated. */
  value(): Value {
    const source = this.signedValue()
    understand(!source.negated)
    return addendOf(source.value, source)
  }

  addend(): Value {
    const source = this.signedValue()
    return addendOf(source.value, source)
  }

  /** A source, with its `-` or `~` not yet applied. */
  signedValue(): Signs & { value: Value } {
    const operand = this.operand()
    if (operand.kind === 'symbol') return { ...PLAIN, value: (read) => read.spoil() }
    if (operand.kind === 'integer') {
      const words = [0n, 32n].map((shift) => Number(BigInt.asUintN(32, operand.value >> shift)))
      return { ...PLAIN, value: (_, word) => words[word]! }
    }
    understand(operand.kind === 'constant' || (operand.kind === 'register' && operand.file.endsWith('R')))
    understand(!operand.absolute && operand.suffixes.length === 0)
    const value = operand.kind === 'register' ? registerValue(operand) : constantValue(operand, 4)
    return { value, negated: operand.negated, inverted: operand.inverted }
  }
}

export function registerValue(operand: RegisterOperand): Value {
  const [id] = registerRun(operand, 1)
  return id === undefined ? () => 0 : (read, word) => read.register(id + word)
}

/** The words at a constant's address. For a `size` under 4, the wanted bytes come lowest. */
export function constantValue({ bank, registers, displacement, symbolic }: ConstantOperand, size: number): Value {
  understand(registers.every(({ suffixes }) => suffixes.length === 0))
  if (typeof bank !== 'number' || symbolic) return (read) => read.spoil()
  const terms = registers.map(registerValue)
  return (read, word) => {
    const address = terms.reduce((sum, term) => sum + term(read, 0), displacement) >>> 0
    const within = address % 4
    return address % size === 0 ? read.constant(bank, address - within + 4 * word) >>> (8 * within) : read.spoil()
  }
}
