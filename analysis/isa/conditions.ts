import { CONSTANT_REGISTER, type Instruction, type Operand } from '../../parsers/sass/model'
import { FIRST_PREDICATE, isPredicateOperand, type RegisterId, registerId } from './registers'

/**
 * What is known about the predicate registers, as a bit mask. Each has one bit for "known true" and one for "known
 * false".
 */
export type Conditions = number

export const ALWAYS: Conditions = 0

const TRUE_BITS = 0x5555555

/**
 * Converts a predicate operand such as `!P0` to the condition under which it is true. Any other operand gives `ALWAYS`.
 * If the operand comes from a `Pattern`, which omits register numbers, pass the predicate's number as `index`.
 */
export function conditionOf(operand: Operand | null | undefined, index?: number): Conditions {
  if (!isPredicateOperand(operand)) return ALWAYS
  const own = index ?? operand.index
  if (own === CONSTANT_REGISTER) return ALWAYS
  return 1 << ((registerId(operand.file, own) - FIRST_PREDICATE) * 2 + (operand.inverted ? 1 : 0))
}

export function guardOf({ guard }: Instruction): Conditions {
  return guard === null ? ALWAYS : conditionOf(guard)
}

/** Whether an instruction's guard is `@!PT`, which is always false. ptxas uses such instructions as padding. */
export function neverExecutes({ guard }: Instruction): boolean {
  return guard !== null && guard.index === CONSTANT_REGISTER && guard.inverted
}

/** Negates each condition in the mask. */
export function opposite(conditions: Conditions): Conditions {
  return ((conditions & TRUE_BITS) << 1) | ((conditions >> 1) & TRUE_BITS)
}

export function contradicts(first: Conditions, second: Conditions): boolean {
  return (first & opposite(second)) !== 0
}

export function implies(known: Conditions, wanted: Conditions): boolean {
  return (wanted & ~known) === 0
}

/** Gives the mask of both of a predicate's bits, "known true" and "known false". */
export function conditionsOn(predicate: RegisterId): Conditions {
  return 3 << ((predicate - FIRST_PREDICATE) * 2)
}

export function predicatesIn(conditions: Conditions): RegisterId[] {
  const predicates: RegisterId[] = []
  for (let rest = conditions, id = FIRST_PREDICATE; rest !== 0; rest >>= 2, id++) if (rest & 3) predicates.push(id)
  return predicates
}

/** Gives the predicate that a guard tests. For a mask of several conditions, gives the highest-numbered predicate. */
export function predicateOf(guard: Conditions): RegisterId {
  return FIRST_PREDICATE + ((31 - Math.clz32(guard)) >> 1)
}
