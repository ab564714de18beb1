import type { SassFunction } from '../../../parsers/sass/model'
import { isBarrierResetTest } from '../../../parsers/sass/prologue'
import { flowOf } from '../../flow/flow'
import { stepsWithinRoutine } from '../../flow/routines'
import { reversePostorder } from '../../flow/solver'
import { CALLER_MAY_SET, STACK_POINTER } from '../../isa/abi'
import { allEffectsOf } from '../../isa/effects'
import { type RegisterId, RegisterSet } from '../../isa/registers'

/** cuobjdump does not say which functions are kernels. A kernel loads its own stack pointer, and exits. */
export function isKernel(fn: SassFunction): boolean {
  if (fn.kind !== 'unknown') return fn.kind === 'kernel'
  const { blocks } = flowOf(fn).cfg
  const ends = reversePostorder(blocks.length, [0], (id) => stepsWithinRoutine(blocks[id]!)).map((id) => blocks[id]!)
  const effects = allEffectsOf(fn)
  const first = effects.find(({ reads, writes }) => reads.includes(STACK_POINTER) || writes.includes(STACK_POINTER))
  if (ends.some(({ transfer }) => transfer?.kind === 'return')) return false
  return first
    ? !first.reads.includes(STACK_POINTER)
    : ends.some(({ last }) => fn.instructions[last]!.opcode === 'EXIT')
}

export function setOnEntry(fn: SassFunction, kernel: boolean): RegisterSet {
  return new RegisterSet(kernel ? setByLaunch(fn) : CALLER_MAY_SET)
}

/** On sm_87 a kernel opens by testing a flag in a uniform register, to see whether to reset the convergence barriers. */
function setByLaunch(fn: SassFunction): readonly RegisterId[] {
  const [test, , reset] = fn.instructions
  return test && isBarrierResetTest(test.text) && reset?.opcode === 'BMOV' ? allEffectsOf(fn)[0]!.reads : []
}
