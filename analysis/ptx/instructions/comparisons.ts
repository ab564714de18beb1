import type { Output } from '../../isa/action'
import { floatsRelate } from '../../isa/values/float-formats'
import { FLOAT_RELATIONS, onFloats, readerOf } from '../../isa/values/float-operands'
import { understand } from '../../isa/values/statement'
import { apply, type Value, ZERO } from '../../isa/values/value'
import { compared, comparedWords, type Join, joined, not, RELATIONS, UNORDERED } from '../../isa/values/words'
import type { PtxStatement } from '../statement'
import { PREDICATE, type PtxType } from '../types'
import { formatOf } from './floats'
import { chosen } from './integers'

const UNSIGNED_RELATIONS = { lo: RELATIONS.LT, ls: RELATIONS.LE, hi: RELATIONS.GT, hs: RELATIONS.GE }

/** Consumes a comparison modifier and two operands, and gives the comparison's result for each packed element. */
function related(statement: PtxStatement, type: PtxType): Value[] {
  const unsigned = statement.oneOf('lo', 'ls', 'hi', 'hs')
  const name = unsigned ?? statement.modifier((each) => FLOAT_RELATIONS.has(each.toUpperCase()))
  understand(name !== undefined)
  const relation = unsigned ? UNSIGNED_RELATIONS[unsigned] : FLOAT_RELATIONS.get(name.toUpperCase())!
  const [a, b] = [statement.source(type), statement.source(type)]
  if (!type.isFloat) {
    understand(relation < UNORDERED && type.count === 1 && type.words <= 2)
    return [comparedWords(relation, type.signed && !unsigned, a, b)]
  }
  const read = readerOf(formatOf(type), statement.has('ftz'))
  if (type.name === 'f64')
    return [onFloats((a0, a1, b0, b1) => floatsRelate(relation, read(a0, a1), read(b0, b1)), ...a, ...b)]
  understand(type.words === 1)
  return [0, 16]
    .slice(0, type.count)
    .map((shift) => onFloats((x, y) => floatsRelate(relation, read(x >> shift, 0), read(y >> shift, 0)), ...a, ...b))
}

/** If the instruction has `.and`, `.or` or `.xor`, combines each result with its last operand, which is a predicate. */
function joinedWithLast(statement: PtxStatement, truths: Value[]): Value[] {
  const join = statement.oneOf('and', 'or', 'xor')?.toUpperCase() as Join | undefined
  const other = join && statement.flag()
  return join ? truths.map((truth) => joined(join, truth, other!)) : truths
}

/**
 * Models `setp`. A second destination gets the negated comparison or, for a packed type, the comparison of the upper
 * halves.
 */
export function setPredicate(statement: PtxStatement): Output[] {
  const destinations = statement.items()
  const [first, second = not(first!)] = related(statement, statement.type())
  return joinedWithLast(statement, [first!, second]).flatMap((truth, nth) =>
    statement.write(destinations[nth], PREDICATE, [truth]),
  )
}

/** Models `set`, which writes 1.0 for true in a float type, and all ones in an integer type. */
export function setRegister(statement: PtxStatement): Output[] {
  const [result, type] = [statement.type(), statement.type()]
  understand(result.words === 1)
  return statement.assign(result, () => {
    const truths = joinedWithLast(statement, related(statement, type))
    const one = result.isFloat ? formatOf(result)!.write(1) : truths.length === 2 ? 0xffff : -1
    return [apply((lower, upper) => (-lower & one) | ((-upper & one) << 16), ...truths)]
  })
}

export function selectBySign(statement: PtxStatement): Output[] {
  const [result, type] = [statement.type(), statement.type()]
  const read = type.isFloat && readerOf(formatOf(type), statement.has('ftz'))
  return statement.assign(result, () => {
    const [a, b, c] = [statement.source(result), statement.source(result), statement.word(type)]
    return chosen(
      read ? onFloats((word) => Number(read(word, 0) >= 0), c) : compared(RELATIONS.GE, true, c, ZERO),
      a,
      b,
    )
  })
}
