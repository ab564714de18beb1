import { CONSTANT_REGISTER } from '../../../parsers/sass/model'
import {
  type Definition,
  type Flag,
  flagResult,
  numberOf,
  type Result,
  results,
  type Statement,
  understand,
  type Value,
  WORD,
  wordOf,
} from './statement'

const RELATIONS = {
  LT: (a: bigint, b: bigint) => a < b,
  LE: (a: bigint, b: bigint) => a <= b,
  GT: (a: bigint, b: bigint) => a > b,
  GE: (a: bigint, b: bigint) => a >= b,
  EQ: (a: bigint, b: bigint) => a === b,
  NE: (a: bigint, b: bigint) => a !== b,
}

function integerType(statement: Statement): { words: number; signed: boolean } {
  const type = statement.oneOf('U32', 'S32', 'U64', 'S64') ?? 'S32'
  return { words: type.endsWith('64') ? 2 : 1, signed: type.startsWith('S') }
}

function compare(statement: Statement): Result[] {
  const relation = statement.oneOf('LT', 'LE', 'GT', 'GE', 'EQ', 'NE')
  const join = statement.oneOf('AND', 'OR', 'XOR')
  understand(relation !== undefined && join !== undefined)
  const { words, signed } = integerType(statement)
  const whenTrue = statement.predicate()
  const whenFalse = statement.predicate()
  const a = statement.value()
  const b = statement.value()
  const other = statement.flag()
  // `.EX` compares upper words, and leaves a tie to the result for the lower ones.
  const lower = statement.has('EX') ? statement.flag() : null
  const holds: Flag = () => {
    const left = numberOf(a, words, signed)
    const right = numberOf(b, words, signed)
    return lower && left === right ? lower() : RELATIONS[relation](left, right)
  }
  const joined = (flag: Flag): Flag => {
    if (join === 'XOR') return () => other() !== flag()
    return join === 'AND' ? () => other() && flag() : () => other() || flag()
  }
  return [
    ...flagResult(whenTrue, joined(holds)),
    ...flagResult(
      whenFalse,
      joined(() => !holds()),
    ),
  ]
}

function select(statement: Statement): Result[] {
  const words = statement.has('64') ? 2 : 1
  const destination = statement.destination()
  const a = statement.value()
  const b = statement.value()
  const first = statement.flag()
  return results(destination, words, (word) => (first() ? a : b)(word))
}

/** Later architectures print predicates around a minimum. Only the form that leaves them unused is known. */
function skipUnusedPredicates(statement: Statement, inverted: boolean): void {
  for (let operand; (operand = statement.optionalPredicate());)
    understand(operand.index === CONSTANT_REGISTER && operand.inverted === inverted)
}

/** The minimum of its sources if the predicate holds, else the maximum. */
function extreme(takeSources: (statement: Statement) => Value[]): Definition {
  return (statement) => {
    const { words, signed } = integerType(statement)
    skipUnusedPredicates(statement, false)
    const destination = statement.destination()
    skipUnusedPredicates(statement, false)
    const sources = takeSources(statement)
    const least = statement.flag()
    skipUnusedPredicates(statement, true)
    return results(destination, words, (word) => {
      const values = sources.map((source) => numberOf(source, words, signed))
      return wordOf(
        values.reduce((best, value) => (value < best === least() ? value : best)),
        word,
      )
    })
  }
}

function sumAndValue(statement: Statement): Value[] {
  const a = statement.addend()
  const b = statement.addend()
  return [() => (a(0) + b(0)) & WORD, statement.value()]
}

const extremeOfTwo = extreme((statement) => [statement.value(), statement.value()])

export const COMPARISON: Record<string, Definition> = {
  ISETP: compare,
  SEL: select,
  IMNMX: extremeOfTwo,
  VIMNMX: extremeOfTwo,
  VIMNMX3: extreme((statement) => [statement.value(), statement.value(), statement.value()]),
  VIADDMNMX: extreme(sumAndValue),
}
