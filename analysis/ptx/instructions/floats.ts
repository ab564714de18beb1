import { namesIn } from '../../../parsers/ptx/operands'
import type { Output } from '../../isa/action'
import {
  extremeOf,
  flushed,
  type Format,
  FORMATS,
  fused,
  fusedDouble,
  neutralZero,
  rounded,
  type Rounding,
  saturated,
} from '../../isa/values/float-formats'
import { doubleResult, fusedDoubles, readerOf } from '../../isa/values/float-operands'
import { understand } from '../../isa/values/statement'
import { apply, type Compute, type Operation, type Value, ZERO } from '../../isa/values/value'
import { DIRECTED_DOUBLES } from '../directed-doubles'
import type { PtxStatement } from '../statement'
import { PREDICATE, type PtxType } from '../types'

/** Null for a double. */
export function formatOf({ element }: PtxType): Format | null {
  const name = element.toUpperCase()
  understand(name === 'F64' || Object.hasOwn(FORMATS, name))
  return name === 'F64' ? null : FORMATS[name as keyof typeof FORMATS]
}

export const roundingOf = (statement: PtxStatement): Rounding | undefined =>
  statement.oneOf('rn', 'rz', 'rm', 'rp')?.toUpperCase() as Rounding | undefined

/** Describes an add, a multiply or a fused multiply-add. A subtraction is an add whose `sign` is -1. */
type Arithmetic = { form: 'sum' | 'product' | 'fused'; rounding: Rounding; sign?: number }

/** How an instruction computes each element of its result from the matching elements of its sources. */
interface Elementwise {
  /**
   * Either a description of the arithmetic, or a function whose result is exactly representable in the format. The
   * commonest instructions use a description, which runs faster because V8 can inline the code for it.
   */
  compute: Arithmetic | ((a: number, b: number, c: number) => number)
  isApproximate?: boolean
  /** Whether ptxas may legally produce another result than `result`. `a` and `b` are the first two sources. */
  isLoose?: (result: number, a: number, b: number) => boolean
}

function onDoubles(compute: Elementwise['compute'], flushes: boolean): Compute {
  const read = readerOf(null, flushes)
  if (typeof compute === 'function')
    return (a0, a1, b0, b1, c0, c1) => compute(read(a0, a1), read(b0, b1), read(c0, c1))
  const { form, rounding, sign = 1 } = compute
  const zero = neutralZero(rounding)
  if (form === 'fused') {
    understand(!flushes)
    return fusedDoubles(rounding)
  }
  if (form === 'sum')
    return rounding === 'RN'
      ? (a0, a1, b0, b1) => read(a0, a1) + sign * read(b0, b1)
      : (a0, a1, b0, b1) => fusedDouble(read(a0, a1), 1, sign * read(b0, b1), rounding)
  return rounding === 'RN'
    ? (a0, a1, b0, b1) => read(a0, a1) * read(b0, b1)
    : (a0, a1, b0, b1) => fusedDouble(read(a0, a1), read(b0, b1), zero, rounding)
}

function ofDoubles({ compute, isApproximate, isLoose }: Elementwise, flushes: boolean, sources: Value[][]): Value[] {
  const read = readerOf(null, flushes)
  const mayDiffer: Operation['mayDiffer'] =
    isLoose && ((result, a0, a1, b0, b1) => isLoose(result, read(a0, a1), read(b0, b1)))
  return doubleResult({ compute: onDoubles(compute, flushes), isFloat: true, isApproximate, mayDiffer }, sources.flat())
}

/** Gives the bits of one element of the result, from the words of the sources. */
function onElements(
  compute: Elementwise['compute'],
  format: Format,
  flushes: boolean,
  limit: 'sat' | 'relu' | undefined,
): (a: number, b: number, c: number) => number {
  const read = readerOf(format, flushes)
  function bitsOf(result: number): number {
    const kept = flushes ? flushed(result, format) : result
    return format.write(limit === 'sat' ? saturated(kept) : limit && kept <= 0 ? 0 : kept)
  }
  if (typeof compute === 'function') return (a, b, c) => bitsOf(compute(read(a, 0), read(b, 0), read(c, 0)))
  const { form, rounding, sign = 1 } = compute
  const zero = neutralZero(rounding)
  if (form === 'sum') return (a, b) => bitsOf(fused(read(a, 0), 1, sign * read(b, 0), format, rounding))
  return (a, b, c) => bitsOf(fused(read(a, 0), read(b, 0), form === 'fused' ? read(c, 0) : zero, format, rounding))
}

