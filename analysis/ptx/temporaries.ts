import { type Action, controlValues, type Program } from '../isa/action'
import type { RegisterId } from '../isa/registers'
import { numberIn, ONE, type Value } from '../isa/values/value'

// PTX names a new register for nearly every result. Most are needed only until a few instructions later, and a run
// that forgets them there keeps some dozens of registers where it would keep thousands.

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

/** Gives the instructions that a branch can lead to, or null if one has a table of targets. */
function branchTargets(actions: readonly (Action | null)[]): Set<number> | null {
  const targets = actions.flatMap((action) =>
    action?.control?.kind === 'branch' ? [numberIn(action.control.target)] : [],
  )
  return targets.includes(null) ? null : new Set(targets as number[])
}

/**
 * Gives, by instruction, the registers that no lane can read after it. Those are the registers that only one stretch of
 * straight code names, and that this sets in every lane before it reads them.
 */
export function deadRegisters(program: Program): (RegisterId[] | undefined)[] {
  const actions = Array.from({ length: program.length }, (_, index) => program.action(index))
  const dead = actions.map((): RegisterId[] | undefined => undefined)
  const targets = branchTargets(actions)
  if (!targets) return dead
  const LASTING = -1
  /** By register, the stretch that it belongs to, and the last instruction that names it. */
  const [stretches, lastUses]: [number[], number[]] = [[], []]
  let stretch = 0
  function note(id: RegisterId, index: number, setsAllLanes: boolean): void {
    while (stretches.length <= id) stretches.push(0)
    if (stretches[id] !== stretch) stretches[id] = stretches[id] === 0 && setsAllLanes ? stretch : LASTING
    lastUses[id] = index
  }
  actions.forEach((action, index) => {
    // Lanes can wait at an instruction that passes control on, while others run, so it is a stretch of its own.
    if (targets.has(index) || action?.control !== null || actions[index - 1]?.control !== null) stretch++
    if (!action) return
    visitReads(action, (id) => note(id, index, false))
    for (const { register } of action.outputs) note(register, index, action.guard === ONE && !action.control)
  })
  stretches.forEach((own, id) => own > 0 && (dead[lastUses[id]!] ??= []).push(id))
  return dead
}
