import { remember } from '../../parsers/lazy'
import type { SassFunction } from '../../parsers/sass/model'
import { flowOf } from './flow'
import { stepsWithinRoutine } from './routines'

/** An instruction that every path passes, and those that may have run since the last such one. All by index. */
export interface Waypoint {
  index: number
  between: number[]
}

/** Where control can go from an instruction without leaving its routine. A call counts as going on. */
export function nextInstructions(sass: SassFunction, index: number): number[] {
  const { blocks, blockOf } = flowOf(sass).cfg
  const block = blocks[blockOf[index]!]!
  return index < block.last ? [index + 1] : stepsWithinRoutine(block).map((id) => blocks[id]!.first)
}

/** All that `starts` lead to, themselves included, never entering an instruction for which `isBarred` holds. */
export function reachableFrom(
  starts: readonly number[],
  step: (index: number) => readonly number[],
  isBarred: (index: number) => boolean = () => false,
): Set<number> {
  const reached = new Set(starts.filter((index) => !isBarred(index)))
  for (const index of reached) for (const next of step(index)) if (!isBarred(next)) reached.add(next)
  return reached
}

const START = -1

/**
 * What is certain about a run from one of `starts` to `end` that does not pass `avoided`: the instructions that
 * dominate `end`, in order, `end` last. Each stands for its last execution before the next. Null if there is no such run.
 */
export function waypointsTo(sass: SassFunction, starts: number[], end: number, avoided?: number): Waypoint[] | null {
  const step = (index: number): number[] =>
    index === avoided
      ? []
      : (index === START ? starts : nextInstructions(sass, index)).filter((next) => next !== avoided || next === end)

  const predecessors = new Map<number, number[]>([[START, []]])
  for (const index of predecessors.keys())
    for (const next of step(index)) remember(predecessors, next, () => []).push(index)
  if (!predecessors.has(end)) return null

  // The search was breadth first, so first predecessors lead back to the start.
  const path = [end]
  while (path.at(-1) !== START) path.push(predecessors.get(path.at(-1)!)![0]!)
  path.reverse()

  const dominators = unavoidable(path, step)
  return dominators.slice(1).map((index, at) => ({
    index,
    between: [
      ...reachableFrom(
        predecessors.get(index)!,
        (each) => predecessors.get(each)!,
        (each) => each === dominators[at],
      ),
    ],
  }))
}

/** The nodes of one path that no detour gets around. */
function unavoidable(path: number[], step: (index: number) => number[]): number[] {
  const positions = new Map(path.map((index, position) => [index, position]))
  const seen = new Set<number>()
  let furthest = 0
  return path.filter((index, position) => {
    const isUnavoidable = position >= furthest
    for (const pending = [index]; pending.length > 0;)
      for (const next of step(pending.pop()!)) {
        const along = positions.get(next)
        if (along !== undefined) furthest = Math.max(furthest, along)
        else if (!seen.has(next)) {
          seen.add(next)
          pending.push(next)
        }
      }
    return isUnavoidable
  })
}
