import type { Operand } from '../../../parsers/sass/model'
import {
  DOUBLE_NAN,
  doubleOf,
  floatOf,
  type Format,
  FORMATS,
  fusedDouble,
  type Rounding,
  wordOfDouble,
} from './float-formats'
import { operandWords, type Statement, understand } from './statement'
import { apply, type Compute, type DoubleOperation, loosely, number, type Operation, type Value } from './value'
import { RELATIONS, UNORDERED } from './words'

/** An operand's `|…|` and `-` as bit masks. The word that holds the sign bit is read as `(word & kept) ^ flipped`. */
export interface Signs {
  kept: number
  flipped: number
}

export const NO_SIGNS: Signs = { kept: -1, flipped: 0 }

/** A floating-point source operand: its 32-bit words, and how to read them with its `-` and `|…|` applied. */
export interface FloatSource {
  words: Value[]
  signs: Signs
  read: (low: number, high: number) => number
}

export type FloatType = 'F64' | keyof typeof FORMATS

export const onFloats = (compute: Compute, ...inputs: Value[]): Value => apply({ compute, isFloat: true }, ...inputs)

export const roundingOf = (statement: Statement): Rounding => statement.oneOf('RZ', 'RM', 'RP', 'RN') ?? 'RN'

/**
 * Makes a function that reads a float from its bits. A null `format` means a double. If `flushes` is set, subnormals
 * read as zero, as with `.FTZ`. All operands of one width share the same code, so that V8 can inline it.
 */
export function readerOf(format: Format | null, flushes: boolean, { kept, flipped } = NO_SIGNS): FloatSource['read'] {
  const ifTiny = flushes ? signBitOf(format) : -1
  if (!format) {
    const lowIfTiny = flushes ? 0 : -1
    return (low, high) => {
      const isTiny = (high & 0x7ff00000) === 0
      return doubleOf(isTiny ? low & lowIfTiny : low, ((isTiny ? high & ifTiny : high) & kept) ^ flipped)
    }
  }
  if (format === FORMATS.F32) return (word) => floatOf(((word & 0x7f800000 ? word : word & ifTiny) & kept) ^ flipped)
  const exponent = signBitOf(format) - (1 << format.fractionBits)
  return (word) => format.read(((word & exponent ? word : word & ifTiny) & kept) ^ flipped)
}

const signBitOf = (format: Format | null): number => 1 << ((format?.bits ?? 32) - 1)

function signsOf(operand: Operand, format: Format | null): Signs {
  if (operand.kind !== 'register' && operand.kind !== 'constant') return NO_SIGNS
  return { kept: operand.absolute ? ~signBitOf(format) : -1, flipped: operand.negated ? signBitOf(format) : 0 }
}

/** Makes a function that reads a float from its bits, and applies the operand's `-` and `|…|`. */
export const signedReader = (operand: Operand, format: Format | null, flushes: boolean): FloatSource['read'] =>
  readerOf(format, flushes && format !== null, signsOf(operand, format))

/**
 * Makes a function that computes `a × b + c` from the 32-bit halves of three doubles. It applies the signs itself
 * instead of calling `readerOf`, which would make it too long for V8 to inline.
 */
export function fusedDoubles(rounding: Rounding, a = NO_SIGNS, b = NO_SIGNS, c = NO_SIGNS): Compute {
  return (a0, a1, b0, b1, c0, c1) =>
    fusedDouble(
      doubleOf(a0, (a1 & a.kept) ^ a.flipped),
      doubleOf(b0, (b1 & b.kept) ^ b.flipped),
      doubleOf(c0, (c1 & c.kept) ^ c.flipped),
      rounding,
    )
}

export function floatSource(statement: Statement, type: FloatType = 'F32', flushes = false): FloatSource {
  const operand = statement.operand()
  const format = type === 'F64' ? null : FORMATS[type]
  const [signs, read] = [signsOf(operand, format), signedReader(operand, format, flushes)]
  if (operand.kind === 'float') {
    const words = format ? [format.write(operand.value)] : [0, 1].map((nth) => wordOfDouble(operand.value, nth))
    return { words: words.map(number), signs, read }
  }
  understand(operand.kind === 'constant' || operand.kind === 'register')
  const suffix = operand.suffixes.join()
  understand(!operand.inverted && (suffix === '' || (format?.bits === 16 && /^H([01])(_H\1)?$/.test(suffix))))
  const words = operandWords(operand, format ? 1 : 2)
  return { words, signs, read: suffix.startsWith('H1') ? (word) => read(word >>> 16, 0) : read }
}

/**
 * Gives both words of a double that an operation computes. The bits of a NaN are the hardware's choice, so they are
 * marked unsure.
 */
export function doubleResult(
  { compute, mayDiffer, isFloat, isApproximate }: DoubleOperation & Pick<Operation, 'isFloat' | 'isApproximate'>,
  inputs: readonly Value[],
): Value[] {
  const double = { compute, mayDiffer }
  const [lower, upper] = [
    { double, isUpper: false },
    { double, isUpper: true },
  ]
  const wordAt =
    (nth: number): Compute =>
    (a, b, c, d, e, f) => {
      const value = compute(a, b, c, d, e, f)
      return Number.isNaN(value) ? nth * DOUBLE_NAN : wordOfDouble(value, nth)
    }
  const isOpen: Operation['mayDiffer'] = (word, a, b, c, d) =>
    word === DOUBLE_NAN || (mayDiffer?.(compute(a, b, c, d, 0, 0), a, b, c, d) ?? false)
  const high = apply({ compute: wordAt(1), mayDiffer: isOpen, isFloat, isApproximate, wordOf: upper }, ...inputs)
  const low = apply({ compute: wordAt(0), isFloat, isApproximate, wordOf: lower }, ...inputs)
  // If the GPU may give another upper word, as for a NaN, it may give another lower word too. Making the upper word an
  // input of the lower one passes that uncertainty on.
  return [apply({ compute: (word) => word, wordOf: lower }, low, high), high]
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
