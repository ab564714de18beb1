import type { Output } from '../../isa/action'
import { bitsFrom, permuted } from '../../isa/values/bits'
import { understand } from '../../isa/values/statement'
import { apply, type Compute, numberIn, type Value, ZERO } from '../../isa/values/value'
import {
  comparedWords,
  countBits,
  extended,
  isNonZero,
  joined,
  lookUp,
  RELATIONS,
  reverseBits,
} from '../../isa/values/words'
import type { PtxStatement } from '../statement'
import { PREDICATE, type PtxType, U32 } from '../types'
import { onIntegers } from '../wide'
import { integerType } from './integers'

const LOGIC: Record<string, [table: number, compute: Compute]> = {
  and: [0xc0, (a, b) => a & b],
  or: [0xfc, (a, b) => a | b],
  xor: [0x3c, (a, b) => a ^ b],
  not: [0x0f, (a) => ~a],
}

export function logic(statement: PtxStatement): Output[] {
  const [type, [table, compute]] = [integerType(statement), LOGIC[statement.name]!]
  // An `and` with 0, or an `or` with all ones, has a known result even if the other operand is unknown.
  const deciding = { and: 0, or: -1 }[statement.name]
  const isSettled = (open: number, a: number, b: number): boolean => open < 3 && (open === 1 ? b : a) === deciding
  return statement.assign(type, () => {
    const [a, b] = [statement.source(type), statement.name === 'not' ? [ZERO, ZERO] : statement.source(type)]
    if (type === PREDICATE) return [lookUp(table, [a[0]!, b[0]!, ZERO], 1)]
    return a.map((word, nth) => apply({ compute, isSettled }, word, b[nth]!))
  })
}

export function logicalNot(statement: PtxStatement): Output[] {
  const type = integerType(statement)
  return statement.assign(type, () => [comparedWords(RELATIONS.EQ, false, statement.source(type), [ZERO, ZERO])])
}

/**
 * Models `lop3`. With `.or` or `.and`, it also writes a predicate, which combines `result != 0` with a predicate
 * operand.
 */
export function logicByTable(statement: PtxStatement): Output[] {
  const [type, join, [destination, predicate]] = [statement.type(), statement.oneOf('or', 'and'), statement.items()]
  const [sources, table] = [[statement.word(), statement.word(), statement.word()], numberIn(statement.word())]
  understand(table !== null && (join === undefined) === (predicate === undefined))
  const result = lookUp(table, sources)
  const truth = join ? [joined(join === 'or' ? 'OR' : 'AND', isNonZero(result), statement.flag())] : []
  return [...statement.write(destination, type, [result]), ...statement.write(predicate, PREDICATE, truth)]
}

/** Models `shl` and `shr`. A shift count above the type's width is clamped to that width. */
export function shift(statement: PtxStatement): Output[] {
  const [type, sign] = [integerType(statement), statement.name === 'shr' ? 1 : -1]
  const { signed } = type
  return statement.assign(type, () => {
    const [[low, high], count] = [statement.source(type) as [Value, Value?], statement.word()]
    if (!high) {
      const right: Compute = signed
        ? (a, by) => a >> Math.min(by >>> 0, 31)
        : (a, by) => (by >>> 5 ? 0 : (a >>> by) | 0)
      return [apply(sign > 0 ? right : (a, by) => (by >>> 5 ? 0 : a << by), low, count)]
    }
    return [0, 32].map((kept) => {
      const firstBitAt = (by: number): number => kept + sign * Math.min(by >>> 0, 64)
      // A source word that cannot affect this word of the result is not read, because it may be uninitialised.
      const ends = (count.kind === 'number' ? [count.value] : [0, -1]).map(firstBitAt)
      const [x, y] = [Math.min(...ends) < 32 ? low : ZERO, Math.max(...ends) > 0 ? high : ZERO]
      return apply((a, b, by) => bitsFrom(firstBitAt(by), a, b, signed), x, y, count)
    })
  })
}

function bitCount(statement: PtxStatement): (count: number) => number {
  const mode = statement.oneOf('wrap', 'clamp')
  understand(mode !== undefined)
  return mode === 'wrap' ? (count) => count & 31 : (count) => Math.min(count >>> 0, 32)
}

export function funnelShift(statement: PtxStatement): Output[] {
  const [type, isLeft, limited] = [statement.type(), statement.oneOf('l', 'r') === 'l', bitCount(statement)]
  const compute: Compute = (low, high, by) => bitsFrom(isLeft ? 32 - limited(by) : limited(by), low, high, false)
  return statement.assign(type, () => [apply(compute, statement.word(), statement.word(), statement.word())])
}

const BYTE_MODES = ['f4e', 'b4e', 'rc8', 'ecl', 'ecr', 'rc16'] as const

export function permute(statement: PtxStatement): Output[] {
  const mode = statement.oneOf(...BYTE_MODES)?.toUpperCase() as Uppercase<(typeof BYTE_MODES)[number]> | undefined
  return statement.assign(statement.type(), () => {
    const [low, high] = [statement.word(), statement.word()]
    return [permuted(mode, low, statement.word(), high)]
  })
}

