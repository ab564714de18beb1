import { CONSTANT_REGISTER, type RegisterOperand } from '../../../parsers/sass/model'
import { comparison, RELATIONS } from './comparison'
import {
  bitsOfFloat,
  doubleOf,
  floatOf,
  type FloatType,
  flushed,
  fusedDouble,
  halfOf,
  rounded,
  type Rounding,
  wordOfDouble,
} from './float-formats'
import {
  constantValue,
  type Definition,
  type Output,
  outputs,
  type Reading,
  registerValue,
  type Statement,
  understand,
} from './statement'

// Floats matter here because indices are made from them: a bin, a pixel, and every integer division.

type FloatSource = (read: Reading) => number

const WHOLE = { TRUNC: Math.trunc, FLOOR: Math.floor, CEIL: Math.ceil }

function nearestEven(value: number): number {
  const up = Math.round(value)
  return up - value === 0.5 && up % 2 !== 0 ? up - 1 : up
}

function toWhole(statement: Statement): (value: number) => number {
  const mode = statement.oneOf('TRUNC', 'FLOOR', 'CEIL')
  return mode ? WHOLE[mode] : nearestEven
}

const roundingOf = (statement: Statement): Rounding => statement.oneOf('RZ', 'RM', 'RP', 'RN') ?? 'RN'

/** The next operand as a number, with its `-` and `|…|` applied. */
function source(statement: Statement, type: FloatType | 'F16' = 'F32', flushes = false): FloatSource {
  const operand = statement.operand()
  if (operand.kind === 'float') {
    const value = type === 'F64' ? operand.value : Math.fround(operand.value)
    return () => value
  }
  understand(operand.kind === 'constant' || (operand.kind === 'register' && operand.file.endsWith('R')))
  const half = type === 'F16' ? ['H0_H0', 'H1_H1'].indexOf(operand.suffixes.join()) : 0
  understand(!operand.inverted && half >= 0 && (type === 'F16' || operand.suffixes.length === 0))
  const bits = operand.kind === 'register' ? registerValue(operand) : constantValue(operand, 4)
  return (read) => {
    const word = bits(read, 0)
    const plain =
      type === 'F64' ? doubleOf(word, bits(read, 1)) : type === 'F16' ? halfOf(word >>> (16 * half)) : floatOf(word)
    const value = flushes ? flushed(plain) : plain
    return (operand.absolute ? Math.abs(value) : value) * (operand.negated ? -1 : 1)
  }
}

/** A NaN's bits are the hardware's own choice in a double, so that result is left unknown. */
function results(destination: RegisterOperand, type: FloatType, compute: FloatSource): Output[] {
  if (type === 'F32') return outputs(destination, 1, (read) => bitsOfFloat(compute(read)))
  return outputs(destination, 2, (read, word) => {
    const value = compute(read)
    return Number.isNaN(value) ? read.spoil() : wordOfDouble(value, word)
  })
}

const approximate = (found: Output[]): Output[] => found.map((output) => ({ ...output, isApproximate: true }))

/** `a × b + c`, with or without the product or the sum. */
export function arithmetic(type: FloatType, form: 'sum' | 'product' | 'fused'): Definition {
  return (statement) => {
    const [flushes, saturates, rounding] = [statement.has('FTZ'), statement.has('SAT'), roundingOf(statement)]
    const destination = statement.destination()
    const a = source(statement, type, flushes)
    const b = form === 'sum' ? () => 1 : source(statement, type, flushes)
    const c = form === 'product' ? null : source(statement, type, flushes)
    if (type === 'F64') {
      understand(rounding === 'RN')
      if (form !== 'fused') return results(destination, type, (read) => a(read) * b(read) + (c?.(read) ?? -0))
      return results(destination, type, (read) => fusedDouble(a(read), b(read), c!(read)))
    }
    return results(destination, type, (read) => {
      // A double holds the product of two floats exactly, and the error of a sum can be worked out.
      const [product, addend] = [a(read) * b(read), c?.(read) ?? -0]
      // Rounding down makes the sum of opposites -0.
      const sum = rounding === 'RM' && c ? -(-product - addend) : product + addend
      const taken = sum - product
      const result = rounded(sum, product - (sum - taken) + (addend - taken), rounding)
      const kept = flushes ? flushed(result) : result
      return saturates ? Math.min(kept > 0 ? kept : 0, 1) : kept
    })
  }
}

/** The minimum if the predicate holds, else the maximum. A NaN loses to a number. */
export function floatExtreme(statement: Statement): Output[] {
  const flushes = statement.has('FTZ')
  const destination = statement.destination()
  const [a, b, least] = [source(statement, 'F32', flushes), source(statement, 'F32', flushes), statement.flag()]
  return results(destination, 'F32', (read) => {
    const numbers = [a(read), b(read)].filter((value) => !Number.isNaN(value))
    return numbers.length === 0 ? NaN : (least(read, 0) ? Math.min : Math.max)(...numbers)
  })
}

