import { remember } from '../../../parsers/lazy'
import type { SassFunction } from '../../../parsers/sass/model'
import { distancesTo, firstUnavoidable, nextInstructions } from '../../flow/paths'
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

const routes = new WeakMap<SassFunction, Map<string, Route | null>>()

/** Null if the branch cannot lead to the goal within its routine. */
export function routeFrom(sass: SassFunction, branch: number, goal: number): Route | null {
  return remember(
    remember(routes, sass, () => new Map<string, Route | null>()),
    `${branch} ${goal}`,
    () => {
      const distances = distancesOf(sass, goal)
      const onward = nextInstructions(sass, branch).filter((next) => distances[next]! >= 0)
      const [nearest] = onward.sort((a, b) => distances[a]! - distances[b]!)
      if (nearest === undefined || new Set(onward).size === 1)
        return nearest === undefined ? null : { nearest, detour: null }
      const join = firstUnavoidable(sass, onward, goal)
      // Every way from the branch to the goal passes the join, so all that leads to the goal before it leads to the join too.
      const passed = reachableFrom(
        onward,
        (at) => nextInstructions(sass, at),
        (at) => at === join || distances[at]! < 0,
      )
      return { nearest, detour: { join, passed, effects: stretchItem(sass, passed, null) } }
    },
  )
}

const measured = new WeakMap<SassFunction, Map<number, Int32Array>>()

function distancesOf(sass: SassFunction, goal: number): Int32Array {
  const known = remember(measured, sass, () => new Map<number, Int32Array>())
  return remember(known, goal, () => distancesTo(sass, goal))
}

export const leadsTo = (sass: SassFunction, from: number, goal: number): boolean => distancesOf(sass, goal)[from]! >= 0

/** Says whether a lane at `from` must come to the goal, with no branch or exit on the way. */
export function runsStraightTo(sass: SassFunction, from: number, goal: number): boolean {
  const onlyNext = (at: number): number[] => {
    const next = nextInstructions(sass, at)
    return at !== goal && next.length === 1 && controlOf(sass.instructions[at]!) !== 'exit' ? next : []
  }
  return leadsTo(sass, from, goal) && reachableFrom([from], onlyNext).has(goal)
}
