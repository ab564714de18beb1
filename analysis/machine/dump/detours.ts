import { indexAtOffset } from '../../../parsers/sass/instruction'
import { distancesTo, nextInstructions, waypointsTo } from '../../flow/paths'
import { reachableFrom } from '../../flow/solver'
import { controlOf } from '../../isa/opcodes'
import type { Activation } from './history'

/** A branch that decides whether a lane passes an instruction or goes round it. */
interface Fork {
  index: number
  /** Whether the lanes that take the branch are the ones that pass. */
  passesIfTaken: boolean
}

export interface Detours {
  forks: Fork[]
  /** True if control can also bypass the instruction by a path that no single branch decides. */
  hasOthers: boolean
}

/** The ways in which a lane can have come to `stop` without executing `focus`. */
export function detoursAround(focus: Activation, stop: Activation): Detours {
  const { sass, index, entry } = focus
  const waypoints = stop.sass === sass && stop.entry === entry ? waypointsTo(sass, [entry], index) : null
  if (!waypoints) return { forks: [], hasOthers: true }

  const step = (at: number): number[] => nextInstructions(sass, at)
  const toStop = distancesTo(sass, stop.index, index)

  const detours: Detours = { forks: [], hasOthers: false }
  waypoints.slice(0, -1).forEach(({ index: from }, position) => {
    const { index: to, between } = waypoints[position + 1]!
    if (step(from).length === 1 && between.length === 0) return
    const onTheWay = new Set([from, to, ...between])
    const escapes = (at: number): boolean => step(at).some((next) => !onTheWay.has(next) && toStop[next]! >= 0)
    const inside = reachableFrom(step(from), step, (at) => at === from || at === to || !onTheWay.has(at))
    if ([...inside].some(escapes)) detours.hasOthers = true
    if (!escapes(from)) return

    const branch = sass.instructions[from]!
    const { targets, guard, operands } = branch
    const conditions = [guard, operands[0]].filter((operand) => operand?.kind === 'register')
    // A uniform predicate sends all lanes the same way, and one of them faulted.
    if (conditions.length > 0 && conditions.every(({ file }) => file === 'UP')) return
    if (controlOf(branch) !== 'branch' || targets?.length !== 1) detours.hasOthers = true
    else detours.forks.push({ index: from, passesIfTaken: onTheWay.has(indexAtOffset(sass, targets[0]!)) })
  })
  return detours
}
