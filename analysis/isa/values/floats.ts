import type { Output } from '../action'
import { joinOf } from './comparison'
import {
  bitsOfFloat,
  doubleOf,
  extremeOf,
  floatOf,
  floatsRelate,
  flushed,
  FORMATS,
  fused,
  neutralZero,
  saturated,
  wordOfDouble,
} from './float-formats'
import {
  floatBits,
  floatResult,
  floatSource,
  type FloatSource,
  fusedDoubles,
  onFloats,
  readerOf,
  relationOf,
  roundingOf,
} from './float-operands'
import { type Definition, outputs, type Statement, understand } from './statement'
import { apply, type Compute, number, select, type Value, ZERO } from './value'
import { joined, not, RELATIONS, UNORDERED } from './words'

const { F32 } = FORMATS

/** Makes a constant source, which lets an add be computed as `a × 1 + c` and a multiply as `a × b + 0`. */
function fixed(value: number, width: number): FloatSource {
  const signs = { kept: 0, flipped: width === 1 ? bitsOfFloat(value) : wordOfDouble(value, 1) }
  return { words: [ZERO, ZERO].slice(0, width), signs, read: readerOf(width === 1 ? F32 : null, false, signs) }
}

const SCALES = { D2: 1 / 2, D4: 1 / 4, D8: 1 / 8, M2: 2, M4: 4, M8: 8 }

/** Defines an add, a multiply or a fused multiply-add, each as a form of `a × b + c`. */
export function arithmetic(type: 'F32' | 'F64', form: 'sum' | 'product' | 'fused'): Definition {
  return (statement) => {
    const [flushes, saturates, rounding] = [statement.has('FTZ'), statement.has('SAT'), roundingOf(statement)]
    const scaling = form === 'product' && statement.oneOf('D2', 'D4', 'D8', 'M2', 'M4', 'M8')
    const scale = scaling ? SCALES[scaling] : 1
    const destination = statement.destination()
    const a = floatSource(statement, type, flushes)
    const b = form === 'sum' ? fixed(1, a.words.length) : floatSource(statement, type, flushes)
    const c = form === 'product' ? fixed(neutralZero(rounding), a.words.length) : floatSource(statement, type, flushes)
    const inputs = [...a.words, ...b.words, ...c.words]
    const [readA, readB, readC] = [a.read, b.read, c.read]
    if (type === 'F64') {
      const computes: Record<typeof form, Compute> = {
        fused: fusedDoubles(rounding, a.signs, b.signs, c.signs),
        sum: (a0, a1, _b0, _b1, c0, c1) => readA(a0, a1) + readC(c0, c1),
        product: (a0, a1, b0, b1) => readA(a0, a1) * readB(b0, b1),
      }
      return outputs(destination, ...floatResult(type, computes[rounding === 'RN' ? form : 'fused'], inputs))
    }
    function compute(x: number, y: number, z: number): number {
      const result = fused(readA(x, 0) * scale, readB(y, 0), readC(z, 0), F32, rounding)
      const kept = flushes ? flushed(result, F32) : result
      return bitsOfFloat(saturates ? saturated(kept) : kept)
    }
    return outputs(destination, onFloats(compute, ...inputs))
  }
}

/** The minimum of its sources if the predicate holds, else the maximum. */
export function floatExtreme(count: number): Definition {
  return (statement) => {
    const [flushes, keepsNan] = [statement.has('FTZ'), statement.has('NAN')]
    const destination = statement.destination()
    const sources = Array.from({ length: count }, () => floatSource(statement, 'F32', flushes))
    const [a, b, c = b] = sources as [FloatSource, FloatSource, FloatSource?]
    const compute: Compute = (x, y, z, isLeast) => {
      const first = extremeOf(a.read(x, 0), b.read(y, 0), isLeast === 1, keepsNan)
      return bitsOfFloat(extremeOf(first, c.read(z, 0), isLeast === 1, keepsNan))
    }
    return outputs(destination, onFloats(compute, ...a.words, ...b.words, ...c.words, statement.flag()))
  }
}

export function floatSelect(statement: Statement): Output[] {
  const destination = statement.destination()
  const [a, b] = [floatBits(statement), floatBits(statement)]
  return outputs(destination, select(statement.flag(), a, b))
}

/** A function of two sources of one type. */
function ofPair(a: FloatSource, b: FloatSource, compute: (x: number, y: number) => number): Value {
  return a.words.length === 1
    ? onFloats((x, y) => compute(a.read(x, 0), b.read(y, 0)), ...a.words, ...b.words)
    : onFloats((x0, x1, y0, y1) => compute(a.read(x0, x1), b.read(y0, y1)), ...a.words, ...b.words)
}

