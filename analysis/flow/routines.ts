import { remember } from '../../parsers/lazy'
import type { EffectTable } from '../isa/effect-table'
import { RegisterSet } from '../isa/registers'
import { type BasicBlock, stepsWithinRoutine } from './blocks'

/**
 * A local function: a subroutine in its caller's code section, which follows no fixed calling convention. The numbers
 * in its fields are block ids.
 */
export class Routine {
  readonly body = new Set<number>()
  readonly calls: number[] = []
  readonly returns: number[] = []
  readonly callees = new Set<Routine>()
  /** What the routine may read and write, itself or through the routines that it calls. */
  readonly reads = new RegisterSet()
  readonly writes = new RegisterSet()

  constructor(readonly entry: number) {}
}

/** The local functions that are called, by the id of their first block. */
export function findRoutines(effects: EffectTable, blocks: readonly BasicBlock[]): Map<number, Routine> {
  const routines = new Map<number, Routine>()
  for (const { id, targets } of blocks.filter(({ transfer }) => transfer?.kind === 'call'))
    for (const entry of targets) remember(routines, entry, () => new Routine(entry)).calls.push(id)

  for (const routine of routines.values())
    routine.body.add(routine.entry).forEach((id) => {
      addRegisters(routine, blocks[id]!, effects)
      addSteps(routine, blocks[id]!, routines)
    })
  for (let grew = true; grew;) {
    grew = false
    for (const caller of routines.values())
      for (const callee of caller.callees) {
        grew = caller.reads.addAll(callee.reads) || grew
        grew = caller.writes.addAll(callee.writes) || grew
      }
  }
  return routines
}

function addRegisters({ reads, writes }: Routine, { first, last }: BasicBlock, effects: EffectTable): void {
  const { registers, firstRead, firstWrite, mayWrite } = effects
  for (let index = first; index <= last; index++) {
    reads.addSome(registers, firstRead[index]!, firstWrite[index]!)
    writes.addSome(registers, firstWrite[index]!, firstRead[index + 1]!)
    writes.addEach(mayWrite[index]!)
  }
}

function addSteps(routine: Routine, block: BasicBlock, routines: ReadonlyMap<number, Routine>): void {
  const { id, transfer, targets } = block
  if (transfer?.kind === 'return') routine.returns.push(id)
  if (transfer?.kind === 'call') for (const entry of targets) routine.callees.add(routines.get(entry)!)
  // A call that never returns may be the last instruction before another routine, so the body must not fall through
  // into another routine's entry.
  for (const step of stepsWithinRoutine(block))
    if (!routines.has(step) || targets.includes(step)) routine.body.add(step)
}
