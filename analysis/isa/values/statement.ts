import type { ConstantOperand, Instruction, Operand, RegisterOperand } from '../../../parsers/sass/model'
import type { Output } from '../action'
import { isPredicateOperand, registerRun } from '../registers'
import { apply, constant, number, ONE, register, UNKNOWN, type Value, ZERO } from './value'
import { inverted, not, sum, wordsOf } from './words'

/**
 * Defines an opcode's semantics. It consumes an instruction's modifiers and operands, and gives the value of each
 * result.
 */
export type Definition = (statement: Statement) => Output[]

/** This is thrown when an instruction has a modifier or an operand that its definition does not model exactly. */
const NOT_UNDERSTOOD = new Error('the instruction is not understood')

export function understand(condition: boolean): asserts condition {
  if (!condition) throw NOT_UNDERSTOOD
}

/** Runs `work`, and gives null if an `understand` check inside it fails. */
export function ifUnderstood<T>(work: () => T): T | null {
  try {
    return work()
  } catch (error) {
    if (error === NOT_UNDERSTOOD) return null
    throw error
  }
}

/** Makes an output for each word, the lowest first. A constant destination such as RZ gets none. */
export function outputs(destination: RegisterOperand | null, ...words: Value[]): Output[] {
  return destination
    ? registerRun(destination, words.length).map((id, nth) => ({ register: id, value: words[nth]! }))
    : []
}

/**
 * One term of a sum. The hardware negates by inverting the bits and adding 1, so `-0` produces a carry. `extra` is that
 * 1, or 0 if the term is not negated.
 */
export interface Addend {
  words: Value[]
  extra: Value
}

export function addendOf(words: Value[], signs: { negated: boolean; inverted: boolean }): Addend {
  return { words: signs.negated || signs.inverted ? words.map(inverted) : words, extra: signs.negated ? ONE : ZERO }
}

/**
 * Lets a `Definition` consume an instruction's modifiers, and its operands from left to right. If any are left over,
 * the instruction counts as not understood.
 */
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

  /** Takes those of the given modifiers that the instruction has, in the instruction's order. */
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
    if (operand.file.endsWith('P')) return truthOf(operand)
    understand(operand.suffixes.join() === 'SIGN' && !operand.inverted)
    return apply((word) => word >>> 31, registerWords(operand, 1)[0]!)
  }

  immediate(): number {
    const operand = this.operand()
    understand(operand.kind === 'integer')
    return Number(operand.value)
  }

  /** A source that may be inverted, but not negated. */
  words(count: number): Value[] {
    const { words, extra } = this.addend(count)
    understand(extra === ZERO)
    return words
  }

  value(): Value {
    return this.words(1)[0]!
  }

  addend(count = 1): Addend {
    const source = this.signedWords(count)
    return addendOf(source.words, source)
  }

  /** A source, with its `-` or `~` not yet applied. */
  signedWords(count: number): { words: Value[]; negated: boolean; inverted: boolean } {
    const operand = this.operand()
    const words = operandWords(operand, count)
    if (operand.kind !== 'register' && operand.kind !== 'constant') return { words, negated: false, inverted: false }
    understand(!operand.absolute && operand.suffixes.length === 0)
    return { words, negated: operand.negated, inverted: operand.inverted }
  }
}

/** The bits of a source as they are stored, whatever signs and suffixes it has. */
export function operandWords(operand: Operand, count: number): Value[] {
  if (operand.kind === 'symbol') return [UNKNOWN, UNKNOWN].slice(0, count)
  if (operand.kind === 'integer') return wordsOf(operand.value).slice(0, count)
  if (operand.kind === 'constant') return constantWords(operand, 4 * count)
  understand(operand.kind === 'register' && operand.file.endsWith('R'))
  return registerWords(operand, count)
}

export function registerWords(operand: RegisterOperand, count: number): Value[] {
  const words = registerRun(operand, count).map(register)
  while (words.length < count) words.push(ZERO)
  return words
}

/** A predicate operand with its `!` applied. Anything else counts as true. */
export function truthOf(operand: Operand | null | undefined): Value {
  if (!isPredicateOperand(operand)) return ONE
  const value = registerRun(operand, 1).map(register)[0] ?? ONE
  return operand.inverted ? not(value) : value
}

/** The words at a constant's address. For a `size` under 4, the wanted bytes come lowest. */
export function constantWords({ bank, registers, displacement, symbolic }: ConstantOperand, size: number): Value[] {
  understand(registers.every(({ suffixes }) => suffixes.length === 0))
  return Array.from({ length: Math.ceil(size / 4) }, (_, nth) => {
    if (typeof bank !== 'number' || symbolic) return UNKNOWN
    const address = sum(...registers.map((term) => registerWords(term, 1)[0]!), number(displacement + 4 * nth))
    if (size >= 4) return constant(bank, address)
    const word = constant(
      bank,
      apply((at) => at & ~3, address),
    )
    if (address.kind !== 'number') return apply((bits, at) => (at % size ? NaN : bits >> (8 * (at & 3))), word, address)
    return apply((bits) => bits >> (8 * (address.value & 3)), word)
  })
}
