import type { Operand } from '../../../parsers/sass/model'
import { doubleOf, flushed, type Format, FORMATS, type Rounding, wordOfDouble } from './float-formats'
import { operandWords, type Statement, understand } from './statement'
import { apply, type Compute, loosely, number, type Operation, type Value } from './value'
import { RELATIONS, UNORDERED } from './words'

/** A source as a number: its words, and how to read them with its `-` and `|…|` applied. */
export interface FloatSource {
  words: Value[]
  read: (low: number, high: number) => number
}

export type FloatType = 'F64' | keyof typeof FORMATS

export const onFloats = (compute: Compute, ...inputs: Value[]): Value => apply({ compute, isFloat: true }, ...inputs)

export const roundingOf = (statement: Statement): Rounding => statement.oneOf('RZ', 'RM', 'RP', 'RN') ?? 'RN'

/** Reads a format, with an operand's signs. */
export function signedReader(operand: Operand, format: Format | null, flushes: boolean): FloatSource['read'] {
  const read: FloatSource['read'] = !format
    ? doubleOf
    : flushes
      ? (word) => flushed(format.read(word), format)
      : format.read
  if ((operand.kind !== 'register' && operand.kind !== 'constant') || !(operand.absolute || operand.negated))
    return read
  const { absolute, negated } = operand
  return (low, high) => (absolute ? Math.abs(read(low, high)) : read(low, high)) * (negated ? -1 : 1)
}

export function floatSource(statement: Statement, type: FloatType = 'F32', flushes = false): FloatSource {
  const operand = statement.operand()
  const format = type === 'F64' ? null : FORMATS[type]
  const read = signedReader(operand, format, flushes)
  if (operand.kind === 'float') {
    const words = format ? [format.write(operand.value)] : [0, 1].map((nth) => wordOfDouble(operand.value, nth))
    return { words: words.map(number), read }
  }
  understand(operand.kind === 'constant' || operand.kind === 'register')
  const suffix = operand.suffixes.join()
  understand(!operand.inverted && (suffix === '' || (format?.bits === 16 && /^H([01])(_H\1)?$/.test(suffix))))
  const words = operandWords(operand, format ? 1 : 2)
  return { words, read: suffix.startsWith('H1') ? (word) => read(word >>> 16, 0) : read }
}

/** The upper word of the NaN that the hardware makes where it has none to pass on. */
const DOUBLE_NAN = 0xfff80000 | 0

/**
 * Gives both words of a double that an operation computes. The bits of a NaN are the hardware's choice, so they are
 * marked unsure.
 */
export function doubleResult({ compute, mayDiffer, ...rest }: Operation, inputs: readonly Value[]): Value[] {
  const wordAt =
    (nth: number): Compute =>
    (a, b, c, d, e, f) => {
      const value = compute(a, b, c, d, e, f)
      return Number.isNaN(value) ? nth * DOUBLE_NAN : wordOfDouble(value, nth)
    }
  const isOpen: Operation['mayDiffer'] = (word, a, b, c, d) =>
    word === DOUBLE_NAN || (mayDiffer?.(word, a, b, c, d) ?? false)
  const high = apply({ ...rest, compute: wordAt(1), mayDiffer: isOpen }, ...inputs)
  // The lower word is as unsure as the upper.
  return [apply((low) => low, apply({ ...rest, compute: wordAt(0) }, ...inputs), high), high]
}

export function floatResult(type: FloatType, compute: Compute, inputs: Value[], isFloat = true): Value[] {
  if (type === 'F64') return doubleResult({ compute, isFloat }, inputs)
  const format = FORMATS[type]
  return [apply({ compute: (a, b, c, d, e, f) => format.write(compute(a, b, c, d, e, f)), isFloat }, ...inputs)]
}

/**
 * Gives a source's own bits, for an instruction that only moves them. A NaN immediate is unsure, since its bits are not
 * printed.
 */
export function floatBits(statement: Statement, isOfDouble = false): Value {
  const operand = statement.operand()
  if (operand.kind === 'float') {
    const bits = number(isOfDouble ? wordOfDouble(operand.value, 1) : FORMATS.F32.write(operand.value))
    return Number.isNaN(operand.value) ? loosely(bits) : bits
  }
  understand((operand.kind === 'constant' || operand.kind === 'register') && operand.suffixes.length === 0)
  const [word] = operandWords(operand, 1) as [Value]
  const [kept, flipped] = [operand.absolute ? 0x7fffffff : -1, operand.negated ? 1 << 31 : 0]
  return kept === -1 && flipped === 0 ? word : onFloats((bits) => (bits & kept) ^ flipped, word)
}

export const FLOAT_RELATIONS = new Map([
  ['NUM', UNORDERED - 1],
  ['NAN', UNORDERED],
  ...Object.entries(RELATIONS).flatMap(([name, bits]): [string, number][] => [
    [name, bits],
    [`${name}U`, bits | UNORDERED],
  ]),
])

export function relationOf(statement: Statement): number {
  const name = statement.oneOf(...FLOAT_RELATIONS.keys())
  understand(name !== undefined)
  return FLOAT_RELATIONS.get(name)!
}
