import { type Action, controlValues, type Program } from '../isa/action'
import type { RegisterId } from '../isa/registers'
import { numberIn, ONE, type Value } from '../isa/values/value'

// PTX uses a new virtual register for nearly every result, and most are dead a few instructions later. This file finds
// where they die, so that a run can drop them instead of holding thousands of registers for each warp.

function visitReads({ guard, outputs, effects, accesses, control }: Action, visit: (id: RegisterId) => void): void {
  const seen: Value[] = []
  function walk(value: Value): void {
    if (value.kind === 'register') visit(value.id)
    else if (value.inputs.length > 0 && !seen.includes(value) && seen.push(value)) value.inputs.forEach(walk)
  }
  walk(guard)
  for (const { value } of outputs) walk(value)
  effects.forEach(walk)
  for (const { low, high, enabled } of accesses) [low, high, enabled].forEach(walk)
  controlValues(control).forEach(walk)
}

/**
 * Gives the targets of all branches, or null if the program has an indirect branch, whose targets are not listed here.
 */
function branchTargets(actions: readonly (Action | null)[]): Set<number> | null {
  const targets = actions.flatMap((action) =>
    action?.control?.kind === 'branch' ? [numberIn(action.control.target)] : [],
  )
  return targets.includes(null) ? null : new Set(targets as number[])
}

/**
 * Gives a list for each instruction, of the registers that are dead once it has executed. It finds only the registers
 * that are used in a single basic block, and are written there without a guard before they are read.
 */
export function deadRegisters(program: Program): (RegisterId[] | undefined)[] {
  const actions = Array.from({ length: program.length }, (_, index) => program.action(index))
  const dead = actions.map((): RegisterId[] | undefined => undefined)
  const targets = branchTargets(actions)
  if (!targets) return dead
  const LASTING = -1
  /**
   * For each register: the number of its basic block (or LASTING if it must be kept), and the last instruction that
   * uses it.
   */
  const [stretches, lastUses]: [number[], number[]] = [[], []]
  let stretch = 0
  function note(id: RegisterId, index: number, setsAllLanes: boolean): void {
    while (stretches.length <= id) stretches.push(0)
    if (stretches[id] !== stretch) stretches[id] = stretches[id] === 0 && setsAllLanes ? stretch : LASTING
    lastUses[id] = index
  }
  actions.forEach((action, index) => {
    // A control instruction counts as a basic block by itself, because lanes can wait there while other lanes run.
    if (targets.has(index) || action?.control !== null || actions[index - 1]?.control !== null) stretch++
    if (!action) return
    visitReads(action, (id) => note(id, index, false))
    for (const { register } of action.outputs) note(register, index, action.guard === ONE && !action.control)
  })
  stretches.forEach((own, id) => own > 0 && (dead[lastUses[id]!] ??= []).push(id))
  return dead
}
