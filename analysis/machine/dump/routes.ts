import { remember } from '../../../parsers/lazy'
import type { SassFunction } from '../../../parsers/sass/model'
import { cachedByInstruction, distancesTo, firstUnavoidable, nextInstructions } from '../../flow/paths'
import { reachableFrom } from '../../flow/solver'
import { controlOf } from '../../isa/opcodes'
import { type Stretch, stretchItem } from './history'

/** How lanes go on from a branch whose direction is not known, given that they come to a goal in the end. */
export interface Route {
  /** The successor that is nearest to the goal. */
  nearest: number
  /**
   * Null if only `nearest` leads to the goal. Otherwise `join` is the first instruction that every way passes, and
   * `passed` has all that can run before it.
   */
  detour: { join: number; passed: Set<number>; effects: Stretch } | null
}

const distancesOf = cachedByInstruction(distancesTo)
const routesFrom = cachedByInstruction(() => new Map<number, Route | null>())

/** Null if the branch cannot lead to the goal within its routine. */
export const routeFrom = (sass: SassFunction, branch: number, goal: number): Route | null =>
  remember(routesFrom(sass, branch), goal, () => findRoute(sass, branch, goal))

function findRoute(sass: SassFunction, branch: number, goal: number): Route | null {
  const distances = distancesOf(sass, goal)
  const step = (at: number): number[] => nextInstructions(sass, at)
  const onward = step(branch).filter((next) => distances[next]! >= 0)
  const [nearest] = onward.sort((a, b) => distances[a]! - distances[b]!)
  if (nearest === undefined) return null
  if (new Set(onward).size === 1) return { nearest, detour: null }
  const join = firstUnavoidable(sass, onward, goal)
  // Collects the instructions between the branch and `join`. Every path to the goal passes `join`, so the search can
  // stop there and at any instruction that cannot reach the goal.
  const passed = reachableFrom(onward, step, (at) => at === join || distances[at]! < 0)
  return { nearest, detour: { join, passed, effects: stretchItem(sass, passed, null) } }
}

/** Whether control can go from one instruction to another within a routine. `goal` may lie outside the function. */
export const leadsTo = (sass: SassFunction, from: number, goal: number): boolean =>
  goal in sass.instructions && distancesOf(sass, goal)[from]! >= 0

/** Gives the return instruction that a lane at `from` must come to if its function returns. Null if there are several. */
export const onlyReturnFrom = cachedByInstruction((sass, from): number | null => {
  const later = [...reachableFrom([from], (at) => nextInstructions(sass, at))]
  const [only = null, other] = later.filter((at) => controlOf(sass.instructions[at]!) === 'return')
  return other === undefined ? only : null
})

export const isInLoop = (sass: SassFunction, index: number): boolean =>
  nextInstructions(sass, index).some((next) => leadsTo(sass, next, index))

/** Says whether a lane at `from` must come to the goal, with no branch or exit on the way. */
export function runsStraightTo(sass: SassFunction, from: number, goal: number): boolean {
  const onlyNext = (at: number): number[] => {
    const next = nextInstructions(sass, at)
    return at !== goal && next.length === 1 && controlOf(sass.instructions[at]!) !== 'exit' ? next : []
  }
  return leadsTo(sass, from, goal) && reachableFrom([from], onlyNext).has(goal)
}
