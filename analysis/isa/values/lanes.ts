import { WARP_SIZE } from '../abi'
import type { Output } from '../action'
import { outputs, type Statement, understand } from './statement'
import { apply, LANE, number, ONE, reduction, select, shuffle, type Value, ZERO } from './value'
import { ballot, compared, comparedWords, isNonZero, joined, lowestLane, not, RELATIONS } from './words'

export type ShuffleMode = 'IDX' | 'UP' | 'DOWN' | 'BFLY'

/**
 * Gives the lane that a shuffle reads, or -1 if that is out of range. `limits` packs the clamp value, which is the last
 * lane in range, and the mask that splits the warp into segments.
 */
export function sourceLane(mode: ShuffleMode, pick: Value, limits: Value): Value {
  function compute(lane: number, given: number, bounds: number): number {
    const [step, segment] = [given & 31, (bounds >> 8) & 31]
    const edge = (lane & segment) | (bounds & 31 & ~segment)
    if (mode === 'UP') return lane - step >= edge ? lane - step : -1
    const from = mode === 'DOWN' ? lane + step : mode === 'BFLY' ? lane ^ step : (lane & segment) | (step & ~segment)
    return from <= edge ? from : -1
  }
  // A broadcast does not depend on the lane's own number. Leaving that input out shows that the result is warp-uniform.
  const isBroadcast = mode === 'IDX' && limits.kind === 'number' && limits.value === WARP_SIZE - 1
  return apply(compute, isBroadcast ? ZERO : LANE, pick, limits)
}

export function shuffleLanes(statement: Statement): Output[] {
  const mode = statement.oneOf('IDX', 'UP', 'DOWN', 'BFLY')
  understand(mode !== undefined)
  const [predicate, destination, value] = [statement.predicate(), statement.destination(), statement.value()]
  const from = sourceLane(mode, statement.value(), statement.value())
  const isInRange = compared(RELATIONS.GE, true, from, ZERO)
  return [
    ...outputs(predicate, isInRange),
    ...outputs(destination, select(isInRange, shuffle(value, from), value, true)),
  ]
}

export const inAnyLane = (predicate: Value): Value => reduction((a, b) => a | b, predicate)
export const inAllLanes = (predicate: Value): Value => reduction((a, b) => a & b, predicate)

export function vote(statement: Statement): Output[] {
  const mode = statement.oneOf('ANY', 'ALL', 'EQ')
  understand(mode !== undefined)
  const first = statement.optionalPredicate()
  const mask = first ? null : statement.destination()
  const [verdict, flag] = [first ?? statement.predicate(), statement.flag()]
  const [some, all] = [inAnyLane(flag), inAllLanes(flag)]
  return [
    ...outputs(mask, ballot(flag)),
    ...outputs(verdict, mode === 'ANY' ? some : mode === 'ALL' ? all : joined('OR', all, not(some))),
  ]
}

/** Gives the function that combines two words, for a reduction across lanes or for an atomic. */
export function joinerOf(
  name: 'ADD' | 'MIN' | 'MAX' | 'AND' | 'OR' | 'XOR',
  signed: boolean,
): (a: number, b: number) => number {
  const isLess = (a: number, b: number): boolean => (signed ? a < b : a >>> 0 < b >>> 0)
  return {
    ADD: (a: number, b: number) => (a + b) | 0,
    MIN: (a: number, b: number) => (isLess(a, b) ? a : b),
    MAX: (a: number, b: number) => (isLess(a, b) ? b : a),
    AND: (a: number, b: number) => a & b,
    OR: (a: number, b: number) => a | b,
    XOR: (a: number, b: number) => a ^ b,
  }[name]
}

export function reduce(statement: Statement): Output[] {
  const name = statement.has('SUM') ? 'ADD' : (statement.oneOf('MIN', 'MAX', 'OR', 'XOR') ?? 'AND')
  return outputs(statement.destination(), reduction(joinerOf(name, statement.has('S32')), statement.value()))
}

/** `ELECT` chooses the lowest of the lanes that execute it. */
export function elect(statement: Statement): Output[] {
  const [isChosen, chosen] = [statement.predicate(), statement.destination()]
  const leader = apply(lowestLane, ballot(statement.flag()))
  return [...outputs(isChosen, compared(RELATIONS.EQ, true, leader, LANE)), ...outputs(chosen, leader)]
}

/** Gives the value as it is in the lowest lane that executes the instruction. */
export const ofLeader = (value: Value): Value => shuffle(value, apply(lowestLane, ballot(ONE)))

/**
 * Moves a value to a uniform register. A predicate result, if there is one, tells each lane whether its own value
 * differs.
 */
export function moveToUniform(statement: Statement): Output[] {
  const differs = statement.optionalPredicate()
  const [destination, value] = [statement.destination(), statement.value()]
  return [...outputs(differs, compared(RELATIONS.NE, true, value, ofLeader(value))), ...outputs(destination, value)]
}

/** A bit for each lane that executes the instruction with the same value as this one. */
export function matchingLanes(words: readonly Value[]): Value {
  const executing = ballot(ONE)
  return Array.from({ length: WARP_SIZE }, (_, lane) => lane).reduce((mask, lane) => {
    const theirs = words.map((word) => shuffle(word, number(lane)))
    const isThere = isNonZero(apply((lanes) => (lanes >>> lane) & 1, executing))
    const isSame = joined('AND', isThere, comparedWords(RELATIONS.EQ, false, words, theirs))
    return apply((before, bit) => before | (bit << lane), mask, isSame)
  }, ZERO)
}

export function match(statement: Statement): Output[] {
  const mode = statement.oneOf('ANY', 'ALL')
  understand(mode !== undefined)
  const [predicate, destination] = [statement.optionalPredicate(), statement.destination()]
  const words = statement.words(statement.has('U64') ? 2 : 1)
  if (mode === 'ANY') return outputs(destination, matchingLanes(words))
  const isSame = inAllLanes(comparedWords(RELATIONS.EQ, false, words, words.map(ofLeader)))
  return [...outputs(predicate, isSame), ...outputs(destination, select(isSame, ballot(ONE), ZERO))]
}

/** Transposes an 8×8 matrix of 16-bit elements. Each row is spread over four lanes, with two elements in each lane. */
export function transposed(word: Value): Value {
  const from = (nth: number): Value =>
    shuffle(
      word,
      apply((lane) => 8 * (lane & 3) + 4 * nth + (lane >> 3), LANE),
    )
  const compute = (first: number, second: number, lane: number): number =>
    lane & 4 ? (first >>> 16) | (second & ~0xffff) : (first & 0xffff) | (second << 16)
  return apply(compute, from(0), from(1), LANE)
}

export function transposeMatrix(statement: Statement): Output[] {
  understand(statement.has('16') && statement.has('MT88'))
  return outputs(statement.destination(), transposed(statement.value()))
}
