import type { Output } from '../action'
import { joinOf } from './comparison'
import { bitsOfFloat, extremeOf, floatsRelate, flushed, type Format, FORMATS, fused, saturated } from './float-formats'
import { onFloats, relationOf, signedReader } from './float-operands'
import { type Definition, operandWords, outputs, type Statement, understand } from './statement'
import { apply, type Compute, number, type Value, ZERO } from './value'
import { joined } from './words'

// The instructions in this file work on both 16-bit halves of a word at once.

/**
 * A packed source. `read` gives the number that feeds the result's lower half if `half` is 0, or its upper half if it
 * is 1.
 */
interface Halves {
  word: Value
  read: (word: number, half: number) => number
}

const SHIFTS: Record<string, [number, number]> = { '': [0, 16], H0_H0: [0, 0], H1_H1: [16, 16] }

const formatOf = (statement: Statement): Format => (statement.has('BF16_V2') ? FORMATS.BF16 : FORMATS.F16)

function halvesOf(statement: Statement, format: Format, flushes: boolean): Halves {
  const operand = statement.operand()
  const read = signedReader(operand, format, flushes)
  if (operand.kind === 'float') {
    // A packed immediate is printed as two operands, the upper half first. A NaN is not modelled, since its bits are
    // not printed.
    const lower = statement.operand()
    understand(lower.kind === 'float' && !Number.isNaN(operand.value) && !Number.isNaN(lower.value))
    const bits = (value: number): number => format.write(fused(value, 1, -0, format, 'RN'))
    return {
      word: number((bits(operand.value) << 16) | bits(lower.value)),
      read: (word, half) => read(word >> (16 * half), 0),
    }
  }
  understand(operand.kind === 'register' || operand.kind === 'constant')
  const shifts = SHIFTS[operand.suffixes.join()]
  understand(shifts !== undefined && !operand.inverted)
  return { word: operandWords(operand, 1)[0]!, read: (word, half) => read(word >> shifts[half]!, 0) }
}

const fixed = (value: number): Halves => ({ word: ZERO, read: () => value })

/** `bitsOf` gives one half of the result from that half of each source, and from `extra`. */
function eachHalf(
  [a, b, c]: [Halves, Halves, Halves],
  bitsOf: (x: number, y: number, z: number, extra: number) => number,
  extra = ZERO,
): Value {
  const compute: Compute = (x, y, z, other) =>
    bitsOf(a.read(x, 0), b.read(y, 0), c.read(z, 0), other) |
    (bitsOf(a.read(x, 1), b.read(y, 1), c.read(z, 1), other) << 16)
  return onFloats(compute, a.word, b.word, c.word, extra)
}

/**
 * Defines a packed add, multiply or fused multiply-add, each as a form of `a × b + c`. `HADD2.F32` instead gives the
 * sum of the lower halves as one 32-bit float.
 */
export function halfArithmetic(form: 'sum' | 'product' | 'fused'): Definition {
  return (statement) => {
    statement.has('MMA')
    const [format, flushes] = [formatOf(statement), statement.has('FTZ')]
    const [saturates, isRelu] = [statement.has('SAT'), statement.has('RELU')]
    const destination = statement.destination()
    const a = halvesOf(statement, format, flushes)
    const b = form === 'sum' ? fixed(1) : halvesOf(statement, format, flushes)
    const c = form === 'product' ? fixed(-0) : halvesOf(statement, format, flushes)
    if (form === 'sum' && !saturates && statement.has('F32'))
      return outputs(
        destination,
        onFloats((x, z) => bitsOfFloat(a.read(x, 0) + c.read(z, 0)), a.word, c.word),
      )
    function bitsOf(x: number, y: number, z: number): number {
      const result = fused(x, y, z, format, 'RN')
      const kept = flushes ? flushed(result, format) : result
      return format.write(saturates ? saturated(kept) : isRelu && kept <= 0 ? 0 : kept)
    }
    return outputs(destination, eachHalf([a, b, c], bitsOf))
  }
}

/** The minimum of its sources if the predicate holds, else the maximum. */
export function halfExtreme(count: number): Definition {
  return (statement) => {
    const [format, flushes, keepsNan] = [formatOf(statement), statement.has('FTZ'), statement.has('NAN')]
    const destination = statement.destination()
    const sources = Array.from({ length: count }, () => halvesOf(statement, format, flushes))
    const [a, b, c = b] = sources as [Halves, Halves, Halves?]
    const bitsOf = (x: number, y: number, z: number, isLeast: number): number =>
      format.write(extremeOf(extremeOf(x, y, isLeast === 1, keepsNan), z, isLeast === 1, keepsNan))
    return outputs(destination, eachHalf([a, b, c], bitsOf, statement.flag()))
  }
}

/** Whether the relation holds in the lower halves and in the upper, each joined with the last operand. */
function halvesCompared(statement: Statement, format: Format): [Value, Value] {
  const [flushes, join, relation] = [statement.has('FTZ'), joinOf(statement), relationOf(statement)]
  const [a, b, other] = [halvesOf(statement, format, flushes), halvesOf(statement, format, flushes), statement.flag()]
  const holdsIn = (half: number): Value =>
    joined(
      join,
      other,
      onFloats((x, y) => floatsRelate(relation, a.read(x, half), b.read(y, half)), a.word, b.word),
    )
  return [holdsIn(0), holdsIn(1)]
}

export function halfCompare(statement: Statement): Output[] {
  const [first, second] = [statement.predicate(), statement.predicate()]
  const [lower, upper] = halvesCompared(statement, formatOf(statement))
  return [...outputs(first, lower), ...outputs(second, upper)]
}

/** A comparison into each half: 1.0 with `.BF`, and otherwise all ones. */
export function halfSet(statement: Statement): Output[] {
  const [destination, format] = [statement.destination(), formatOf(statement)]
  const truth = statement.has('BF') ? format.write(1) : 0xffff
  return outputs(
    destination,
    apply((lower, upper) => (lower * truth) | ((upper * truth) << 16), ...halvesCompared(statement, format)),
  )
}
