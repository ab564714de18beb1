import type { RegisterOperand } from '../../../parsers/sass/model'
import type { Output } from '../action'
import { type Addend, addendOf, type Definition, outputs, type Statement, understand } from './statement'
import { apply, type Value, ZERO } from './value'
import { carryOf, extended, multiplyAdd, multiplyAddUpper, shiftedLeft, signOf, sum } from './words'

const carriesIn = (statement: Statement, count: number): Value[] =>
  statement.has('X') ? Array.from({ length: count }, () => statement.flag()) : []

/** Adds multi-word values. Gives the words of the sum, and the carry out of the top word, which can be more than 1. */
function sumOf(addends: readonly Addend[], carries: readonly Value[]): { words: Value[]; carry: Value } {
  const words: Value[] = []
  let carry = sum(...addends.map(({ extra }) => extra), ...carries)
  for (const nth of addends[0]!.words.keys()) {
    const terms = [...addends.map((addend) => addend.words[nth]!), carry]
    words.push(sum(...terms))
    carry = carryOf(...terms)
  }
  return { words, carry }
}

/** Three addends can carry twice. The first predicate is set for at least one carry, and the second for two. */
function carriesOut(predicates: (RegisterOperand | null)[], carry: Value): Output[] {
  return predicates.flatMap((predicate, nth) =>
    outputs(
      predicate,
      apply((count) => (count > nth ? 1 : 0), carry),
    ),
  )
}

/** Makes a packed operation, which applies `compute` to the low 16 bits of its operands and again to the high 16. */
export function halfwise(signed: boolean, compute: (a: number, b: number, c: number, d: number) => number) {
  const half = (word: number, shift: number): number => extended(word >> shift, 16, signed)
  return (a: number, b: number, c: number, d: number): number =>
    (compute(half(a, 0), half(b, 0), half(c, 0), d) & 0xffff) |
    (compute(half(a, 16), half(b, 16), half(c, 16), d) << 16)
}

/** Makes a packed operation, which applies `compute` to each of the four unsigned bytes of its operands. */
export function bytewise(compute: (a: number, b: number, c: number, d: number) => number) {
  const at = (shift: number, a: number, b: number, c: number, d: number): number =>
    (compute((a >> shift) & 0xff, (b >> shift) & 0xff, (c >> shift) & 0xff, d) & 0xff) << shift
  return (a: number, b: number, c: number, d: number): number =>
    at(0, a, b, c, d) | at(8, a, b, c, d) | at(16, a, b, c, d) | at(24, a, b, c, d)
}

export const saturatedWord = (value: number): number => Math.min(Math.max(value, -(2 ** 31)), 2 ** 31 - 1)

/** A packed or saturating add, which carries nothing between the parts of a word and has no carry out. */
function addParts(statement: Statement, form: '16x2' | 'U8x4' | 'ISAT'): Output[] {
  understand(form !== 'ISAT' || statement.has('S32'))
  const destination = statement.destination()
  const [a, b] = [statement.signedWords(1), statement.signedWords(1)]
  understand(!a.inverted && !b.inverted)
  const exact = (x: number, y: number): number => (a.negated ? -x : x) + (b.negated ? -y : y)
  const compute = {
    '16x2': halfwise(true, exact),
    U8x4: bytewise(exact),
    ISAT: (x: number, y: number) => saturatedWord(exact(x, y)),
  }[form]
  return outputs(destination, apply(compute, a.words[0]!, b.words[0]!))
}

export function add(sources: number): Definition {
  return (statement) => {
    const form = sources === 2 && statement.oneOf('16x2', 'U8x4', 'ISAT')
    if (form) return addParts(statement, form)
    const width = statement.has('64') ? 2 : 1
    const destination = statement.destination()
    const predicates = Array.from({ length: sources - 1 }, () => statement.optionalPredicate())
    const addends = Array.from({ length: sources }, () => statement.addend(width))
    const { words, carry } = sumOf(addends, carriesIn(statement, sources - 1))
    return [...outputs(destination, ...words), ...carriesOut(predicates, carry)]
  }
}

