import { CONSTANT_REGISTER, type RegisterOperand } from '../../../parsers/sass/model'
import type { Output } from '../action'
import { bytewise, halfwise } from './arithmetic'
import { type Definition, outputs, type Statement, understand } from './statement'
import { apply, select, type Value } from './value'
import { compared, comparedWords, type Join, joined, not, RELATIONS, sum } from './words'

function integerType(statement: Statement): { width: number; signed: boolean } {
  const type = statement.oneOf('U32', 'S32', 'U64', 'S64') ?? 'S32'
  return { width: type.endsWith('64') ? 2 : 1, signed: type.startsWith('S') }
}

export function joinOf(statement: Statement): Join {
  const join = statement.oneOf('AND', 'OR', 'XOR')
  understand(join !== undefined)
  return join
}

export function compare(statement: Statement): Output[] {
  const name = statement.oneOf('LT', 'LE', 'GT', 'GE', 'EQ', 'NE')
  understand(name !== undefined)
  const [{ width, signed }, join] = [integerType(statement), joinOf(statement)]
  const [first, second] = [statement.predicate(), statement.predicate()]
  const [a, b, other] = [statement.words(width), statement.words(width), statement.flag()]
  // `.EX` compares the upper words of 64-bit values. If they are equal, the last operand, which is the result for the
  // lower words, decides.
  const holds =
    width === 1 && statement.has('EX')
      ? compared(RELATIONS[name], signed, a[0]!, b[0]!, statement.flag())
      : comparedWords(RELATIONS[name], signed, a, b)
  return [...outputs(first, joined(join, other, holds)), ...outputs(second, joined(join, other, not(holds)))]
}

export function selection(statement: Statement): Output[] {
  const width = statement.has('64') ? 2 : 1
  const destination = statement.destination()
  const [a, b, first] = [statement.words(width), statement.words(width), statement.flag()]
  return outputs(destination, ...a.map((word, nth) => select(first, word, b[nth]!)))
}

/**
 * On later architectures, min and max have extra predicate operands. Only the form that leaves them unused is modelled.
 */
function skipUnusedPredicates(statement: Statement, inverted: boolean): void {
  for (let operand; (operand = statement.optionalPredicate());)
    understand(operand.index === CONSTANT_REGISTER && operand.inverted === inverted)
}

/**
 * Gives the two predicate results of a packed min or max. Each says whether its half of the result equals that of the
 * first source. If both go to one register and they differ, the result is unknown.
 */
function keptHalves([low = null, high = null]: (RegisterOperand | null)[], first: Value, result: Value): Output[] {
  const [lower, upper] = [0xffff, ~0xffff].map((mask) => apply((a, b) => Number(((a ^ b) & mask) === 0), first, result))
  if (low?.index !== high?.index) return [...outputs(low, lower!), ...outputs(high, upper!)]
  return outputs(
    low,
    apply((a, b) => (a === b ? a : NaN), lower!, upper!),
  )
}

/**
 * Gives the minimum of the sources if the predicate operand holds, else the maximum. With `isSum`, the first two
 * sources are added first.
 */
export function extreme(count: 2 | 3, isSum = false): Definition {
  return (statement) => {
    const packing = statement.oneOf('S16x2', 'U16x2', 'U8x4')
    const { width, signed } = packing ? { width: 1, signed: packing === 'S16x2' } : integerType(statement)
    const floor = statement.has('RELU') ? 0 : -Infinity
    skipUnusedPredicates(statement, false)
    const destination = statement.destination()
    const flags =
      packing?.endsWith('x2') && count === 2 && floor < 0
        ? [statement.optionalPredicate(), statement.optionalPredicate()]
        : []
    skipUnusedPredicates(statement, false)
    const given: Value[][] = Array.from({ length: count }, () => {
      if (!isSum || packing) return statement.words(width)
      const { words, extra } = statement.addend()
      return [sum(words[0]!, extra)]
    })
    const least = statement.flag()
    skipUnusedPredicates(statement, true)
    if (width === 2) {
      understand(count === 2 && floor < 0)
      const [a, b] = given as [Value[], Value[]]
      const takesSecond = joined('XOR', least, comparedWords(RELATIONS.LT, signed, a, b))
      return outputs(destination, ...a.map((word, nth) => select(takesSecond, b[nth]!, word)))
    }
    const spare = packing ? 16 : 0
    const read = (word: number): number => (signed ? (word << spare) >> spare : (word << spare) >>> spare)
    function compute(a: number, b: number, c: number, isLeast: number): number {
      const [x, y, z] = [read(isSum ? a + b : a), read(isSum ? c : b), read(c)]
      return Math.max(isLeast ? Math.min(x, y, z) : Math.max(x, y, z), floor) | 0
    }
    const [a, b, c = b] = given.flat() as [Value, Value, Value?]
    const result = apply(
      packing === 'U8x4' ? bytewise(compute) : packing ? halfwise(signed, compute) : compute,
      a,
      b,
      c,
      least,
    )
    return [...outputs(destination, result), ...keptHalves(flags, a, result)]
  }
}
