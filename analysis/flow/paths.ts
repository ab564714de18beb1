import { remember } from '../../parsers/lazy'
import type { SassFunction } from '../../parsers/sass/model'
import { type ControlFlowGraph, stepsWithinRoutine } from './cfg'
import { flowOf } from './flow'
import { reachableFrom, reversePostorder } from './solver'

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

/** For all that `start` leads to, breadth first, the instructions that lead straight there. */
export function predecessorsFrom(start: number, step: (index: number) => number[]): Map<number, number[]> {
  const predecessors = new Map<number, number[]>([[start, []]])
  for (const index of predecessors.keys())
    for (const next of step(index)) remember(predecessors, next, () => []).push(index)
  return predecessors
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

  const predecessors = predecessorsFrom(START, step)
  if (!predecessors.has(end)) return null

  const dominators = unavoidable(shortestPath(predecessors, end), step)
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

/** The first instruction that every run from one of `starts` to `end` passes. There must be such a run. */
export function firstUnavoidable(sass: SassFunction, starts: number[], end: number): number {
  const step = (index: number): number[] =>
    index === START ? starts : index === end ? [] : nextInstructions(sass, index)
  return unavoidable(shortestPath(predecessorsFrom(START, step), end), step)[1]!
}

/** The search was breadth first, so first predecessors lead back to the start. */
function shortestPath(predecessors: Map<number, number[]>, end: number): number[] {
  const path = [end]
  while (path.at(-1) !== START) path.push(predecessors.get(path.at(-1)!)![0]!)
  return path.reverse()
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

/** Says whether every path from one block to the end of its routine passes through another. */
export function postDominance({ blocks }: ControlFlowGraph): (later: number, earlier: number) => boolean {
  const end = blocks.length
  const successors = blocks.map((block) => {
    const steps = stepsWithinRoutine(block)
    const leaves = block.transfer?.kind === 'exit' || block.transfer?.kind === 'return'
    return leaves || steps.length === 0 ? [...steps, end] : steps
  })
  const predecessors = Array.from({ length: end + 1 }, (): number[] => [])
  successors.forEach((steps, id) => steps.forEach((step) => predecessors[step]!.push(id)))

  const order = reversePostorder(end + 1, [end], (id) => predecessors[id]!)
  const rank = new Int32Array(end + 1)
  order.forEach((id, at) => (rank[id] = at))
  const parent = new Int32Array(end + 1).fill(-1)
  parent[end] = end
  const commonAncestor = (first: number, second: number): number => {
    let [a, b] = [first, second]
    while (a !== b) {
      if (rank[a]! > rank[b]!) a = parent[a]!
      else b = parent[b]!
    }
    return a
  }
  for (let changed = true; changed;) {
    changed = false
    for (const id of order.slice(1)) {
      const nearest = successors[id]!.filter((step) => parent[step] !== -1).reduce(commonAncestor)
      changed ||= nearest !== parent[id]
      parent[id] = nearest
    }
  }

  // In preorder, a block's subtree is the run that starts at the block.
  const size = new Int32Array(end + 1).fill(1)
  for (const id of order.slice(1).reverse()) size[parent[id]!]! += size[id]!
  const position = new Int32Array(end + 1).fill(-1)
  const nextFree = new Int32Array(end + 1)
  for (const id of order) {
    position[id] = id === end ? 0 : nextFree[parent[id]!]!
    nextFree[parent[id]!]! += size[id]!
    nextFree[id] = position[id]! + 1
  }
  return (later, earlier) =>
    later === earlier ||
    (position[later]! >= 0 &&
      position[earlier]! > position[later]! &&
      position[earlier]! < position[later]! + size[later]!)
}
