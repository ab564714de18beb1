import { understand } from '../../isa/values/statement'
import { floatUpdate, INTEGER_UPDATES, integerUpdate } from '../../isa/values/updates'
import { apply, atomic, constant, load, number, store, type Update, type Value } from '../../isa/values/value'
import { sum } from '../../isa/values/words'
import { USER_BANK } from '../launch-words'
import type { Meaning, PtxStatement } from '../statement'
import type { PtxType } from '../types'
import { accessTo, type Place, placeOf, type Space, spaceOf } from './addresses'
import { packed, partAt } from './moves'

/**
 * Consumes an access's memory-order and scope modifiers, and returns whether other threads are expected to write to the
 * location.
 */
export function takeOrdering(statement: PtxStatement): boolean {
  statement.ignore(/^(?:weak|cta|cluster|gpu|sys)$/)
  return statement.ignore(/^(?:volatile|relaxed|acquire|release|acq_rel|mmio)$/)
}

/** Consumes the cache modifiers and any cache-policy operand, none of which affects a value. */
export function takeCacheHints(statement: PtxStatement): void {
  const hasPolicy = statement.has('L2::cache_hint')
  if (hasPolicy && statement.operandsLeft > 0) statement.operand()
  statement.ignore(/^(?:L[12]::\w+|c[agsv]|lu|w[bt]|nc)$/)
}

export const vectorLengthOf = (statement: PtxStatement): number => Number(statement.oneOf('v2', 'v4', 'v8')?.[1] ?? 1)

/** Where each word of a vector's `nth` element lies, and how many bytes it has. */
function piecesOf({ bits, words }: PtxType, nth: number): [byte: number, size: number][] {
  return Array.from({ length: words }, (_, word) => [(nth * bits) / 8 + 4 * word, Math.min(bits / 8, 4)])
}

/** Loads from a constant bank. Banks are read in whole words, so a narrower value is shifted out of its word. */
function fromBank({ space, words: [start] }: Place, byte: number, size: number): Value {
  const [bank, offset] = [space === 'param' ? 0 : USER_BANK, sum(start!, number(byte))]
  if (size === 4) return constant(bank, offset)
  const word = constant(
    bank,
    apply((at) => at & ~3, offset),
  )
  return apply((whole, at) => (at % size ? NaN : whole >> (8 * (at & 3))), word, offset)
}

export const loading: Meaning = (statement) => {
  const [isVolatile, length, type] = [takeOrdering(statement), vectorLengthOf(statement), statement.type()]
  const [destinations, place] = [statement.items(), placeOf(statement, spaceOf(statement))]
  takeCacheHints(statement)
  understand(destinations.length === length && type.bits >= 8)
  const isInBank = place.space === 'param' || place.space === 'const'
  const access = isInBank ? null : { ...accessTo(place, 'read', (length * type.bits) / 8), isVolatile }
  const outputs = destinations.flatMap((destination, nth) => {
    const words = piecesOf(type, nth).map((piece) => (access ? load(access, ...piece) : fromBank(place, ...piece)))
    return statement.write(destination, type, words)
  })
  return { outputs, accesses: access ? [access] : [] }
}

export const storing: Meaning = (statement) => {
  const [isVolatile, length, type] = [takeOrdering(statement), vectorLengthOf(statement), statement.type()]
  const [place, sources] = [placeOf(statement, spaceOf(statement)), statement.items()]
  takeCacheHints(statement)
  understand(sources.length === length && type.bits >= 8)
  const access = { ...accessTo(place, 'write', (length * type.bits) / 8), isVolatile }
  const effects = sources.flatMap((source, nth) => {
    if (source.kind === 'name' && source.name === '_') return []
    const words = statement.read(source, type)
    return piecesOf(type, nth).map(([byte, size], word) => store(access, byte, words[word]!, size))
  })
  return { effects, accesses: [access] }
}

/**
 * Gives the operation of an atomic. An `f32` add flushes subnormals to zero in global memory, but not in shared memory.
 */
export function updateOf(statement: PtxStatement, type: PtxType, space: Space): Update {
  const name = statement.modifier((each) => INTEGER_UPDATES.some((known) => known === each.toUpperCase()))
  const operation = name?.toUpperCase() as (typeof INTEGER_UPDATES)[number] | undefined
  understand(operation !== undefined)
  if (!type.isFloat) return integerUpdate(operation, type.signed)
  const element = (['F16', 'BF16', 'F32', 'F64'] as const).find((each) => each === type.element.toUpperCase())
  understand(element !== undefined && (operation === 'ADD' || operation === 'MIN' || operation === 'MAX'))
  return floatUpdate(operation, element, !statement.has('noftz') && element === 'F32' && space !== 'shared')
}

/** `atom` and `red`. */
export const updating: Meaning = (statement) => {
  takeOrdering(statement)
  const [length, type] = [vectorLengthOf(statement), statement.type()]
  const destinations = statement.name === 'atom' ? statement.items() : []
  const place = placeOf(statement, spaceOf(statement))
  const given = (): readonly Value[] =>
    packed(
      statement.items().flatMap((item) => statement.read(item, type)),
      type,
    )
  const operands = /\.cas\b/.test(statement.instruction.opcode) ? [...given(), ...given()] : given()
  const access = { ...accessTo(place, 'atomic', (length * type.bits) / 8), isVolatile: true }
  const old = atomic(access, updateOf(statement, type, place.space), operands)
  takeCacheHints(statement)
  const outputs = destinations.flatMap((destination, nth) => statement.write(destination, type, partAt(old, type, nth)))
  return { effects: old, outputs, accesses: [access] }
}