export function multiply(statement: Statement): Output[] {
  // These three modifiers do not change the result. They only show someone reading the SASS which operands are trivial.
  statement.oneOf('MOV', 'SHL', 'IADD')
  const signed = !statement.has('U32')
  const form = statement.oneOf('WIDE', 'HI')
  const destination = statement.destination()
  const predicate = statement.optionalPredicate()
  const [a, b, addend] = [statement.value(), statement.value(), statement.addend(form ? 2 : 1)]
  const carries = carriesIn(statement, 1)
  const [low, high] = addend.words as [Value, Value]
  understand(form !== undefined || predicate === null)
  if (!form) return outputs(destination, multiplyAdd(a, b, sum(low, addend.extra, ...carries)))
  const { words, carry } =
    predicate || carries.length > 0 || addend.extra !== ZERO
      ? sumOf([{ words: [multiplyAdd(a, b, ZERO), multiplyAddUpper(signed, a, b)], extra: ZERO }, addend], carries)
      : { words: [multiplyAdd(a, b, low), multiplyAddUpper(signed, a, b, low, high)], carry: ZERO }
  return [...outputs(destination, ...words.slice(form === 'HI' ? 1 : 0)), ...carriesOut([predicate], carry)]
}

const partOf = (word: number, nth: number, type: string): number =>
  extended(word >> (Number(type.slice(1)) * nth), Number(type.slice(1)), type.startsWith('S'))

/**
 * `4A` multiplies four pairs of bytes. `2A` multiplies the halves of `a` by the lower or the upper two bytes of `b`.
 */
export function dotProduct(statement: Statement): Output[] {
  const form = statement.oneOf('4A', '2A')
  const firstByte = form === '2A' && statement.oneOf('LO', 'HI') === 'HI' ? 2 : 0
  const [typeOfA, typeOfB = typeOfA] = statement.types('U8', 'S8', 'U16', 'S16')
  understand(form !== undefined && typeOfA !== undefined && typeOfB !== undefined)
  function compute(a: number, b: number, addend: number): number {
    let total = addend
    for (let nth = 0; nth < (form === '4A' ? 4 : 2); nth++)
      total += partOf(a, nth, typeOfA!) * partOf(b, firstByte + nth, typeOfB!)
    return total | 0
  }
  return outputs(statement.destination(), apply(compute, statement.value(), statement.value(), statement.value()))
}

/** `|a - b| + c`. */
export function distance(statement: Statement): Output[] {
  const signed = !statement.has('U32')
  const compute = (a: number, b: number, c: number): number =>
    (Math.abs(signed ? a - b : (a >>> 0) - (b >>> 0)) + c) | 0
  return outputs(statement.destination(), apply(compute, statement.value(), statement.value(), statement.value()))
}

/**
 * Takes the absolute difference of each pair of bytes. The four results are packed into a word or, with `.ACC`, added
 * to `c`.
 */
export function byteDistances(statement: Statement): Output[] {
  understand(statement.has('U8'))
  const accumulates = statement.has('ACC')
  function compute(a: number, b: number, c: number): number {
    let total = accumulates ? c : 0
    for (let nth = 0; nth < 4; nth++)
      total += Math.abs(partOf(a, nth, 'U8') - partOf(b, nth, 'U8')) << (accumulates ? 0 : 8 * nth)
    return total | 0
  }
  return outputs(statement.destination(), apply(compute, statement.value(), statement.value(), statement.value()))
}

/** `LEA d, a, b, shift` is `(a << shift) + b`. With `.HI`, the shifted value is 64 bits and its upper word is used. */
export function shiftAdd(statement: Statement): Output[] {
  const high = statement.has('HI')
  const destination = statement.destination()
  const predicate = statement.optionalPredicate()
  const [a, b] = [statement.signedWords(1), statement.addend()]
  const lower = a.words[0]!
  const upper = !high ? null : statement.has('SX32') ? signOf(lower) : statement.value()
  const shift = statement.immediate()
  understand(shift >= 0 && shift < 32)
  const shifted = !upper
    ? shiftedLeft(lower, shift)
    : shift === 0
      ? upper
      : apply((x, y) => (y << shift) | (x >>> (32 - shift)), lower, upper)
  const { words, carry } = sumOf([addendOf([shifted], a), b], carriesIn(statement, 1))
  return [...outputs(destination, ...words), ...carriesOut([predicate], carry)]
}
