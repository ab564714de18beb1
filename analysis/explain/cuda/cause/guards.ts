import { indexAtOffset } from '../../../../parsers/sass/instruction'
import type { CodePoint } from '../../../isa/address-terms'
import { controlOf } from '../../../isa/opcodes'
import { isPredicateOperand } from '../../../isa/registers'
import { runsStraightTo } from '../../../machine/dump/routes'

/** An instruction of which one way leads to an assert's call or a trap, and nowhere else. */
export interface Guard {
  index: number
  failsIfTaken: boolean
  /** The instruction to which a lane that passes goes on, or null if it exits. */
  onward: number | null
}

/** Null unless the instruction at `index` guards the failure. A call or a trap under a predicate guards itself. */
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
