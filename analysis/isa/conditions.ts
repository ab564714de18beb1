import { CONSTANT_REGISTER, type Instruction, type Operand } from '../../parsers/sass/model'
import { FIRST_PREDICATE, isPredicateOperand, type RegisterId, registerId } from './registers'

/** What is known of the predicates: for each, a bit that says it is true and a bit that says it is false. */
export type Conditions = number

export const ALWAYS: Conditions = 0

const TRUE_BITS = 0x5555555

/**
 * The condition that a predicate operand, with its `!`, is true; `ALWAYS` for other operands. A pattern's operand
 * needs an `index`.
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

/** `@!PT`, which ptxas uses for padding. */
export function neverExecutes({ guard }: Instruction): boolean {
  return guard !== null && guard.index === CONSTANT_REGISTER && guard.inverted
}

/** Each condition turned into its opposite. */
export function opposite(conditions: Conditions): Conditions {
  return ((conditions & TRUE_BITS) << 1) | ((conditions >> 1) & TRUE_BITS)
}

export function contradicts(first: Conditions, second: Conditions): boolean {
  return (first & opposite(second)) !== 0
}

export function implies(known: Conditions, wanted: Conditions): boolean {
  return (wanted & ~known) === 0
}

/** Both bits of a predicate. */
export function conditionsOn(predicate: RegisterId): Conditions {
  return 3 << ((predicate - FIRST_PREDICATE) * 2)
}

export function predicatesIn(conditions: Conditions): RegisterId[] {
  const predicates: RegisterId[] = []
  for (let rest = conditions, id = FIRST_PREDICATE; rest !== 0; rest >>= 2, id++) if (rest & 3) predicates.push(id)
  return predicates
}

/** The predicate that a guard tests, or the last of those that several conditions test. */
export function predicateOf(guard: Conditions): RegisterId {
  return FIRST_PREDICATE + ((31 - Math.clz32(guard)) >> 1)
}
