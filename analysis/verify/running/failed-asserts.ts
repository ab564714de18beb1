import { remember } from '../../../parsers/lazy'
import type { SassFunction } from '../../../parsers/sass/model'
import { type Action, NO_ACTION, type Program } from '../../isa/action'
import { controlOf } from '../../isa/opcodes'
import { ASSERT_FAILED, calleeOf } from '../../ptx/instructions/calls'
import type { PtxProgram } from '../../ptx/program'

/** True if the PTX has an assert, and calls nothing else that lies outside it or is known only at run time. */
function leavesOnlyToAssert({ routines }: PtxProgram): boolean {
  const calls = [...routines.values()].flatMap(({ instructions }) =>
    instructions.filter(({ opcode }) => opcode.startsWith('call')),
  )
  const outside = calls.map(calleeOf).filter((name) => !routines.has(name ?? ''))
  return outside.length > 0 && outside.every((name) => name === ASSERT_FAILED)
}

/**
 * Makes the SASS trap at a failed assert, as the PTX does. The SASS calls the driver through a register, so only the PTX
 * can tell that such a call is an assert's.
 */
export function withAssertsAsTraps(program: Program, sass: SassFunction, ptx: PtxProgram): Program {
  if (!leavesOnlyToAssert(ptx)) return program
  const actions = new Map<number, Action | null>()
  function actionAt(index: number): Action | null {
    const [action, instruction] = [program.action(index), sass.instructions[index]!]
    if (!action || controlOf(instruction) !== 'call') return action
    const { modifiers, operands, offset } = instruction
    const isByRegister = modifiers.includes('ABS') && operands.some(({ kind }) => kind === 'register')
    if (!isByRegister && sass.relocations.get(offset) !== ASSERT_FAILED) return action
    return { ...NO_ACTION, guard: action.guard, control: { kind: 'trap', condition: action.guard } }
  }
  return {
    length: program.length,
    registerCount: program.registerCount,
    action: (index) => remember(actions, index, actionAt),
    keyOf: (index) => program.keyOf?.(index) ?? null,
    isUniform: (register) => program.isUniform(register),
  }
}
