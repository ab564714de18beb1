import { bytesArrived, phaseIsOver } from '../../isa/behaviours/asynchronous'
import { wordOfMbarrier } from '../../isa/mbarrier'
import { understand } from '../../isa/values/statement'
import { bulkCopied, copiedWords, storedWords } from '../../isa/values/transfers'
import { MBARRIER_UPDATE } from '../../isa/values/updates'
import { type Access, apply, atomic, number, numberIn, ONE, type Value, ZERO } from '../../isa/values/value'
import { isNonZero, not, shiftedLeft } from '../../isa/values/words'
import type { Meaning, PtxStatement } from '../statement'
import { PREDICATE, U32, U64 } from '../types'
import { negated } from '../wide'
import { accessTo, placeOf, sharedPlace, spaceOf } from './addresses'
import { takeCacheHints, takeOrdering, updateOf, vectorLengthOf } from './memory'

// An asynchronous copy is modelled as finishing as soon as it starts, since the code that reads its data waits for it.

const MBARRIER_SIZE = 8
export const COMPLETES_BYTES = 'mbarrier::complete_tx::bytes'

export const mbarrierOf = (statement: PtxStatement, space = spaceOf(statement)): Access => ({
  ...accessTo(sharedPlace(placeOf(statement, space)), 'atomic', MBARRIER_SIZE),
  isVolatile: true,
})

/**
 * Models `cp.async`. The copy size may be followed by the number of bytes to read, or by a predicate that says to read
 * none.
 */
export const copying: Meaning = (statement) => {
  const [to, from] = [placeOf(statement, spaceOf(statement)), placeOf(statement, spaceOf(statement))]
  const size = numberIn(statement.word())
  understand(size === 4 || size === 8 || size === 16)
  const hasPolicy = statement.instruction.opcode.includes('cache_hint')
  const limit = statement.operandsLeft > Number(hasPolicy) ? statement.operand() : null
  const isSwitch = limit?.kind === 'name' && statement.variable(limit.name)?.type === 'pred'
  const [given] = limit ? statement.read(limit, isSwitch ? PREDICATE : U32) : []
  // A count above the size is undefined.
  const kept = given && !isSwitch ? apply((count) => (count >>> 0 > size ? NaN : count), given) : undefined
  takeCacheHints(statement)
  const target = accessTo(to, 'write', size)
  const source = { ...accessTo(from, 'read', size), enabled: kept ? isNonZero(kept) : given ? not(given) : ONE }
  return { accesses: [target, source], effects: copiedWords(target, source, kept) }
}

export const copyingBulk: Meaning = (statement) => {
  const [to, from] = [spaceOf(statement), spaceOf(statement)].map((space) =>
    accessTo(placeOf(statement, space), 'write', 1),
  ) as [Access, Access]
  const bytes = apply((count) => (count & 15 ? NaN : count), statement.word())
  const mbarrier = statement.has(COMPLETES_BYTES) ? mbarrierOf(statement, 'shared') : null
  statement.has('bulk_group')
  takeCacheHints(statement)
  return { effects: [bulkCopied(to, from, bytes, ONE), ...(mbarrier ? bytesArrived(mbarrier.low, bytes, ONE) : [])] }
}

/** `st.async` and `red.async`. */
export const storingToPeer: Meaning = (statement) => {
  takeOrdering(statement)
  const [length, type, space] = [vectorLengthOf(statement), statement.type(), spaceOf(statement)]
  understand(statement.has(COMPLETES_BYTES) && space === 'shared' && type.bits >= 32)
  const [place, isStore] = [placeOf(statement, space), statement.name === 'st']
  const words = statement.items().flatMap((item) => statement.read(item, type))
  understand(words.length === length * type.words)
  const access = accessTo(place, isStore ? 'write' : 'atomic', 4 * words.length)
  const stores = isStore ? storedWords(access, words) : atomic(access, updateOf(statement, type, space), words)
  return { effects: [...stores, ...bytesArrived(mbarrierOf(statement, space).low, number(access.size), ONE)] }
}

/**
 * Models `cp.async.mbarrier.arrive`. Without `.noinc`, it raises the pending count before it arrives, so the net effect
 * is nothing.
 */
export const arrivingAfterCopies: Meaning = (statement) => {
  statement.type()
  const mbarrier = mbarrierOf(statement)
  return { effects: statement.has('noinc') ? atomic(mbarrier, MBARRIER_UPDATE, [ONE]) : [] }
}

function startingMbarrier(statement: PtxStatement): ReturnType<Meaning> {
  const access: Access = { ...mbarrierOf(statement), direction: 'write' }
  const wordAt = (nth: number, arrivals: number): number =>
    arrivals > 0 && arrivals < 2 ** 20
      ? wordOfMbarrier({ phase: 0, expectedArrivals: arrivals, pendingArrivals: arrivals, pendingBytes: 0 }, nth)
      : NaN
  const count = statement.word()
  const words = [0, 1].map((nth) => apply((arrivals) => wordAt(nth, arrivals), count))
  return { accesses: [access], effects: storedWords(access, words) }
}

function arriving(statement: PtxStatement, drops: boolean): ReturnType<Meaning> {
  statement.has('noComplete')
  const [destination, access, expects] = [statement.operand(), mbarrierOf(statement), statement.has('expect_tx')]
  const given = statement.operandsLeft > 0 ? statement.word() : ONE
  const [arrivals, bytes] = expects ? [ONE, given] : [given, ZERO]
  const old = atomic(access, MBARRIER_UPDATE, [arrivals, bytes, drops ? arrivals : ZERO])
  return { accesses: [access], effects: old, outputs: statement.write(destination, U64, old) }
}

/**
 * Models `mbarrier.test_wait` and `try_wait`. The phase is given as a parity, or as the state that an arrival returned.
 * An optional last operand is only a time limit, and is ignored.
 */
function testingPhase(statement: PtxStatement): ReturnType<Meaning> {
  const [destination, access] = [statement.operand(), mbarrierOf(statement)]
  const parity: Value = statement.has('parity') ? shiftedLeft(statement.word(), 31) : statement.source(U64)[1]!
  if (statement.operandsLeft > 0) statement.operand()
  return { accesses: [access], outputs: statement.write(destination, PREDICATE, [phaseIsOver(access, parity)]) }
}

export const onMbarrier: Meaning = (statement) => {
  takeOrdering(statement)
  statement.type()
  const arrival = statement.oneOf('arrive', 'arrive_drop')
  if (arrival) return arriving(statement, arrival === 'arrive_drop')
  if (statement.has('init')) return startingMbarrier(statement)
  if (statement.oneOf('test_wait', 'try_wait')) return testingPhase(statement)
  const [change, access] = [statement.oneOf('inval', 'expect_tx', 'complete_tx'), mbarrierOf(statement)]
  understand(change !== undefined)
  if (change === 'inval') return {}
  const bytes = change === 'expect_tx' ? statement.word() : negated([statement.word()])[0]!
  return { accesses: [access], effects: atomic(access, MBARRIER_UPDATE, [ZERO, bytes]) }
}
