import { CONSTANT_REGISTER, type Instruction, type Operand } from '../../../parsers/sass/model'
import { dependsOnOtherLanes } from '../../isa/control'
import { isPredicateOperand, type RegisterId, registerId } from '../../isa/registers'
import { type Confidence, weakest } from '../../model/claims'

/** A 32-bit value, or a predicate as 0 or 1, and how far it can be trusted. */
export interface Known {
  value: number
  confidence: Confidence
}

/** Gives the values that one lane can read at one moment, or null for those that are unknown. */
export interface LaneValues {
  register(id: RegisterId): Known | null
  constant(bank: number, byteOffset: number): Known | null
}

export const TRUE: Known = { value: 1, confidence: 'recorded' }

/**
 * Says whether several conditions all hold. One that surely fails settles the answer, which is otherwise as sure as the
 * least sure of them.
 */
export function allOf(conditions: readonly (Known | null)[]): Known | null {
  const failing = conditions.filter((condition) => condition?.value === 0)
  if (failing.length > 0) return failing.find((condition) => condition!.confidence !== 'suspected') ?? failing[0]!
  return conditions.reduce((all, condition) => all && atMost(all.confidence, condition), TRUE)
}

function atMost(confidence: Confidence, known: Known | null): Known | null {
  return known && { value: known.value, confidence: weakest(confidence, known.confidence) }
}

/** Joins words into one number, the lowest first. Null if any is unknown. */
export function joinWords(words: readonly (Known | null)[]): { value: bigint; confidence: Confidence } | null {
  let value = 0n
  let confidence: Confidence = 'recorded'
  for (const [position, word] of words.entries()) {
    if (!word) return null
    value |= BigInt(word.value) << BigInt(32 * position)
    confidence = weakest(confidence, word.confidence)
  }
  return { value, confidence }
}

export function isSurely(known: Known | null | undefined, value: number): boolean {
  return known?.value === value && known.confidence !== 'suspected'
}

/** The value of a predicate operand, with its `!` applied. No operand counts as true. */
export function truthOf(operand: Operand | null | undefined, values: Pick<LaneValues, 'register'>): Known | null {
  if (!isPredicateOperand(operand)) return TRUE
  const known = operand.index === CONSTANT_REGISTER ? TRUE : values.register(registerId(operand.file, operand.index))
  return known && { ...known, value: known.value ^ Number(operand.inverted) }
}

/** Says whether a lane takes a branch or an exit. Null if that is unknown, or depends on the other lanes. */
export function isTaken(branch: Instruction, values: LaneValues): Known | null {
  return dependsOnOtherLanes(branch)
    ? null
    : allOf([truthOf(branch.guard, values), truthOf(branch.operands[0], values)])
}
