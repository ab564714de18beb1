import { CONSTANT_REGISTER } from '../../../parsers/sass/model'
import {
  type Definition,
  type Output,
  outputs,
  type Reading,
  type Statement,
  understand,
  type Value,
} from './statement'

/** Each takes a number that is negative, zero or positive as the first value is less, equal or greater. */
const RELATIONS = {
  LT: (order: number) => order < 0,
  LE: (order: number) => order <= 0,
  GT: (order: number) => order > 0,
  GE: (order: number) => order >= 0,
  EQ: (order: number) => order === 0,
  NE: (order: number) => order !== 0,
}

function integerType(statement: Statement): { words: number; order: (read: Reading, a: Value, b: Value) => number } {
  const type = statement.oneOf('U32', 'S32', 'U64', 'S64') ?? 'S32'
  const [top, signed] = [type.endsWith('64') ? 1 : 0, type.startsWith('S')]
  const upper = (read: Reading, value: Value): number => (signed ? value(read, top) | 0 : value(read, top))
  return { words: top + 1, order: (read, a, b) => upper(read, a) - upper(read, b) || (top && a(read, 0) - b(read, 0)) }
}

/** Either side can settle an AND or an OR alone, so the other may be unknown. */
function joined(join: string, first: Value, second: Value): Value {
  if (join === 'XOR') return (read) => first(read, 0) ^ second(read, 0)
  const settling = Number(join === 'OR')
  return (read) => {
    if (read.isSurely(first, settling) || second(read, 0) === settling) return settling
    return first(read, 0)
  }
}

export function compare(statement: Statement): Output[] {
  const relation = statement.oneOf('LT', 'LE', 'GT', 'GE', 'EQ', 'NE')
  const join = statement.oneOf('AND', 'OR', 'XOR')
  understand(relation !== undefined && join !== undefined)
  const { order } = integerType(statement)
  const destinations = [statement.predicate(), statement.predicate()]
  const [a, b, other] = [statement.value(), statement.value(), statement.flag()]
  // `.EX` compares upper words, and leaves a tie to the result for the lower ones.
  const lower = statement.has('EX') ? statement.flag() : null
  const holds: Value = (read) => {
    const found = order(read, a, b)
    return lower && found === 0 ? lower(read, 0) : Number(RELATIONS[relation](found))
  }
  // The second result is for the opposite relation.
  return destinations.flatMap((destination, flip) =>
    outputs(
      destination,
      1,
      joined(join, other, (read) => holds(read, 0) ^ flip),
    ),
  )
}

export function select(statement: Statement): Output[] {
  const words = statement.has('64') ? 2 : 1
  const destination = statement.destination()
  const [a, b, first] = [statement.value(), statement.value(), statement.flag()]
  return outputs(destination, words, (read, word) => (first(read, 0) ? a : b)(read, word))
}

/** Later architectures print predicates around a minimum. Only the form that leaves them unused is known. */
function skipUnusedPredicates(statement: Statement, inverted: boolean): void {
  for (let operand; (operand = statement.optionalPredicate());)
    understand(operand.index === CONSTANT_REGISTER && operand.inverted === inverted)
}

/** The minimum of its sources if the predicate holds, else the maximum. */
function extreme(takeSources: (statement: Statement) => Value[]): Definition {
  return (statement) => {
    const { words, order } = integerType(statement)
    skipUnusedPredicates(statement, false)
    const destination = statement.destination()
    skipUnusedPredicates(statement, false)
    const sources = takeSources(statement)
    const least = statement.flag()
    skipUnusedPredicates(statement, true)
    return outputs(destination, words, (read, word) =>
      sources.reduce((best, next) => (Number(order(read, next, best) < 0) === least(read, 0) ? next : best))(
        read,
        word,
      ),
    )
  }
}

export const extremeOf = (count: number): Definition =>
  extreme((statement) => Array.from({ length: count }, () => statement.value()))

export const extremeOfSum = extreme((statement) => {
  const [a, b] = [statement.addend(), statement.addend()]
  return [(read) => (a(read, 0) + b(read, 0)) >>> 0, statement.value()]
})