const leadingZeros = (low: number, high: number, { words }: PtxType): number =>
  words === 1 ? Math.clz32(low) : high === 0 ? 32 + Math.clz32(low) : Math.clz32(high)

/** `popc`, `clz` and `bfind`. */
export function count(statement: PtxStatement): Output[] {
  const [type, asShift] = [integerType(statement), statement.has('shiftamt')]
  understand(type.bits >= 32)
  function find(low: number, high: number): number {
    const flip = type.signed ? (type.words === 1 ? low : high) >> 31 : 0
    const zeros = leadingZeros(low ^ flip, high ^ flip, type)
    return zeros === type.bits ? -1 : asShift ? zeros : type.bits - 1 - zeros
  }
  const counts: Record<string, Compute> = {
    popc: (low, high) => countBits(low) + countBits(high),
    clz: (low, high) => leadingZeros(low, high, type),
    bfind: find,
  }
  return statement.assign(U32, () => [apply(counts[statement.name]!, ...statement.source(type))])
}

export function reverse(statement: PtxStatement): Output[] {
  const type = integerType(statement)
  return statement.assign(type, () =>
    statement
      .source(type)
      .map((word) => apply(reverseBits, word))
      .reverse(),
  )
}

/**
 * Consumes a bit field's start and length, and packs them into a byte each. PTX restricts both to 0..255, so with a
 * larger value the result is marked as unsure.
 */
function fieldOf(statement: PtxStatement): Value {
  const [start, length] = [statement.word(), statement.word()]
  const compute: Compute = (a, b) => (a & 0xff) | ((b & 0xff) << 8)
  const isPlain = [start, length].every((each) => each.kind === 'number' && each.value >>> 8 === 0)
  return apply(isPlain ? compute : { compute, mayDiffer: (_, a, b) => (a | b) >>> 8 !== 0 }, start, length)
}

export function extractField(statement: PtxStatement): Output[] {
  const type = integerType(statement)
  const { signed } = type
  const ofWord = (word: number, field: number): number =>
    extended(bitsFrom(field & 0xff, word, signed ? word >> 31 : 0, signed), Math.min(field >> 8, 32), signed)
  const ofPair = (whole: bigint, field: bigint): bigint =>
    signed
      ? BigInt.asIntN(Number(field >> 8n), whole >> (field & 0xffn))
      : BigInt.asUintN(Number(field >> 8n), whole >> (field & 0xffn))
  return statement.assign(type, () => {
    const [a, field] = [statement.source(type), fieldOf(statement)]
    return type.words === 1 ? [apply(ofWord, ...a, field)] : onIntegers(signed, [a, [field]], ofPair)
  })
}

const onesBelow = (bit: number): number => (bit <= 0 ? 0 : bit >= 32 ? -1 : ~(-1 << bit))

export function insertField(statement: PtxStatement): Output[] {
  const type = integerType(statement)
  return statement.assign(type, () => {
    const [[low, high = ZERO], base, field] = [statement.source(type), statement.source(type), fieldOf(statement)]
    return base.map((word, nth) => {
      const startOf = (bounds: number): number => (bounds & 0xff) - 32 * nth
      const maskOf = (bounds: number): number =>
        onesBelow(startOf(bounds) + (bounds >> 8)) & ~onesBelow(startOf(bounds))
      const compute: Compute = (x, y, old, bounds) =>
        (bitsFrom(-startOf(bounds), x, y, false) & maskOf(bounds)) | (old & ~maskOf(bounds))
      // A word that cannot affect the result is not read, because an unknown value in it would make the result unknown.
      const mask = field.kind === 'number' ? maskOf(field.value) : null
      return mask === 0 ? word : apply(compute, low!, nth ? high : ZERO, mask === -1 ? ZERO : word, field)
    })
  })
}

export function bitMask(statement: PtxStatement): Output[] {
  const limited = bitCount(statement)
  const compute: Compute = (start, width) => onesBelow(limited(start) + limited(width)) & ~onesBelow(limited(start))
  return statement.assign(statement.type(), () => [apply(compute, statement.word(), statement.word())])
}

/** `fns` finds the `offset`th set bit of a mask, counting up or down from bit `base`. A base over 31 is undefined. */
export function findNthSet(statement: PtxStatement): Output[] {
  function compute(mask: number, base: number, offset: number): number {
    if (base >>> 0 > 31) return NaN
    if (offset === 0) return (mask >>> base) & 1 ? base : -1
    for (let [bit, left] = [base, Math.abs(offset)]; bit >= 0 && bit < 32; bit += Math.sign(offset))
      if ((mask >>> bit) & 1 && --left === 0) return bit
    return -1
  }
  return statement.assign(statement.type(), () => [
    apply(compute, statement.word(), statement.word(), statement.word()),
  ])
}

export function extend(statement: PtxStatement): Output[] {
  const [type, limited] = [statement.type(), bitCount(statement)]
  const compute: Compute = (word, width) => extended(word, limited(width), type.signed)
  return statement.assign(type, () => [apply(compute, statement.word(), statement.word())])
}
