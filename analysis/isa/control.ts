import { CONSTANT_REGISTER, type Instruction, INSTRUCTION_SIZE } from '../../parsers/sass/model'
import { ALWAYS, conditionOf, type Conditions, guardOf, neverExecutes, opposite } from './conditions'
import type { ControlKind } from './opcode'
import { controlOf, convergenceOf, opcodeOf } from './opcodes'
import { isPredicateOperand } from './registers'

/** How an instruction can transfer control, other than by falling through. */
export interface Transfer {
  kind: ControlKind
  /** True if the instruction can also fall through. */
  conditional: boolean
  /** The predicate values that are known in a lane that takes the transfer. */
  takenIf: Conditions
  /** The predicate values that are known in a lane that falls through. */
  skippedIf: Conditions
}

/** Whether a branch tests if the warp is converged, as `BRA.DIV` does. */
export function testsConvergence(branch: Instruction): boolean {
  return convergenceOf(branch).rejoins === 'gathers'
}

/** Whether all lanes of a warp that execute a branch go the same way, as at `BRA.U` and `BRXU`. */
export function movesWholeWarp(branch: Instruction): boolean {
  return branch.modifiers.includes('U') || branch.opcode.endsWith('XU') || testsConvergence(branch)
}

/**
 * Whether a branch depends on more than the lane's own predicates, because it votes across the warp or tests for
 * convergence.
 */
export function dependsOnOtherLanes(branch: Instruction): boolean {
  return testsConvergence(branch) || branch.modifiers.includes('ANY')
}

/**
 * Describes where a branch, call, return or exit sends control. Returns null if execution always continues at the next
 * instruction. It also returns null for a call to another function, which is assumed to return there.
 */
export function transferOf(instruction: Instruction, next: Instruction | undefined): Transfer | null {
  const { pattern, targets } = instruction
  const kind = controlOf(instruction)
  if (!kind || neverExecutes(instruction)) return null
  if (kind === 'call' && targets === null) return null

  const first = pattern.operands[0]
  const tested = isPredicateOperand(first) ? instruction.registerAt(0) : CONSTANT_REGISTER
  if (isPredicateOperand(first) && tested === CONSTANT_REGISTER && first.inverted) return null
  const guard = guardOf(instruction)
  const operand = conditionOf(first, tested)

  const takenIf = dependsOnOtherLanes(instruction) ? ALWAYS : guard | operand
  const hasOneCondition = guard === ALWAYS || operand === ALWAYS
  return {
    kind: kind === 'call' && isLoopExit(instruction, next) ? 'branch' : kind,
    conditional: testsConvergence(instruction) || (guard | operand) !== ALWAYS,
    takenIf,
    skippedIf: hasOneCondition ? opposite(takenIf) : ALWAYS,
  }
}

/** ptxas exits some long loops with a CALL that jumps over the backward branch and never returns. */
function isLoopExit({ offset, targets }: Instruction, next: Instruction | undefined): boolean {
  return next?.opcode === 'BRA' && next.guard === null && targets?.[0] === offset + 2 * INSTRUCTION_SIZE
}

/** Whether an instruction ends its thread by leaving the kernel, and not by a trap. */
export function endsThread(instruction: Instruction): boolean {
  return controlOf(instruction) === 'exit' && !opcodeOf(instruction).raises
}
