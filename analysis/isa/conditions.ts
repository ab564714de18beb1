import type { Instruction, Operand } from '../../parsers/sass/model'
import type { Effects } from './effects'
import { isPredicate, type RegisterId, registerId, registerRun } from './registers'

/** What is known of the predicates: for each, a bit that says it is true and a bit that says it is false. */
export type Conditions = number

export const ALWAYS: Conditions = 0

const FIRST_PREDICATE = registerId('P', 0)
const TRUE_BITS = 0x5555555

/** That a predicate operand, with its `!`, is true. `ALWAYS` for anything else. */
export function conditionOf(operand: Operand | null | undefined): Conditions {
  if (operand?.kind !== 'register') return ALWAYS
  const [id] = registerRun(operand, 1)
  if (id === undefined || !isPredicate(id)) return ALWAYS
  return 1 << ((id - FIRST_PREDICATE) * 2 + (operand.inverted ? 1 : 0))
}

export function guardOf({ guard }: Instruction): Conditions {
  return conditionOf(guard)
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

/** The conditions that no longer hold across an instruction, because it may rewrite their predicates. */
export function conditionsLostAt({ writes, mayWrite }: Effects): Conditions {
  if (mayWrite.length > 0) return -1
  let lost = 0
  for (const id of writes) if (isPredicate(id)) lost |= conditionsOn(id)
  return lost
}
