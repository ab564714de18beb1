import type { PtxOperand } from '../../../parsers/ptx/model'
import type { Output } from '../../isa/action'
import { understand } from '../../isa/values/statement'
import { apply, UNKNOWN, type Value } from '../../isa/values/value'
import type { PtxStatement } from '../statement'
import { type PtxType, typeNamed } from '../types'
import { chosen } from './integers'

const partsOf = (operand: PtxOperand): PtxOperand[] => (operand.kind === 'vector' ? operand.items : [operand])

function partType({ bits }: PtxType, count: number): PtxType {
  const type = typeNamed(`b${bits / count}`)
  understand(type !== null)
  return type
}

/** Packs elements of fewer than 32 bits into words. Wider elements are returned as they are. */
export function packed(parts: readonly Value[], { bits }: PtxType): readonly Value[] {
  if (bits >= 32) return parts
  const inWord = 32 / bits
  const compute = (a: number, b: number, c: number, d: number): number => a | (b << bits) | (c << 16) | (d << 24)
  return Array.from({ length: Math.ceil(parts.length / inWord) }, (_, nth) =>
    apply(compute, ...parts.slice(nth * inWord, (nth + 1) * inWord)),
  )
}

/** Extracts the `nth` element from packed words. For a narrow element, the bits above it are not cleared. */
export function partAt(words: readonly Value[], { bits, words: length }: PtxType, nth: number): Value[] {
  const [first, shift] = [(nth * bits) >> 5, (nth * bits) & 31]
  return words.slice(first, first + length).map((word) => (shift ? apply((whole) => whole >> shift, word) : word))
}

/** Models `mov`. Either operand can be a vector, whose elements are packed or unpacked. */
export function move(statement: PtxStatement): Output[] {
  const [type, destinations, sources] = [statement.type(), partsOf(statement.operand()), partsOf(statement.operand())]
  const [to, from] = [destinations, sources].map(({ length }) => (length === 1 ? type : partType(type, length)))
  const parts = sources.flatMap((source) => statement.read(source, from!))
  const words = sources.length === 1 ? parts : packed(parts, from!)
  return destinations.flatMap((destination, nth) => statement.write(destination, to!, partAt(words, to!, nth)))
}

export function selectByPredicate(statement: PtxStatement): Output[] {
  const type = statement.type()
  return statement.assign(type, () => {
    const [a, b] = [statement.source(type), statement.source(type)]
    return chosen(statement.flag(), a, b)
  })
}

/** For an instruction whose result is opaque, such as a cache policy. */
export function opaque(statement: PtxStatement): Output[] {
  statement.ignore(/./)
  while (statement.operandsLeft > 0) statement.operand()
  return statement.mayWrite().map((register) => ({ register, value: UNKNOWN }))
}
