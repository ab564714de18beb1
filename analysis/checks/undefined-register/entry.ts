import type { SassFunction } from '../../../parsers/sass/model'
import { flowOf } from '../../flow/flow'
import { stepsWithinRoutine } from '../../flow/routines'
import { reversePostorder } from '../../flow/solver'
import { CALLER_MAY_SET, STACK_POINTER } from '../../isa/abi'
import { endsThread } from '../../isa/control'
import { allEffectsOf } from '../../isa/effects'
import { opensWithBarrierReset } from '../../isa/idioms'
import { RegisterSet } from '../../isa/registers'

/** cuobjdump does not say which functions are kernels. A kernel loads its own stack pointer, and exits. */
export function isKernel(fn: SassFunction): boolean {
  if (fn.kind !== 'unknown') return fn.kind === 'kernel'
  const { blocks } = flowOf(fn).cfg
  const ends = reversePostorder(blocks.length, [0], (id) => stepsWithinRoutine(blocks[id]!)).map((id) => blocks[id]!)
  const effects = allEffectsOf(fn)
  const first = effects.find(({ reads, writes }) => reads.includes(STACK_POINTER) || writes.includes(STACK_POINTER))
  if (ends.some(({ transfer }) => transfer?.kind === 'return')) return false
  return first ? !first.reads.includes(STACK_POINTER) : ends.some(({ last }) => endsThread(fn.instructions[last]!))
}

export function setOnEntry(fn: SassFunction, kernel: boolean): RegisterSet {
  const setByLaunch = opensWithBarrierReset(fn.instructions) ? allEffectsOf(fn)[0]!.reads : []
  return new RegisterSet(kernel ? setByLaunch : CALLER_MAY_SET)
}
