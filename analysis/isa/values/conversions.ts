import type { Output } from '../action'
import { type Format, FORMATS, nearestEven, rounded, roundedDouble, type Rounding } from './float-formats'
import { floatResult, floatSource, type FloatType, onFloats, roundingOf } from './float-operands'
import { operandWords, outputs, type Statement, understand } from './statement'
import { apply, type Value } from './value'
import { extended } from './words'

const WHOLE = { TRUNC: Math.trunc, FLOOR: Math.floor, CEIL: Math.ceil }

function toWhole(statement: Statement): (value: number) => number {
  const mode = statement.oneOf('TRUNC', 'FLOOR', 'CEIL')
  return mode ? WHOLE[mode] : nearestEven
}

const floatTypeOf = (statement: Statement): FloatType => statement.oneOf('F64', 'F32', 'F16', 'BF16') ?? 'F32'

export interface IntegerType {
  bits: number
  signed: boolean
}

function integerTypeOf(statement: Statement): IntegerType {
  const type = statement.oneOf('U8', 'S8', 'U16', 'S16', 'U32', 'S32', 'U64', 'S64') ?? 'S32'
  return { bits: Number(type.slice(1)), signed: type.startsWith('S') }
}

/**
 * Clamps an already rounded number to an integer type, and gives one 32-bit word of the result. A NaN gives 0, or only
 * the top bit if either type has 64 bits.
 */
export function clampedWord(value: number, { bits, signed }: IntegerType, from: FloatType, word: number): number {
  const isTopWord = word === (bits === 64 ? 1 : 0)
  if (Number.isNaN(value)) return isTopWord && (bits === 64 || from === 'F64') ? 1 << (bits - 1) : 0
  const [least, end] = signed ? [-(2 ** (bits - 1)), 2 ** (bits - 1)] : [0, 2 ** bits]
  if (value >= end) return isTopWord ? (end / 2 ** (32 * word) - 1) | 0 : -1
  return Math.floor(Math.max(value, least) / 2 ** (32 * word)) | 0
}

export function floatToInteger(statement: Statement): Output[] {
  const [type, from] = [integerTypeOf(statement), floatTypeOf(statement)]
  // ptxas adds `.NTZ` exactly when neither type has 64 bits. What the other combinations give for a NaN has not been
  // measured.
  const isNanKnown = statement.has('NTZ') === (type.bits < 64 && from !== 'F64')
  const [whole, flushes] = [toWhole(statement), statement.has('FTZ')]
  const destination = statement.destination()
  const { words, read } = floatSource(statement, from, flushes)
  const wordAt = (word: number): Value =>
    onFloats(
      (low, high) => {
        const value = read(low, high)
        return isNanKnown || !Number.isNaN(value) ? clampedWord(whole(value), type, from, word) : NaN
      },
      ...words,
    )
  return outputs(destination, ...(type.bits === 64 ? [0, 1] : [0]).map(wordAt))
}

/**
 * Converts an integer to a floating-point type, as I2F does. `high` is the upper half of a 64-bit integer, and is
 * otherwise ignored.
 */
export function floatOfInteger(
  low: number,
  high: number,
  { bits, signed }: IntegerType,
  to: FloatType,
  rounding: Rounding,
): number {
  if (bits < 64) {
    const value = signed ? extended(low, bits, true) : extended(low, bits, false) >>> 0
    return to === 'F64' ? value : rounded(value, 0, FORMATS[to], rounding)
  }
  // Adding the two 32-bit halves as doubles gives the double nearest to the integer, which is exact below 2^53. That
  // spares most conversions the slow BigInt arithmetic below.
  const nearest = (signed ? high : high >>> 0) * 2 ** 32 + (low >>> 0)
  const isExact = Number.isSafeInteger(nearest)
  if (to === 'F64' && (isExact || rounding === 'RN')) return nearest
  if (to !== 'F64' && isExact) return rounded(nearest, 0, FORMATS[to], rounding)
  const integer = (BigInt(signed ? high : high >>> 0) << 32n) | BigInt(low >>> 0)
  if (to === 'F64') return roundedDouble(integer, 0, rounding)
  return rounded(Number(integer), Number(integer - BigInt(Number(integer))), FORMATS[to], rounding)
}

