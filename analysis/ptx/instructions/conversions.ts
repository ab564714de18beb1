import type { Output } from '../../isa/action'
import { clampedWord, floatOfInteger, narrowed } from '../../isa/values/conversions'
import { floatOf, flushed, FORMATS, nearestEven, saturated } from '../../isa/values/float-formats'
import { floatResult, type FloatType, readerOf } from '../../isa/values/float-operands'
import { understand } from '../../isa/values/statement'
import { apply, type Compute, type Value, ZERO } from '../../isa/values/value'
import { signOf } from '../../isa/values/words'
import type { PtxStatement } from '../statement'
import { type PtxType, U32 } from '../types'
import { onIntegers } from '../wide'
import { formatOf, roundingOf } from './floats'

const TO_WHOLE = { rni: nearestEven, rzi: Math.trunc, rmi: Math.floor, rpi: Math.ceil }

const wholeOf = (statement: PtxStatement): ((value: number) => number) | undefined => {
  const mode = statement.oneOf('rni', 'rzi', 'rmi', 'rpi')
  return mode && TO_WHOLE[mode]
}

function floatTypeOf(type: PtxType): FloatType {
  understand(type.count === 1)
  return formatOf(type) ? (type.name.toUpperCase() as FloatType) : 'F64'
}

function betweenIntegers(statement: PtxStatement, to: PtxType, from: PtxType): Value[] {
  const [low, high = from.signed ? signOf(low!) : ZERO] = statement.source(from)
  if (!statement.has('sat')) return [low!, high].slice(0, to.words)
  const least = to.signed ? -(1n << BigInt(to.bits - 1)) : 0n
  const most = least + (1n << BigInt(to.bits)) - 1n
  return onIntegers(from.signed, [[low!, high]], (a) => (a < least ? least : a > most ? most : a)).slice(0, to.words)
}

/**
 * PTX defines the integer that a NaN converts to. A result of fewer than 32 bits is still marked as unsure for a NaN,
 * since ptxas may derive it from a wider conversion.
 */
function floatToInteger(statement: PtxStatement, to: PtxType, from: PtxType): Value[] {
  statement.has('sat')
  const [whole, type, words] = [wholeOf(statement), floatTypeOf(from), statement.source(from)]
  const read = readerOf(formatOf(from), statement.has('ftz') && type === 'F32')
  understand(whole !== undefined)
  const mayDiffer = (_: number, low: number, high: number): boolean => to.bits < 32 && Number.isNaN(read(low, high))
  return [0, 1].slice(0, to.words).map((nth) => {
    const compute: Compute = (low, high) => clampedWord(whole(read(low, high)), to, type, nth)
    return apply({ compute, mayDiffer, isFloat: true }, ...words)
  })
}

function integerToFloat(statement: PtxStatement, to: PtxType, from: PtxType): Value[] {
  statement.has('ftz')
  const [rounding, saturates, type] = [roundingOf(statement), statement.has('sat'), floatTypeOf(to)]
  understand(rounding !== undefined)
  function compute(low: number, high: number): number {
    const result = floatOfInteger(low, high, from, type, rounding!)
    return saturates ? saturated(result) : result
  }
  return floatResult(type, compute, statement.source(from), false)
}

/** A packed result comes from a packed source, or from two scalar sources, of which the first gives the upper half. */
function betweenFloats(statement: PtxStatement, to: PtxType, from: PtxType): Value[] {
  const [format, flushes, saturates] = [formatOf(to), statement.has('ftz'), statement.has('sat')]
  const [whole, rounding] = [wholeOf(statement), roundingOf(statement) ?? 'RN']
  const read = readerOf(formatOf(from), flushes && from.name === 'f32')
  function valueOf(low: number, high: number): number {
    const value = whole ? whole(read(low, high)) : read(low, high)
    return saturates ? saturated(value) : value
  }
  if (!format) return floatResult('F64', valueOf, statement.source(from))
  const limits = { isRelu: statement.has('relu'), staysFinite: statement.has('satfinite') }
  function bitsOf(low: number, high: number): number {
    const word = narrowed(valueOf(low, high), format!, rounding, limits)
    return flushes && to.name === 'f32' ? format!.write(flushed(floatOf(word), format!)) : word
  }
  const isNan = (word: number): boolean => Number.isNaN(format.read(word))
  if (to.count === 1) return [apply({ compute: bitsOf, mayDiffer: isNan, isFloat: true }, ...statement.source(from))]
  understand(to.words === 1 && from.words === 1)
  const [upper, shift] = [statement.word(from), from.count === 1 ? 0 : from.bits / 2]
  const compute: Compute = (a, b) => (bitsOf(a >> shift, 0) << format.bits) | bitsOf(b, 0)
  const mayDiffer = (word: number): boolean => isNan(word) || isNan(word >> format.bits)
  return [apply({ compute, mayDiffer, isFloat: true }, upper, shift ? upper : statement.word(from))]
}

const TF32_DROPPED = 0x1fff

/**
 * Only an MMA may read a `tf32`, and it ignores the low 13 bits, so ptxas need not clear them. The result is therefore
 * marked as approximate.
 */
function toTensorFloat(statement: PtxStatement): Value[] {
  const mode = statement.oneOf('rna', 'rn', 'rz')
  understand(mode !== undefined)
  function compute(word: number): number {
    if (Number.isNaN(floatOf(word))) return FORMATS.F32.write(NaN) & ~TF32_DROPPED
    const nudge = mode === 'rna' ? 0x1000 : mode === 'rn' ? 0xfff + ((word >> 13) & 1) : 0
    return (word + nudge) & ~TF32_DROPPED
  }
  return [apply({ compute, isFloat: true, isApproximate: true }, statement.word())]
}

/**
 * Models `cvt.pack`, which clamps two signed words to a narrow type and packs them. The low bits of a third operand
 * fill the rest of the result.
 */
function clampAndPack(statement: PtxStatement): Output[] {
  const type = statement.modifier((each) => /^[su](?:2|4|8|16)$/.test(each))
  understand(type !== undefined && statement.has('sat') && statement.has('s32'))
  const bits = Number(type.slice(1))
  const [least, mask] = [type.startsWith('s') ? -(1 << (bits - 1)) : 0, (1 << bits) - 1]
  const clamped = (word: number): number => Math.min(Math.max(word, least), least + mask) & mask
  const compute: Compute = (a, b, rest) => (((rest << bits) | clamped(a)) << bits) | clamped(b)
  return statement.assign(U32, () => [
    apply(compute, statement.word(), statement.word(), statement.has('b32') ? statement.word() : ZERO),
  ])
}

export function convert(statement: PtxStatement): Output[] {
  if (statement.has('pack')) return clampAndPack(statement)
  const [to, from] = [statement.type(), statement.type()]
  const fromFloat = to.name === 'tf32' ? toTensorFloat : to.isFloat ? betweenFloats : floatToInteger
  const how = from.isFloat ? fromFloat : to.isFloat ? integerToFloat : betweenIntegers
  return statement.assign(to, () => how(statement, to, from))
}
