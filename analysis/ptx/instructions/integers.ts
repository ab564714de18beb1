import type { Output } from '../../isa/action'
import { halfwise, saturatedWord } from '../../isa/values/arithmetic'
import { understand } from '../../isa/values/statement'
import { apply, loosely, ONE, register, select, type Value, ZERO } from '../../isa/values/value'
import {
  compared,
  comparedWords,
  extended,
  inverted,
  multiplyAdd,
  multiplyAddUpper,
  not,
  RELATIONS,
} from '../../isa/values/words'
import { BORROW, CARRY } from '../registers'
import type { PtxStatement } from '../statement'
import { type PtxType, typeNamed, U32 } from '../types'
import { added, carryOfSum, multiplied, negated, onIntegers, subtracted } from '../wide'

export function integerType(statement: PtxStatement, mayBePacked = false): PtxType {
  const type = statement.type()
  understand(!type.isFloat && type.bits <= 64 && (type.count === 1 || (mayBePacked && /^[su]16x2$/.test(type.name))))
  return type
}

/**
 * Gives `a + b` or `a - b` with its carry in, and the outputs for its carry out. PTX has one flag for both carry and
 * borrow, but the hardware stores a borrow inverted. The result is therefore unsure if an add reads the flag of a
 * subtract, or the other way round.
 */
function withFlags(statement: PtxStatement, a: Value[], b: Value[], subtracts: boolean): [Value[], Output[]] {
  const takesFlag = statement.name.endsWith('c')
  const incoming = !takesFlag ? (subtracts ? ONE : ZERO) : subtracts ? not(register(BORROW)) : register(CARRY)
  const addend = subtracts ? b.map(inverted) : b
  const words = subtracts && !takesFlag ? subtracted(a, b) : added(a, addend, incoming)
  if (!statement.has('cc')) return [words, []]
  const carry = carryOfSum(a, addend, incoming)
  return [
    words,
    [
      { register: CARRY, value: subtracts ? loosely(carry) : carry },
      { register: BORROW, value: subtracts ? not(carry) : loosely(not(carry)) },
    ],
  ]
}

export function add(statement: PtxStatement): Output[] {
  const [type, sign] = [integerType(statement, true), statement.name.startsWith('sub') ? -1 : 1]
  const [destination, a, b] = [statement.operand(), statement.source(type), statement.source(type)]
  const lanewise =
    type.count === 2
      ? halfwise(true, (x, y) => x + sign * y)
      : type.name === 's32' && statement.has('sat') && ((x: number, y: number): number => saturatedWord(x + sign * y))
  if (lanewise) return statement.write(destination, type, [apply(lanewise, ...a, ...b)])
  const [words, flags] = withFlags(statement, a, b, sign < 0)
  return [...statement.write(destination, type, words), ...flags]
}

function upperHalf({ bits, signed }: PtxType, a: Value[], b: Value[]): Value[] {
  if (bits === 64) return onIntegers(signed, [a, b], (x, y) => (x * y) >> 64n)
  return [bits === 32 ? multiplyAddUpper(signed, a[0]!, b[0]!) : apply((x, y) => (x * y) >> bits, ...a, ...b)]
}

/** `mul24` takes the lower 24 bits of each factor, and its upper half starts at bit 16 of the product. */
function productOf24(signed: boolean, isUpper: boolean, a: Value[], b: Value[]): Value[] {
  const compute = (x: number, y: number): number =>
    Math.floor((extended(x, 24, signed) * extended(y, 24, signed)) / (isUpper ? 2 ** 16 : 1)) | 0
  return [apply(compute, ...a, ...b)]
}

export function multiply(statement: PtxStatement): Output[] {
  const { name, instruction } = statement
  const [type, part] = [integerType(statement), statement.oneOf('lo', 'hi', 'wide')]
  const result = part === 'wide' ? typeNamed(type.name[0]! + 2 * type.bits) : type
  understand(part !== undefined && result !== null && result.bits <= 64)
  const [destination, a, b] = [statement.operand(), statement.source(type), statement.source(type)]
  const c = name.startsWith('mad') ? statement.source(result) : []
  if (result.words > type.words) {
    const [low = ZERO, high = ZERO] = c
    const words = [multiplyAdd(a[0]!, b[0]!, low), multiplyAddUpper(type.signed, a[0]!, b[0]!, low, high)]
    return statement.write(destination, result, words)
  }
  if (part !== 'hi' && name.length === 3 && !instruction.opcode.includes('.cc'))
    return statement.write(destination, result, multiplied(a, b, c))
  const product = name.endsWith('24')
    ? productOf24(type.signed, part === 'hi', a, b)
    : part === 'hi'
      ? upperHalf(type, a, b)
      : multiplied(a, b, [])
  if (c.length === 0) return statement.write(destination, result, product)
  if (type.name === 's32' && statement.has('sat'))
    return statement.write(destination, result, [apply((x, y) => saturatedWord(x + y), ...product, ...c)])
  const [words, flags] = withFlags(statement, product, c, false)
  return [...statement.write(destination, result, words), ...flags]
}