export function floatCompare(type: 'F32' | 'F64'): Definition {
  return (statement) => {
    const [flushes, join, extreme] = [statement.has('FTZ'), joinOf(statement), statement.oneOf('MIN', 'MAX')]
    const relation = extreme ? (extreme === 'MIN' ? RELATIONS.LT : RELATIONS.GT) : relationOf(statement)
    const [first, second] = [statement.predicate(), statement.predicate()]
    const [a, b, other] = [
      floatSource(statement, type, flushes),
      floatSource(statement, type, flushes),
      statement.flag(),
    ]
    // With `.MIN` or `.MAX`, the first result says whether to take the first source, and the second whether both are
    // NaN.
    const holds = ofPair(a, b, (x, y) =>
      extreme
        ? Number(!Number.isNaN(x) && Object.is(x, extremeOf(x, y, extreme === 'MIN', false)))
        : floatsRelate(relation, x, y),
    )
    const opposite = extreme
      ? ofPair(a, b, (x, y) => floatsRelate(UNORDERED, x, x) & floatsRelate(UNORDERED, y, y))
      : not(holds)
    return [...outputs(first, joined(join, other, holds)), ...outputs(second, joined(join, other, opposite))]
  }
}

/** A comparison into a register: 1.0 with `.BF`, and otherwise all ones. */
export function floatSet(statement: Statement): Output[] {
  const [flushes, join, relation] = [statement.has('FTZ'), joinOf(statement), relationOf(statement)]
  const truth = number(statement.has('BF') ? bitsOfFloat(1) : -1)
  const destination = statement.destination()
  const [a, b] = [floatSource(statement, 'F32', flushes), floatSource(statement, 'F32', flushes)]
  const holds = ofPair(a, b, (x, y) => floatsRelate(relation, x, y))
  return outputs(destination, select(joined(join, statement.flag(), holds), truth, ZERO))
}

/** Magnitudes between this and its reciprocal lie well inside the range in which a division's fast path is exact. */
const SAFE_SIZE = 2 ** 60

/**
 * Says whether a division needs its slow path. The hardware's own limits are not known, but the slow path is right for
 * all numbers, so erring towards it is safe.
 */
export function checkDivision(statement: Statement): Output[] {
  const [destination, a, b] = [statement.predicate(), floatSource(statement), floatSource(statement)]
  const isSafe = (value: number): boolean => Math.abs(value) < SAFE_SIZE && Math.abs(value) > 1 / SAFE_SIZE
  const compute = (x: number, y: number): number => Number(!isSafe(a.read(x, 0)) || !isSafe(b.read(y, 0)))
  return outputs(destination, apply({ compute, isFloat: true, isApproximate: true }, ...a.words, ...b.words))
}

/** The functions of MUFU. The argument of `SIN` and `COS` is in whole turns, and not in radians. */
const FUNCTIONS = {
  RCP: (x: number) => 1 / x,
  RSQ: (x: number) => 1 / Math.sqrt(x),
  SQRT: Math.sqrt,
  EX2: (x: number) => 2 ** x,
  LG2: Math.log2,
  TANH: Math.tanh,
  SIN: (x: number) => Math.sin(2 * Math.PI * (x % 1)),
  COS: (x: number) => Math.cos(2 * Math.PI * (x % 1)),
}

export function specialFunction(statement: Statement): Output[] {
  const name = statement.oneOf(...(Object.keys(FUNCTIONS) as (keyof typeof FUNCTIONS)[]), 'RCP64H', 'RSQ64H')
  understand(name !== undefined)
  // `RCP64H` and `RSQ64H` read and write only the upper 32 bits of a double.
  const [destination, source] = [statement.destination(), floatBits(statement, name.endsWith('64H'))]
  const ofDouble = (high: number): number => {
    const input = doubleOf(0, high & 0x7ff00000 ? high : high & 0x80000000)
    const result = FUNCTIONS[name === 'RCP64H' ? 'RCP' : 'RSQ'](input)
    return Number.isNaN(result)
      ? 0x7fffffff
      : wordOfDouble(Math.abs(result) < 2 ** -1022 ? result / Infinity : result, 1)
  }
  const compute =
    name === 'RCP64H' || name === 'RSQ64H'
      ? ofDouble
      : (word: number): number => bitsOfFloat(flushed(FUNCTIONS[name](flushed(floatOf(word), F32)), F32))
  return outputs(destination, apply({ compute, isFloat: true, isApproximate: true }, source))
}
