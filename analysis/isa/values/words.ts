import { apply, LANE, number, numberIn, ONE, type Operation, reduction, type Value, ZERO } from './value'

// These integer and logic operations are the building blocks of both SASS and PTX instructions.

const WORD_RANGE = 2 ** 32
const ALL_INPUTS = 0x3f

const SUM: Operation = { compute: (a, b, c, d, e, f) => (a + b + c + d + e + f) | 0, linearIn: ALL_INPUTS }
const CARRY: Operation = {
  compute: (a, b, c, d, e, f) =>
    (((a >>> 0) + (b >>> 0) + (c >>> 0) + (d >>> 0) + (e >>> 0) + (f >>> 0)) / WORD_RANGE) | 0,
}
const INVERT: Operation = { compute: (a) => ~a, linearIn: 1 }

/** A product with zero is known even if its other factor is not, as with the upper half of most 64-bit strides. */
const hasZeroFactor = (open: number, a: number, b: number): boolean =>
  (open === 1 && b === 0) || (open === 2 && a === 0)
const MULTIPLY_ADD: Operation = {
  compute: (a, b, c) => (Math.imul(a, b) + c) | 0,
  linearIn: 0b111,
  isSettled: hasZeroFactor,
}

const withoutZeros = (terms: readonly Value[]): Value[] => terms.filter((term) => numberIn(term) !== 0)

/** Adds up to six terms. */
export function sum(...terms: Value[]): Value {
  const rest = withoutZeros(terms)
  return rest.length < 2 ? (rest[0] ?? ZERO) : apply(SUM, ...rest)
}

/** Gives the carry out of the unsigned 32-bit sum of some terms, which can be more than 1. */
export function carryOf(...terms: Value[]): Value {
  const rest = withoutZeros(terms)
  return rest.length < 2 ? ZERO : apply(CARRY, ...rest)
}

export const inverted = (value: Value): Value => apply(INVERT, value)
export const signOf = (value: Value): Value => apply((a) => a >> 31, value)

export function multiplyAdd(a: Value, b: Value, addend: Value): Value {
  if (numberIn(a) === 0 || numberIn(b) === 0) return addend
  return numberIn(b) === 1 ? sum(a, addend) : apply(MULTIPLY_ADD, a, b, addend)
}

/** The upper word of `a × b + low`, all taken as unsigned. */
function upperWord(a: number, b: number, low: number): number {
  // The product as a double is off by far less than 2^31. Subtracting the exact lower word therefore leaves nearly a
  // multiple of 2^32, and rounding gives the exact upper word.
  const rough = (a >>> 0) * (b >>> 0) + (low >>> 0) - ((Math.imul(a, b) + low) >>> 0)
  return (rough / WORD_RANGE + 0.5) | 0
}

const UPPER_UNSIGNED: Operation = {
  compute: (a, b, low, high) => (upperWord(a, b, low) + high) | 0,
  linearIn: 0b1000,
  isSettled: hasZeroFactor,
}
const UPPER_SIGNED: Operation = {
  ...UPPER_UNSIGNED,
  compute: (a, b, low, high) => (upperWord(a, b, low) - ((a >> 31) & b) - ((b >> 31) & a) + high) | 0,
}

/** The upper word of the 64 bits of `a × b + high:low`. */
export function multiplyAddUpper(signed: boolean, a: Value, b: Value, low = ZERO, high = ZERO): Value {
  return numberIn(a) === 0 || numberIn(b) === 0 ? high : apply(signed ? UPPER_SIGNED : UPPER_UNSIGNED, a, b, low, high)
}

export function shiftedLeft(value: Value, bits: number): Value {
  return bits === 0 ? value : apply({ compute: (a) => a << bits, linearIn: 1 }, value)
}

/** Sign-extends or zero-extends the lowest `bits` of a word. */
export function extended(word: number, bits: number, signed: boolean): number {
  const spare = 32 - bits
  return bits === 0 ? 0 : signed ? (word << spare) >> spare : ((word << spare) >>> spare) | 0
}

export function countBits(word: number): number {
  let count = 0
  for (let rest = word; rest !== 0; rest &= rest - 1) count++
  return count
}

export function reverseBits(word: number): number {
  let reversed = 0
  for (let bit = 0; bit < 32; bit++) reversed = (reversed << 1) | ((word >>> bit) & 1)
  return reversed
}

