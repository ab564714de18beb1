import { CONSTANT_REGISTER, type Instruction, type Operand } from '../../parsers/sass/model'
import { dependsOnOtherLanes } from '../isa/control'
import type { AddressSpace } from '../isa/opcode'
import { isPredicateOperand, type RegisterId, registerId } from '../isa/registers'
import { evaluate } from '../isa/values/evaluate'
import type { Output } from '../isa/values/statement'
import { type Confidence, weakest } from '../model/claims'

/** A 32-bit value, or a predicate as 0 or 1, and how far it can be trusted. */
export interface Known {
  value: number
  confidence: Confidence
}

/** What one lane can read at one moment. Null is unknown. */
export interface LaneValues {
  register(id: RegisterId): Known | null
  constant(bank: number, byteOffset: number): Known | null
  special(name: string): Known | null
}

/** A lane as the dump holds it: its registers where it stopped, and its view of memory. */
export interface LaneSnapshot extends LaneValues {
  /** Null unless all the bytes were captured. */
  memory: (space: AddressSpace, address: bigint, length: number) => Uint8Array | null
}

export const TRUE: Known = { value: 1, confidence: 'recorded' }

/** Computes a result from a lane's values. It is derived, and no better than the weakest value that it read. */
export function derive(output: Output, values: LaneValues): Known | null {
  let confidence: Confidence = output.isApproximate ? 'suspected' : 'derived'
  const track = (known: Known | null): number | null => {
    if (known) confidence = weakest(confidence, known.confidence)
    return known?.value ?? null
  }
  const value = evaluate(output, {
    register: (id) => track(values.register(id)),
    constant: (bank, byteOffset) => track(values.constant(bank, byteOffset)),
    special: (name) => track(values.special(name)),
  })
  return value === null ? null : { value, confidence }
}

/** Whether several conditions all hold. One that surely fails settles it; otherwise it is as sure as the least sure. */
export function allOf(conditions: readonly (Known | null)[]): Known | null {
  const failing = conditions.filter((condition) => condition?.value === 0)
  if (failing.length > 0) return failing.find((condition) => condition!.confidence !== 'suspected') ?? failing[0]!
  return conditions.reduce((all, condition) => all && atMost(all.confidence, condition), TRUE)
}

export function atMost(confidence: Confidence, known: Known | null): Known | null {
  return known && { value: known.value, confidence: weakest(confidence, known.confidence) }
}

/** Low word first. */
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
export function truthOf(operand: Operand | null | undefined, values: LaneValues): Known | null {
  if (!isPredicateOperand(operand)) return TRUE
  const known = operand.index === CONSTANT_REGISTER ? TRUE : values.register(registerId(operand.file, operand.index))
  return known && { ...known, value: known.value ^ Number(operand.inverted) }
}

/** Whether a lane takes a branch or an exit. Null also where that depends on the other lanes. */
export function isTaken(branch: Instruction, values: LaneValues): Known | null {
  return dependsOnOtherLanes(branch)
    ? null
    : allOf([truthOf(branch.guard, values), truthOf(branch.operands[0], values)])
}