/** Neither a division by zero nor one that overflows has a defined result. */
export function divide(statement: PtxStatement): Output[] {
  const [type, isQuotient] = [integerType(statement), statement.name === 'div']
  const least = -(2 ** (type.bits - 1))
  function ofWords(a: number, b: number): number {
    const [x, y] = type.signed ? [a, b] : [a >>> 0, b >>> 0]
    return y === 0 || (y === -1 && x === least) ? NaN : (isQuotient ? x / y : x % y) | 0
  }
  const ofPairs = (x: bigint, y: bigint): bigint | null =>
    y === 0n || (y === -1n && x === BigInt(least)) ? null : isQuotient ? x / y : x % y
  return statement.assign(type, () => {
    const [a, b] = [statement.source(type), statement.source(type)]
    return type.words === 1 ? [apply(ofWords, ...a, ...b)] : onIntegers(type.signed, [a, b], ofPairs)
  })
}

export const chosen = (condition: Value, ifSet: readonly Value[], ifClear: readonly Value[]): Value[] =>
  ifSet.map((word, nth) => select(condition, word, ifClear[nth]!))

export function negate(statement: PtxStatement): Output[] {
  const type = integerType(statement)
  return statement.assign(type, () => {
    const a = statement.source(type)
    return statement.name === 'neg' ? negated(a) : chosen(compared(RELATIONS.LT, true, a.at(-1)!, ZERO), negated(a), a)
  })
}

export function extreme(statement: PtxStatement): Output[] {
  const [type, isLeast] = [integerType(statement, true), statement.name === 'min']
  const floor = type.words === 1 && statement.has('relu') ? 0 : -Infinity
  const pick = (x: number, y: number): number => Math.max(floor, isLeast ? Math.min(x, y) : Math.max(x, y))
  return statement.assign(type, () => {
    const [a, b] = [statement.source(type), statement.source(type)]
    if (type.words > 1) return chosen(comparedWords(isLeast ? RELATIONS.LT : RELATIONS.GT, type.signed, a, b), a, b)
    const ofWords = type.signed ? pick : (x: number, y: number): number => pick(x >>> 0, y >>> 0) | 0
    return [apply(type.count === 2 ? halfwise(type.signed, pick) : ofWords, ...a, ...b)]
  })
}

/** `|a - b| + c`. */
export function distance(statement: PtxStatement): Output[] {
  const type = integerType(statement)
  return statement.assign(type, () => {
    const [a, b, c] = [statement.source(type), statement.source(type), statement.source(type)]
    return added(chosen(comparedWords(RELATIONS.LT, type.signed, a, b), subtracted(b, a), subtracted(a, b)), c)
  })
}

const partOf = (word: number, nth: number, bits: number, { signed }: PtxType): number =>
  extended(word >> (bits * nth), bits, signed)

/** `dp4a` multiplies four pairs of bytes. `dp2a` multiplies the halves of `a` by the lower or the upper two bytes of `b`. */
export function dotProduct(statement: PtxStatement): Output[] {
  const [typeOfA, typeOfB, count] = [statement.type(), statement.type(), statement.name === 'dp4a' ? 4 : 2]
  const firstByte = count === 2 && statement.oneOf('lo', 'hi') === 'hi' ? 2 : 0
  function compute(a: number, b: number, addend: number): number {
    let total = addend
    for (let nth = 0; nth < count; nth++)
      total += partOf(a, nth, 32 / count, typeOfA) * partOf(b, firstByte + nth, 8, typeOfB)
    return total | 0
  }
  return statement.assign(U32, () => [apply(compute, statement.word(), statement.word(), statement.word())])
}

const VIDEO_OPERATIONS: Record<string, (a: number, b: number) => number> = {
  vadd: (a, b) => a + b,
  vsub: (a, b) => a - b,
  vabsdiff: (a, b) => Math.abs(a - b),
  vmin: Math.min,
  vmax: Math.max,
}
export const PACKED_VIDEO = Object.keys(VIDEO_OPERATIONS).flatMap((name) => [`${name}2`, `${name}4`])

/** Models the SIMD video instructions on two halves or four bytes. Operands with selectors are not supported. */
export function packedVideo(statement: PtxStatement): Output[] {
  const [operation, count] = [VIDEO_OPERATIONS[statement.name.slice(0, -1)]!, Number(statement.name.at(-1))]
  const [result, typeOfA, typeOfB, bits] = [statement.type(), statement.type(), statement.type(), 32 / count]
  const mode = statement.oneOf('sat', 'add')
  const least = result.signed ? -(1 << (bits - 1)) : 0
  function compute(a: number, b: number, c: number): number {
    let total = mode === 'add' ? c : 0
    for (let nth = 0; nth < count; nth++) {
      const exact = operation(partOf(a, nth, bits, typeOfA), partOf(b, nth, bits, typeOfB))
      const kept = mode === 'sat' ? Math.min(Math.max(exact, least), least + (1 << bits) - 1) : exact
      total += mode === 'add' ? kept : extended(kept, bits, false) << (bits * nth)
    }
    return total | 0
  }
  return statement.assign(U32, () => {
    const [a, b, c] = [statement.word(), statement.word(), statement.word()]
    return [apply(compute, a, b, mode === 'add' ? c : ZERO)]
  })
}
