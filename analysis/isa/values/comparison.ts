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
export const RELATIONS = {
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

/** Two predicates, for a relation and for its opposite, each joined with a third. `takeSources` gives the relation. */
export function comparison(statement: Statement, takeSources: () => Value): Output[] {
  const join = statement.oneOf('AND', 'OR', 'XOR')
  understand(join !== undefined)
  const destinations = [statement.predicate(), statement.predicate()]
  const holds = takeSources()
  const other = statement.flag()
  return destinations.flatMap((destination, flip) =>
    outputs(
      destination,
      1,
      joined(join, other, (read) => holds(read, 0) ^ flip),
    ),
  )
}

export function compare(statement: Statement): Output[] {
  const relation = statement.oneOf('LT', 'LE', 'GT', 'GE', 'EQ', 'NE')
  understand(relation !== undefined)
  const { order } = integerType(statement)
  const found = comparison(statement, () => {
    const [a, b] = [statement.value(), statement.value()]
    return (read) => {
      // Looked at even where it does not count, so that both words of a value are seen to go into a test.
      if (lower) read.isSurely(lower, 0)
      const difference = order(read, a, b)
      return lower && difference === 0 ? lower(read, 0) : Number(RELATIONS[relation](difference))
    }
  })
  // `.EX` compares upper words, and leaves a tie to the result for the lower ones.
  const lower: Value | null = statement.has('EX') ? statement.flag() : null
  return found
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