/**
 * Consumes the operands and the modifiers that all floating-point arithmetic shares. A NaN result is marked as unsure,
 * because PTX does not specify its bits.
 */
function elementwise(statement: PtxStatement, type: PtxType, count: number, what: Elementwise): Output[] {
  const [format, flushes, destination] = [formatOf(type), statement.has('ftz'), statement.operand()]
  const sources = Array.from({ length: count }, () => statement.source(type))
  if (!format) return statement.write(destination, type, ofDoubles(what, flushes, sources))
  const { compute, isApproximate, isLoose } = what
  const read = readerOf(format, flushes)
  const ofElement = onElements(compute, format, flushes, statement.oneOf('sat', 'relu'))
  function isOpen(word: number, a: number, b: number): boolean {
    const result = format!.read(word)
    return Number.isNaN(result) || (isLoose !== undefined && isLoose(result, read(a, 0), read(b, 0)))
  }
  const operation: Operation =
    type.count > type.words
      ? {
          compute: (a, b, c) => ofElement(a, b, c) | (ofElement(a >> 16, b >> 16, c >> 16) << 16),
          mayDiffer: (word, a, b) => isOpen(word, a, b) || isOpen(word >> 16, a >> 16, b >> 16),
        }
      : { compute: ofElement, mayDiffer: isOpen }
  const words = sources[0]!.map((_, nth) =>
    apply({ ...operation, isFloat: true, isApproximate }, ...sources.map((source) => source[nth]!)),
  )
  return statement.write(destination, type, words)
}

export function floatSum(statement: PtxStatement): Output[] {
  const [type, sign] = [statement.type(), statement.name === 'sub' ? -1 : 1]
  return elementwise(statement, type, 2, { compute: { form: 'sum', rounding: roundingOf(statement) ?? 'RN', sign } })
}

/**
 * Below this magnitude, the rounding error of a product of doubles can underflow, so an FMA cannot show whether the
 * product was exact.
 */
const LEAST_TESTABLE_PRODUCT = 2 ** -960

/**
 * Models `mul` on floats. With no explicit rounding mode, ptxas may skip the product's rounding: by contracting it into
 * an FMA or, if it overflows or underflows, by folding a power of two into it. Such a product is marked as unsure. An
 * exact product is the same either way.
 */
export function floatProduct(statement: PtxStatement): Output[] {
  const [type, rounding] = [statement.type(), roundingOf(statement)]
  const format = formatOf(type)
  const { routine, instruction } = statement
  const isSummed = namesIn(instruction.operands[0]).some((name) => routine.summed().has(name))
  function isLoose(result: number, a: number, b: number): boolean {
    if (a === 0 || b === 0 || !Number.isFinite(a) || !Number.isFinite(b)) return false
    const size = Math.abs(result)
    if (size === Infinity || size < (format?.leastNormal ?? LEAST_TESTABLE_PRODUCT)) return true
    return isSummed && (format ? result !== a * b : fusedDouble(a, b, -result, 'RN') !== 0)
  }
  return elementwise(statement, type, 2, {
    compute: { form: 'product', rounding: rounding ?? 'RN' },
    isLoose: rounding ? undefined : isLoose,
  })
}

export function floatFused(statement: PtxStatement): Output[] {
  const [type, rounding] = [statement.type(), roundingOf(statement)]
  understand(rounding !== undefined)
  return elementwise(statement, type, 3, { compute: { form: 'fused', rounding } })
}