const PART_SHIFTS: Record<string, number> = { '': 0, B1: 8, B2: 16, B3: 24, H1: 16 }

export function integerToFloat(statement: Statement): Output[] {
  const [type, to, rounding] = [integerTypeOf(statement), floatTypeOf(statement), roundingOf(statement)]
  const [destination, source] = [statement.destination(), statement.operand()]
  const isDecorated = source.kind === 'register' || source.kind === 'constant'
  const shift = PART_SHIFTS[isDecorated ? source.suffixes.join() : '']
  understand(shift !== undefined && !(isDecorated && (source.negated || source.inverted || source.absolute)))
  const compute = (low: number, high: number): number => floatOfInteger(low >> shift, high, type, to, rounding)
  return outputs(destination, ...floatResult(to, compute, operandWords(source, type.bits === 64 ? 2 : 1), false))
}

export function convertFloat(statement: Statement): Output[] {
  const [to, from] = statement.types('F16', 'BF16', 'F32', 'F64')
  understand(to !== undefined && from !== undefined)
  const [rounding, flushes] = [roundingOf(statement), statement.has('FTZ')]
  const destination = statement.destination()
  const { words, read } = floatSource(statement, from, flushes && from === 'F32')
  if (to === 'F64') return outputs(destination, ...floatResult(to, read, words))
  understand(!flushes || to !== 'F32')
  const compute = (low: number, high: number): number =>
    FORMATS[to].write(rounded(read(low, high), 0, FORMATS[to], rounding))
  // When the GPU narrows a double NaN, it keeps some of the double's bits, so its NaN may differ from the one given
  // here.
  const mayDiffer = from === 'F64' ? (word: number): boolean => Number.isNaN(FORMATS[to].read(word)) : undefined
  return outputs(destination, apply({ compute, mayDiffer, isFloat: true }, ...words))
}

export function roundToWhole(statement: Statement): Output[] {
  const [type, whole, flushes] = [floatTypeOf(statement), toWhole(statement), statement.has('FTZ')]
  const destination = statement.destination()
  const { words, read } = floatSource(statement, type, flushes)
  return outputs(destination, ...floatResult(type, (low, high) => whole(read(low, high)), words))
}

/** The bits of a number in a narrower format. */
export function narrowed(
  value: number,
  format: Format,
  rounding: Rounding,
  { isRelu, staysFinite }: { isRelu: boolean; staysFinite: boolean },
): number {
  const result = rounded(isRelu && value <= 0 ? 0 : value, 0, format, rounding)
  return format.write(staysFinite ? Math.max(-format.largest, Math.min(result, format.largest)) : result)
}

/** `F2FP` narrows two numbers into one word, or widens two bytes into halves. */
export function convertPair(statement: Statement): Output[] {
  const [to = 'F16', from = 'F32'] = statement.types('F16', 'BF16', 'F32', 'E4M3', 'E5M2')
  const form = statement.oneOf('PACK_AB', 'PACK_AB_MERGE_C', 'UNPACK_B')
  const limits = { isRelu: statement.has('RELU'), staysFinite: statement.has('SATFINITE') }
  const [rounding, format, destination] = [roundingOf(statement), FORMATS[to], statement.destination()]
  const pair = (high: number, low: number): number =>
    (narrowed(high, format, rounding, limits) << format.bits) | narrowed(low, format, rounding, limits)
  if (form === 'UNPACK_B') {
    const [source, narrow] = [statement.operand(), FORMATS[from]]
    understand(source.kind === 'register' && narrow.bits === 8 && /^(H1)?$/.test(source.suffixes.join()))
    const shift = 16 * source.suffixes.length
    const compute = (word: number): number => pair(narrow.read(word >> (shift + 8)), narrow.read(word >> shift))
    return outputs(destination, onFloats(compute, ...operandWords(source, 1)))
  }
  understand(form !== undefined && from === 'F32' && format.bits === (form === 'PACK_AB' ? 16 : 8))
  const [a, b] = [floatSource(statement), floatSource(statement)]
  const packed = onFloats((x, y) => pair(a.read(x, 0), b.read(y, 0)), ...a.words, ...b.words)
  return outputs(
    destination,
    form === 'PACK_AB' ? packed : apply((low, rest) => low | (rest << 16), packed, statement.value()),
  )
}