export function floatSelect(statement: Statement): Output[] {
  const destination = statement.destination()
  const [a, b, first] = [source(statement), source(statement), statement.flag()]
  // It keeps a NaN's bits, which a number here does not.
  return results(destination, 'F32', (read) => {
    const value = (first(read, 0) ? a : b)(read)
    return Number.isNaN(value) ? read.spoil() : value
  })
}

export function floatCompare(type: FloatType): Definition {
  return (statement) => {
    const flushes = statement.has('FTZ')
    const name = statement.oneOf('NUM', 'NAN', ...Object.keys(RELATIONS).flatMap((each) => [each, `${each}U`]))
    understand(name !== undefined)
    const relation = RELATIONS[name.slice(0, 2) as keyof typeof RELATIONS] as ((order: number) => boolean) | undefined
    return comparison(statement, () => {
      const [a, b] = [source(statement, type, flushes), source(statement, type, flushes)]
      return (read) => {
        const [left, right] = [a(read), b(read)]
        if (Number.isNaN(left) || Number.isNaN(right)) return Number(name === 'NAN' || name[2] === 'U')
        return Number(relation ? relation(Number(left > right) - Number(left < right)) : name === 'NUM')
      }
    })
  }
}

function integerType(statement: Statement): { bits: number; signed: boolean } {
  const type = statement.oneOf('U32', 'S32', 'U64', 'S64') ?? 'S32'
  return { bits: Number(type.slice(1)), signed: type.startsWith('S') }
}

/** It saturates. What a NaN gives differs by form, and is left unknown. */
export function floatToInteger(statement: Statement): Output[] {
  statement.has('NTZ')
  const { bits, signed } = integerType(statement)
  const [whole, flushes] = [toWhole(statement), statement.has('FTZ')]
  const destination = statement.destination()
  const input = source(statement, statement.oneOf('F64', 'F32'), flushes)
  const [least, end] = signed ? [-(2 ** (bits - 1)), 2 ** (bits - 1)] : [0, 2 ** bits]
  return outputs(destination, bits / 32, (read, word) => {
    const value = whole(input(read))
    if (Number.isNaN(value)) return read.spoil()
    const integer = value >= end ? BigInt(end) - 1n : BigInt(Math.max(value, least))
    return Number(BigInt.asUintN(32, integer >> BigInt(32 * word)))
  })
}

export function integerToFloat(statement: Statement): Output[] {
  const { bits, signed } = integerType(statement)
  const [type, rounding] = [statement.oneOf('F64', 'F32') ?? 'F32', roundingOf(statement)]
  const destination = statement.destination()
  const input = statement.value()
  understand(type === 'F32' || bits === 32 || rounding === 'RN')
  return results(destination, type, (read) => {
    const unsigned = BigInt(input(read, 0)) | (bits === 64 ? BigInt(input(read, 1)) << 32n : 0n)
    const integer = signed ? BigInt.asIntN(bits, unsigned) : unsigned
    const value = Number(integer)
    return type === 'F64' ? value : rounded(value, Number(integer - BigInt(value)), rounding)
  })
}

export function convertFloat(statement: Statement): Output[] {
  const [to, from] = statement.types('F32', 'F64')
  understand(to !== undefined && from !== undefined && to !== from)
  const rounding = roundingOf(statement)
  const destination = statement.destination()
  const input = source(statement, from)
  return results(destination, to, (read) => {
    const value = input(read)
    return Number.isNaN(value) ? read.spoil() : to === 'F64' ? value : rounded(value, 0, rounding)
  })
}

export function roundToWhole(statement: Statement): Output[] {
  const type = statement.oneOf('F64') ?? 'F32'
  const [whole, flushes] = [toWhole(statement), statement.has('FTZ')]
  const destination = statement.destination()
  const input = source(statement, type, flushes)
  return results(destination, type, (read) => whole(input(read)))
}

/** `HADD2.F32 d, -RZ, a.H0_H0` widens a half. */
export function widenHalf(statement: Statement): Output[] {
  understand(statement.has('F32'))
  const destination = statement.destination()
  const zero = statement.operand()
  understand(zero.kind === 'register' && zero.index === CONSTANT_REGISTER && zero.negated)
  return results(destination, 'F32', source(statement, 'F16'))
}

const FUNCTIONS = {
  RCP: (x: number) => 1 / x,
  RSQ: (x: number) => 1 / Math.sqrt(x),
  SQRT: Math.sqrt,
  EX2: (x: number) => 2 ** x,
}

export function specialFunction(statement: Statement): Output[] {
  const name = statement.oneOf('RCP', 'RSQ', 'SQRT', 'EX2')
  understand(name !== undefined)
  const destination = statement.destination()
  const input = source(statement, 'F32', true)
  return approximate(results(destination, 'F32', (read) => flushed(FUNCTIONS[name](input(read)))))
}