export const FLOAT_FUNCTIONS: Record<string, (a: number, b: number) => number> = {
  div: (a, b) => a / b,
  rcp: (a) => 1 / a,
  sqrt: Math.sqrt,
  rsqrt: (a) => 1 / Math.sqrt(a),
  sin: Math.sin,
  cos: Math.cos,
  lg2: Math.log2,
  ex2: (a) => 2 ** a,
  tanh: Math.tanh,
}

/**
 * A float's quotient or square root is computed as a double and then rounded again. A double has so many more bits that
 * this double rounding gives the correct result.
 */
export function floatFunction(statement: PtxStatement): Output[] {
  const [type, rounding, exact] = [statement.type(), roundingOf(statement), FLOAT_FUNCTIONS[statement.name]!]
  const [format, isApproximate] = [formatOf(type), statement.oneOf('approx', 'full') !== undefined]
  const directed = DIRECTED_DOUBLES[statement.name]
  understand(isApproximate || (rounding !== undefined && directed !== undefined))
  function compute(a: number, b: number): number {
    if (format) return rounded(exact(a, b), 0, format, rounding ?? 'RN')
    return directed && rounding && rounding !== 'RN' ? directed(a, b, rounding) : exact(a, b)
  }
  return elementwise(statement, type, statement.name === 'div' ? 2 : 1, { compute, isApproximate })
}

export function floatSign(statement: PtxStatement): Output[] {
  return elementwise(statement, statement.type(), 1, { compute: statement.name === 'abs' ? Math.abs : (a) => -a })
}

const isBelowZero = (value: number): boolean => value < 0 || Object.is(value, -0)

/**
 * Models `min` and `max`. With `.xorsign`, a NaN operand makes the result unsure, because its sign would matter and a
 * JavaScript number does not keep it.
 */
export function floatExtreme(statement: PtxStatement): Output[] {
  const [isLeast, count] = [statement.name === 'min', statement.operandsLeft - 1]
  const [keepsNan, ofSizes, joinsSigns] = [statement.has('NaN'), statement.has('abs'), statement.has('xorsign')]
  understand(count === 2 || count === 3)
  const pick = (a: number, b: number): number =>
    ofSizes ? extremeOf(Math.abs(a), Math.abs(b), isLeast, keepsNan) : extremeOf(a, b, isLeast, keepsNan)
  return elementwise(statement, statement.type(), count, {
    compute: (a, b, c) =>
      count === 3 ? pick(pick(a, b), c) : pick(a, b) * (joinsSigns && isBelowZero(a) !== isBelowZero(b) ? -1 : 1),
    isLoose: joinsSigns ? (_, a, b) => Number.isNaN(a) || Number.isNaN(b) : undefined,
  })
}

export function copySign(statement: PtxStatement): Output[] {
  const type = statement.type()
  return statement.assign(type, () => {
    const [sign, size] = [statement.source(type), statement.source(type)]
    return [...size.slice(0, -1), apply((a, b) => (a & (1 << 31)) | (b & 0x7fffffff), sign.at(-1)!, size.at(-1)!)]
  })
}

/** PTX counts zero as normal. */
const CLASSES = {
  finite: Number.isFinite,
  infinite: (size: number) => size === Infinity,
  number: (size: number) => !Number.isNaN(size),
  notanumber: Number.isNaN,
  normal: (size: number, leastNormal: number) => size === 0 || (size >= leastNormal && size < Infinity),
  subnormal: (size: number, leastNormal: number) => size > 0 && size < leastNormal,
}

export function testClass(statement: PtxStatement): Output[] {
  const [type, name] = [statement.type(), statement.oneOf(...(Object.keys(CLASSES) as (keyof typeof CLASSES)[]))]
  understand(name !== undefined)
  const format = formatOf(type)
  const [read, leastNormal] = [readerOf(format, false), format?.leastNormal ?? 2 ** -1022]
  const compute: Compute = (low, high) => Number(CLASSES[name](Math.abs(read(low, high)), leastNormal))
  return statement.assign(PREDICATE, () => {
    const [low, high = ZERO] = statement.source(type)
    return [apply({ compute, isFloat: true }, low!, high)]
  })
}
