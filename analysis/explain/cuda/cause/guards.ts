import { indexAtOffset } from '../../../../parsers/sass/instruction'
import type { CodePoint } from '../../../isa/address-terms'
import { controlOf } from '../../../isa/opcodes'
import { isPredicateOperand } from '../../../isa/registers'
import { runsStraightTo } from '../../../machine/dump/routes'

/**
 * A predicated instruction that decides whether a lane fails: one of its two outcomes runs straight to an assert's call
 * or a trap.
 */
export interface Guard {
  index: number
  failsIfTaken: boolean
  /** The index of the next instruction for a lane that does not fail, or null if such a lane exits. */
  onward: number | null
}

/**
 * Gives the instruction at `index` as a guard of the failure, or null if it is none. A predicated call or trap is its
 * own guard.
 */
export function guardAt({ sass, index: failure }: CodePoint, index: number): Guard | null {
  const branch = sass.instructions[index]!
  const control = controlOf(branch)
  if (branch.guard === null && !(control === 'branch' && isPredicateOperand(branch.operands[0]))) return null
  if (index === failure) return { index, failsIfTaken: true, onward: index + 1 }
  if (control !== 'branch' && control !== 'exit') return null
  const target = control === 'exit' ? -1 : indexAtOffset(sass, branch.targets?.[0] ?? -1)
  const [next, taken] = [index + 1, target].map((at) => at >= 0 && runsStraightTo(sass, at, failure))
  return next === taken ? null : { index, failsIfTaken: taken!, onward: taken ? index + 1 : target < 0 ? null : target }
}

export const guardsOf = (failure: CodePoint): Guard[] =>
  failure.sass.instructions.flatMap((_, index) => guardAt(failure, index) ?? [])
