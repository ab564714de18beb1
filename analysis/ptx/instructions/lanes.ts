import type { Output } from '../../isa/action'
import {
  inAllLanes,
  inAnyLane,
  joinerOf,
  matchingLanes,
  ofLeader,
  type ShuffleMode,
  sourceLane,
} from '../../isa/values/lanes'
import { understand } from '../../isa/values/statement'
import {
  apply,
  LANE,
  loosely,
  number,
  numberIn,
  ONE,
  reduction,
  select,
  shuffle,
  UNKNOWN,
  type Value,
  ZERO,
} from '../../isa/values/value'
import { ballot, compared, comparedWords, joined, lowestLane, not, RELATIONS } from '../../isa/values/words'
import { ACTIVE_LANES, LIVE_LANES } from '../launch-words'
import type { Meaning, PtxStatement } from '../statement'
import { PREDICATE, U32 } from '../types'

const gathering = (mask: Value): ReturnType<Meaning> => ({ control: { kind: 'rejoin', mask, isMutual: false } })

/**
 * The first action of an instruction whose last operand is a `membermask`. It waits for the lanes in that mask to
 * converge.
 */
export const gatheringMembers: Meaning = (statement) => {
  const mask = statement.instruction.operands.at(-1)
  understand(mask !== undefined)
  return gathering(statement.read(mask, U32)[0]!)
}

/** The first action of an instruction that the whole warp must execute. It waits for all lanes to converge. */
export const gatheringWarp: Meaning = () => gathering(number(-1))

/**
 * Consumes the `membermask`. The results are undefined unless the executing lanes are exactly the lanes of that mask
 * that have not exited.
 */
export const amongMembers =
  (outputsOf: (statement: PtxStatement) => Output[]): Meaning =>
  (statement) => {
    understand(statement.has('sync'))
    const [outputs, mask] = [outputsOf(statement), statement.word()]
    if (numberIn(mask) === -1 && !statement.instruction.guard) return { outputs }
    const agrees = (members: number, live: number, executing: number): number => Number((members & live) === executing)
    const isDefined = inAllLanes(apply(agrees, mask, LIVE_LANES, ballot(ONE)))
    return {
      outputs: outputs.map(({ register, value }) => ({ register, value: select(isDefined, value, UNKNOWN, true) })),
    }
  }

export function shuffleLanes(statement: PtxStatement): Output[] {
  const [mode, type] = [statement.oneOf('idx', 'up', 'down', 'bfly'), statement.type()]
  understand(mode !== undefined)
  const [[destination, predicate], value] = [statement.items(), statement.word()]
  const from = sourceLane(mode.toUpperCase() as ShuffleMode, statement.word(), statement.word())
  const isInRange = compared(RELATIONS.GE, true, from, ZERO)
  return [
    ...statement.write(destination, type, [select(isInRange, shuffle(value, from), value, true)]),
    ...statement.write(predicate, PREDICATE, [isInRange]),
  ]
}

export function vote(statement: PtxStatement): Output[] {
  const mode = statement.oneOf('all', 'any', 'uni', 'ballot')
  understand(mode !== undefined)
  return statement.assign(statement.type(), () => {
    const flag = statement.flag()
    const [all, any] = [inAllLanes(flag), inAnyLane(flag)]
    return [{ all, any, uni: joined('OR', all, not(any)), ballot: ballot(flag) }[mode]]
  })
}

export function match(statement: PtxStatement): Output[] {
  const [mode, [destination, predicate]] = [statement.oneOf('any', 'all'), statement.items()]
  const words = statement.source(statement.type())
  if (mode === 'any') return statement.write(destination, U32, [matchingLanes(words)])
  const isSame = inAllLanes(comparedWords(RELATIONS.EQ, false, words, words.map(ofLeader)))
  return [
    ...statement.write(destination, U32, [select(isSame, ballot(ONE), ZERO)]),
    ...statement.write(predicate, PREDICATE, [isSame]),
  ]
}

export function reduce(statement: PtxStatement): Output[] {
  const [name, type] = [statement.oneOf('add', 'min', 'max', 'and', 'or', 'xor'), statement.type()]
  understand(name !== undefined && !type.isFloat)
  const join = joinerOf(name.toUpperCase() as Uppercase<typeof name>, type.signed)
  return statement.assign(type, () => [reduction(join, statement.word())])
}

/** Models `elect`. PTX only says that the choice of lane is deterministic. Every GPU elects the lowest. */
export function elect(statement: PtxStatement): Output[] {
  const [[destination, predicate], leader] = [statement.items(), apply(lowestLane, ballot(ONE))]
  return [
    ...statement.write(destination, U32, [leader]),
    ...statement.write(predicate, PREDICATE, [compared(RELATIONS.EQ, true, leader, LANE)]),
  ]
}

/** The result is marked as unsure, because ptxas and the hardware choose which lanes run together. */
export const activeMask = (statement: PtxStatement): Output[] =>
  statement.assign(statement.type(), () => [loosely(ACTIVE_LANES)])
