import type { Output } from '../action'
import { type Definition, outputs, type Statement, understand } from './statement'
import { apply, numberIn, type Value, ZERO } from './value'
import { extended, isNonZero, joined, lookUp, shiftedLeft } from './words'

export function logic(statement: Statement): Output[] {
  understand(statement.has('LUT'))
  const nonZero = statement.optionalPredicate()
  const destination = statement.destination()
  const sources = [statement.value(), statement.value(), statement.value()]
  const result = lookUp(statement.immediate(), sources)
  const other = statement.flag()
  return [...outputs(nonZero, joined('OR', other, isNonZero(result))), ...outputs(destination, result)]
}

export function predicateLogic(statement: Statement): Output[] {
  understand(statement.has('LUT'))
  const destinations = [statement.predicate(), statement.predicate()]
  const sources = [statement.flag(), statement.flag(), statement.flag()]
  return destinations.flatMap((destination) => outputs(destination, lookUp(statement.immediate(), sources, 1)))
}

/** Gives the function that limits a count of bits. With `.W` the count wraps, and otherwise it is clamped. */
function bitCount(statement: Statement, limit: number): (count: number) => number {
  return statement.has('W') ? (count) => count & (limit - 1) : (count) => Math.min(count >>> 0, limit)
}

/** Gives the 32 bits of `high:low` from `firstBit` up. If `firstBit` is negative, zeros come in from below. */
export function bitsFrom(firstBit: number, low: number, high: number, signed: boolean): number {
  if (firstBit <= 0) return firstBit <= -32 ? 0 : low << -firstBit
  if (firstBit < 32) return (low >>> firstBit) | (high << (32 - firstBit))
  if (signed) return high >> Math.min(firstBit - 32, 31)
  return firstBit < 64 ? (high >>> (firstBit - 32)) | 0 : 0
}

/** `SHF d, low, count, high` shifts `high:low`, and keeps the lower word or, with `.HI`, the upper. */
export function funnelShift(statement: Statement): Output[] {
  const direction = statement.oneOf('L', 'R')
  const type = statement.oneOf('U32', 'S32', 'U64', 'S64')
  understand(direction !== undefined && type !== undefined)
  const limited = bitCount(statement, type.endsWith('64') ? 64 : 32)
  const [kept, sign, signed] = [statement.has('HI') ? 32 : 0, direction === 'R' ? 1 : -1, type.startsWith('S')]
  const destination = statement.destination()
  const [low, count, high] = [statement.value(), statement.value(), statement.value()]
  const firstBitAt = (bits: number): number => kept + sign * limited(bits)
  // A source word that no shift count can bring into the result is not read, since it may be uninitialised.
  const ends = (count.kind === 'number' ? [count.value] : [0, -1]).map(firstBitAt)
  const [least, most] = [Math.min(...ends), Math.max(...ends)]
  if (least === most && most <= 0 && most > -32) return outputs(destination, shiftedLeft(low, -most))
  const compute = (x: number, bits: number, y: number): number => bitsFrom(firstBitAt(bits), x, y, signed)
  return outputs(destination, apply(compute, least < 32 ? low : ZERO, count, most > 0 ? high : ZERO))
}

/**
 * For each mode of PRMT, gives the source byte (0 to 7) for result byte `place`. `pick` is the selector's two lowest
 * bits.
 */
const BYTE_MODES = {
  F4E: (pick: number, place: number) => pick + place,
  B4E: (pick: number, place: number) => (pick - place) & 7,
  RC8: (pick: number) => pick,
  ECL: (pick: number, place: number) => Math.max(pick, place),
  ECR: (pick: number, place: number) => Math.min(pick, place),
  RC16: (pick: number, place: number) => 2 * (pick & 1) + (place & 1),
}
export type ByteMode = keyof typeof BYTE_MODES

export function permuted(mode: ByteMode | undefined, low: Value, selector: Value, high: Value): Value {
  const choiceAt = (selectors: number, place: number): number =>
    mode ? BYTE_MODES[mode](selectors & 3, place) : selectors >>> (4 * place)
  function compute(x: number, selectors: number, y: number): number {
    let result = 0
    for (let place = 0; place < 4; place++) {
      const choice = choiceAt(selectors, place)
      const byte = ((choice & 4 ? y : x) >>> (8 * (choice & 3))) & 0xff
      result |= (choice & 8 ? (byte >> 7) * 0xff : byte) << (8 * place)
    }
    return result
  }
  const fixed = numberIn(selector)
  const isUsed = (side: number): boolean =>
    fixed === null || [0, 1, 2, 3].some((place) => (choiceAt(fixed, place) & 4) === side)
  return apply(compute, isUsed(0) ? low : ZERO, selector, isUsed(4) ? high : ZERO)
}

export function permute(statement: Statement): Output[] {
  const mode = statement.oneOf(...(Object.keys(BYTE_MODES) as ByteMode[]))
  return outputs(statement.destination(), permuted(mode, statement.value(), statement.value(), statement.value()))
}

export function extend(statement: Statement): Output[] {
  const [signed, limited] = [!statement.has('U32'), bitCount(statement, 32)]
  const compute = (word: number, width: number): number => extended(word, limited(width), signed)
  return outputs(statement.destination(), apply(compute, statement.value(), statement.value()))
}

export function bitMask(statement: Statement): Output[] {
  const limited = bitCount(statement, 32)
  const compute = (start: number, width: number): number => ((2 ** limited(width) - 1) * 2 ** limited(start)) | 0
  return outputs(statement.destination(), apply(compute, statement.value(), statement.value()))
}

/** An instruction with one source and one result. */
export function unary(compute: (word: number) => number): Definition {
  return (statement) => outputs(statement.destination(), apply(compute, statement.value()))
}

export function leadingOne(statement: Statement): Output[] {
  const signed = !statement.has('U32')
  const asShift = statement.has('SH')
  return unary((word) => {
    const zeros = Math.clz32(signed && word < 0 ? ~word : word)
    return zeros === 32 ? -1 : asShift ? zeros : 31 - zeros
  })(statement)
}

/** Clamps a signed word to a narrower type. */
function saturation(statement: Statement): { bits: number; clamp: (word: number) => number } {
  const type = statement.oneOf('U8', 'S8', 'U16', 'S16')
  understand(type !== undefined && statement.has('S32') && statement.has('SAT'))
  const bits = Number(type.slice(1))
  const least = type.startsWith('S') ? -(1 << (bits - 1)) : 0
  return { bits, clamp: (word) => Math.min(Math.max(word, least), least + (1 << bits) - 1) }
}

export const narrow: Definition = (statement) => unary(saturation(statement).clamp)(statement)

export function narrowAndPack(statement: Statement): Output[] {
  const { bits, clamp } = saturation(statement)
  const mask = (1 << bits) - 1
  const compute = (a: number, b: number, rest: number): number =>
    (((rest << bits) | (clamp(a) & mask)) << bits) | (clamp(b) & mask)
  return outputs(statement.destination(), apply(compute, statement.value(), statement.value(), statement.value()))
}
