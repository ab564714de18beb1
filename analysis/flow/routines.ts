import type { SassFunction } from '../../parsers/sass/model'
import { allEffectsOf } from '../isa/effects'
import { RegisterSet } from '../isa/registers'
import type { BasicBlock } from './cfg'

/** A local function: code in the same section that follows no fixed convention. Its numbers are block ids. */
export interface Routine {
  readonly entry: number
  readonly calls: number[]
  readonly returns: number[]
  /** What it may read and write, itself or through the routines that it calls. */
  readonly reads: RegisterSet
  readonly writes: RegisterSet
}

/** Where control goes next without leaving the routine: a call counts as going on. */
export function stepsWithinRoutine({ transfer, targets, next }: BasicBlock): readonly number[] {
  const onward = next === null ? [] : [next]
  if (!transfer || transfer.kind === 'call') return onward
  return transfer.conditional ? [...targets, ...onward] : targets
}

export function findRoutines(fn: SassFunction, blocks: readonly BasicBlock[]): Map<number, Routine> {
  const routines = new Map<number, Routine>()
  for (const { id, transfer, targets } of blocks)
    for (const entry of transfer?.kind === 'call' ? targets : []) {
      if (!routines.has(entry))
        routines.set(entry, { entry, calls: [], returns: [], reads: new RegisterSet(), writes: new RegisterSet() })
      routines.get(entry)!.calls.push(id)
    }

  const effects = allEffectsOf(fn)
  const nested: [caller: Routine, callee: Routine][] = []
  for (const routine of routines.values()) {
    const body = new Set([routine.entry])
    for (const id of body) {
      const block = blocks[id]!
      for (let index = block.first; index <= block.last; index++) {
        for (const register of effects[index]!.reads) routine.reads.add(register)
        for (const register of effects[index]!.writes) routine.writes.add(register)
        for (const register of effects[index]!.mayWrite) routine.writes.add(register)
      }
      if (block.transfer?.kind === 'return') routine.returns.push(id)
      if (block.transfer?.kind === 'call')
        for (const entry of block.targets) nested.push([routine, routines.get(entry)!])
      // A call that never returns may be the last instruction before another routine.
      for (const step of stepsWithinRoutine(block))
        if (block.targets.includes(step) || !routines.has(step)) body.add(step)
    }
  }
  for (let grew = true; grew;) {
    grew = false
    for (const [caller, callee] of nested) {
      grew = caller.reads.addAll(callee.reads) || grew
      grew = caller.writes.addAll(callee.writes) || grew
    }
  }
  return routines
}