/**
 * Applies a truth table to three values bit by bit, reading only those that it depends on. `mask` is 1 for predicates.
 */
export function lookUp(table: number, sources: readonly Value[], mask = -1): Value {
  const used = sources.map((source, nth) =>
    ((table >> (4 >> nth)) ^ table) & [0x0f, 0x33, 0x55][nth]! ? source : ZERO,
  )
  const row = (nth: number): number => (table << (31 - nth)) >> 31
  const [r0, r1, r2, r3, r4, r5, r6, r7] = [row(0), row(1), row(2), row(3), row(4), row(5), row(6), row(7)]
  const compute = (a: number, b: number, c: number): number =>
    ((a & ((b & ((c & r7) | (~c & r6))) | (~b & ((c & r5) | (~c & r4))))) |
      (~a & ((b & ((c & r3) | (~c & r2))) | (~b & ((c & r1) | (~c & r0)))))) &
    mask
  function isSettled(open: number, a: number, b: number, c: number): boolean {
    const first = compute(open & 1 ? 0 : a, open & 2 ? 0 : b, open & 4 ? 0 : c)
    for (let ones = open; ones > 0; ones = (ones - 1) & open) {
      const other = compute(
        open & 1 ? (ones << 31) >> 31 : a,
        open & 2 ? (ones << 30) >> 31 : b,
        open & 4 ? (ones << 29) >> 31 : c,
      )
      if (other !== first) return false
    }
    return true
  }
  return apply({ compute, isSettled }, ...used)
}

const NOT: Operation = { compute: (a) => a ^ 1, linearIn: 1 }
export const not = (predicate: Value): Value => apply(NOT, predicate)

/** For each way to combine two predicates, its truth table and its identity element. */
const JOINS = { AND: [0xc0, 1], OR: [0xfc, 0], XOR: [0x3c, 0] } as const
export type Join = keyof typeof JOINS

export function joined(join: Join, first: Value, second: Value): Value {
  const [table, neutral] = JOINS[join]
  if (numberIn(first) === neutral) return second
  return numberIn(second) === neutral ? first : lookUp(table, [first, second, ZERO], 1)
}

/**
 * Each relation is a mask of the orderings in which it holds. From bit 0 up: less, equal, greater and, for floats,
 * unordered.
 */
export const RELATIONS = { LT: 0b001, EQ: 0b010, LE: 0b011, GT: 0b100, NE: 0b101, GE: 0b110 }
export const UNORDERED = 0b1000

/**
 * Compares two words. If `lower` is given, these are the upper words of wider values, and `lower` is the result in case
 * of a tie.
 */
export function compared(relation: number, signed: boolean, a: Value, b: Value, lower?: Value): Value {
  const flip = signed ? 0 : 1 << 31
  const holds = (x: number, y: number): number => (relation >> ((x ^ flip) < (y ^ flip) ? 0 : x === y ? 1 : 2)) & 1
  if (!lower) return apply(holds, a, b)
  const isSettled = (open: number, x: number, y: number): boolean => open === 0b100 && x !== y
  return apply({ compute: (x, y, tie) => (x === y ? tie : holds(x, y)), isSettled }, a, b, lower)
}

/** Compares values of one word or two, each with its lowest word first. */
export function comparedWords(relation: number, signed: boolean, a: readonly Value[], b: readonly Value[]): Value {
  const lower = a.length > 1 ? compared(relation, false, a[0]!, b[0]!) : undefined
  return compared(relation, signed, a.at(-1)!, b.at(-1)!, lower)
}

export const isNonZero = (value: Value): Value => compared(RELATIONS.NE, true, value, ZERO)

/** A bit for each lane that executes the instruction and in which a predicate holds. */
export function ballot(predicate: Value): Value {
  return reduction(
    (a, b) => a | b,
    apply((holds, lane) => holds << lane, predicate, LANE),
  )
}

export const lowestLane = (mask: number): number => 31 - Math.clz32(mask & -mask)

/** True in the lowest lane that executes the instruction. */
export const IS_LEADER = compared(RELATIONS.EQ, true, apply(lowestLane, ballot(ONE)), LANE)

export const wordsOf = (value: bigint): Value[] =>
  [0n, 32n].map((shift) => number(Number(BigInt.asIntN(32, value >> shift))))
