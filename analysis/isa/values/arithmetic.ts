import {
  type Addend,
  addendOf,
  type Definition,
  flagResult,
  numberOf,
  type Result,
  results,
  type Statement,
  understand,
  UNKNOWN_INPUT,
  type Value,
  WORD,
  wordOf,
} from './statement'

function carriesIn(statement: Statement, count: number): Addend[] {
  return Array.from({ length: count }, () => {
    const carry = statement.flag()
    return () => (carry() ? 1n : 0n)
  })
}

function sumOf(addends: Addend[], lastWord: number): bigint {
  return addends.reduce((sum, addend) => sum + addend(lastWord), 0n)
}

/** IADD and IADD3. Three addends can carry twice: the first predicate says at least once, the second twice. */
function add(sources: number): Definition {
  return (statement) => {
    const words = statement.has('64') ? 2 : 1
    const destination = statement.destination()
    const carriesOut = Array.from({ length: sources - 1 }, () => statement.optionalPredicate())
    const addends = Array.from({ length: sources }, () => statement.addend())
    if (statement.has('X')) addends.push(...carriesIn(statement, sources - 1))
    return [
      ...results(destination, words, (word) => wordOf(sumOf(addends, word), word)),
      ...carriesOut.flatMap((carry, nth) => flagResult(carry, () => wordOf(sumOf(addends, words - 1), words) > nth)),
    ]
  }
}

/** A product with zero is known even if its other factor is not, as with the upper half of most 64-bit strides. */
function isZero(factor: Value): boolean {
  try {
    return factor(0) === 0n
  } catch (error) {
    if (error === UNKNOWN_INPUT) return false
    throw error
  }
}

function multiplyAdd(statement: Statement): Result[] {
  // These three only tell the reader which operands are trivial.
  statement.oneOf('MOV', 'SHL', 'IADD')
  const signed = !statement.has('U32')
  const form = statement.oneOf('WIDE', 'HI')
  const extended = statement.has('X')
  const destination = statement.destination()
  const carryOut = statement.optionalPredicate()
  const a = statement.value()
  const b = statement.value()
  const product: Addend = (lastWord) =>
    isZero(a) || isZero(b) ? 0n : BigInt.asUintN(32 * (lastWord + 1), numberOf(a, 1, signed) * numberOf(b, 1, signed))
  const addends = [product, statement.addend(), ...carriesIn(statement, extended ? 1 : 0)]
  const sum: Value = (word) => wordOf(sumOf(addends, word), word)
  if (!form) {
    understand(carryOut === null)
    return results(destination, 1, sum)
  }
  return [
    ...(form === 'WIDE' ? results(destination, 2, sum) : results(destination, 1, () => sum(1))),
    ...flagResult(carryOut, () => sumOf(addends, 1) >> 64n > 0n),
  ]
}

/** `LEA d, a, b, shift` is `(a << shift) + b`. With `.HI`, the shifted value is 64 bits and its upper word is used. */
function shiftAdd(statement: Statement): Result[] {
  const high = statement.has('HI')
  const destination = statement.destination()
  const carryOut = statement.optionalPredicate()
  const a = statement.signedValue()
  const b = statement.addend()
  const signOfA: Value = () => wordOf(numberOf(a.value, 1, true), 1)
  const upper = !high ? null : statement.has('SX32') ? signOfA : statement.value()
  const shift = BigInt(statement.immediate())
  understand(shift >= 0n && shift < 32n)
  const shifted: Value = () =>
    upper ? wordOf(((upper(0) << 32n) | a.value(0)) << shift, 1) : (a.value(0) << shift) & WORD
  const addends = [addendOf(shifted, a), b, ...carriesIn(statement, statement.has('X') ? 1 : 0)]
  return [...results(destination, 1, () => sumOf(addends, 0)), ...flagResult(carryOut, () => sumOf(addends, 0) > WORD)]
}

function absolute(statement: Statement): Result[] {
  const destination = statement.destination()
  const source = statement.value()
  return results(destination, 1, () => {
    const value = numberOf(source, 1, true)
    return value < 0n ? -value : value
  })
}

export const ARITHMETIC: Record<string, Definition> = {
  IADD: add(2),
  IADD3: add(3),
  VIADD: add(2),
  IMAD: multiplyAdd,
  LEA: shiftAdd,
  IABS: absolute,
}
