import { remember } from '../../parsers/lazy'
import type { SassFunction } from '../../parsers/sass/model'
import { ascending } from '../../parsers/sorted'
import { stepsWithinRoutine } from './blocks'
import { flowOf } from './flow'
import { reachableFrom } from './solver'

/**
 * An instruction that every path passes through. `between` lists the instructions that may have run since the previous
 * waypoint. All are given as instruction indices.
 */
export interface Waypoint {
  index: number
  between: number[]
}

/** Gives an instruction's successors within its own routine. A call is treated as falling through. */
export function nextInstructions(sass: SassFunction, index: number): number[] {
  const { blocks, blockOf } = flowOf(sass).cfg
  const block = blocks[blockOf[index]!]!
  return index < block.last ? [index + 1] : stepsWithinRoutine(block).map((id) => blocks[id]!.first)
}

/** Remembers what `find` gives for each instruction, for as long as its function is in use. */
export function cachedByInstruction<T>(find: (sass: SassFunction, index: number) => T): typeof find {
  const known = new WeakMap<SassFunction, Map<number, T>>()
  return (sass, index) =>
    remember(
      remember(known, sass, () => new Map<number, T>()),
      index,
      () => find(sass, index),
    )
}

const comingFrom = new WeakMap<SassFunction, number[][]>()

/** Gives an instruction's predecessors within its own routine. */
export function previousInstructions(sass: SassFunction, index: number): readonly number[] {
  const { blocks, blockOf } = flowOf(sass).cfg
  if (index > blocks[blockOf[index]!]!.first) return [index - 1]
  return remember(comingFrom, sass, () => {
    const lasts = blocks.map((): number[] => [])
    for (const block of blocks) for (const id of stepsWithinRoutine(block)) lasts[id]!.push(block.last)
    return lasts
  })[blockOf[index]!]!
}

/**
 * Gives, for each instruction, the length of the shortest path from it to `goal` that does not pass `avoided`, or -1 if
 * there is no such path.
 */
export function distancesTo(sass: SassFunction, goal: number, avoided = -1): Int32Array {
  const { blocks, blockOf } = flowOf(sass).cfg
  const distances = new Int32Array(sass.instructions.length).fill(-1)
  const queue = goal === avoided ? [] : [goal]
  for (const at of queue) distances[at] = 0
  function reach(at: number, distance: number): void {
    if (at === avoided || distances[at]! >= 0) return
    distances[at] = distance
    queue.push(at)
  }
  for (let nth = 0; nth < queue.length; nth++) {
    const at = queue[nth]!
    if (at > blocks[blockOf[at]!]!.first) reach(at - 1, distances[at]! + 1)
    else for (const earlier of previousInstructions(sass, at)) reach(earlier, distances[at]! + 1)
  }
  return distances
}

const START = -1

/**
 * The graph of the paths from any of `starts` to `end` that do not pass `avoided`. To keep it small, a node is a piece
 * of straight-line code, identified by its first instruction. A piece ends with its basic block, or just before a
 * start, `end` or `avoided`.
 */
class Ways {
  /** The predecessors of each piece that is reachable from the starts. The keys are in breadth-first order. */
  readonly predecessors = new Map<number, number[]>([[START, []]])
  private readonly cuts: number[]

  constructor(
    private readonly sass: SassFunction,
    private readonly starts: readonly number[],
    private readonly end: number,
    private readonly avoided = -2,
  ) {
    this.cuts = [...starts, end, avoided].sort(ascending)
    for (const piece of this.predecessors.keys())
      for (const next of this.after(piece)) remember(this.predecessors, next, () => []).push(piece)
  }

  lastOf(piece: number): number {
    const { blocks, blockOf } = flowOf(this.sass).cfg
    return Math.min(blocks[blockOf[piece]!]!.last, (this.cuts.find((cut) => cut > piece) ?? Infinity) - 1)
  }

  /** Lists the pieces that every path passes through, in order from `START` to `end`. At least one path must exist. */
  dominators(): number[] {
    return unavoidable(shortestPath(this.predecessors, this.end), (piece) => this.after(piece))
  }

  private after(piece: number): readonly number[] {
    if (piece === this.avoided) return []
    const next = piece === START ? this.starts : nextInstructions(this.sass, this.lastOf(piece))
    return next.filter((each) => each !== this.avoided || each === this.end)
  }
}

const fromTo = (first: number, last: number): number[] =>
  Array.from({ length: last - first + 1 }, (_, nth) => first + nth)

/**
 * Lists the instructions that every path from one of `starts` to `end` must execute if it does not pass `avoided`.
 * These are the dominators of `end`, in order, with `end` last. If one runs several times, its waypoint means its last
 * execution before the next waypoint. Null if there is no such path.
 */
export function waypointsTo(sass: SassFunction, starts: number[], end: number, avoided?: number): Waypoint[] | null {
  const ways = new Ways(sass, starts, end, avoided)
  if (!ways.predecessors.has(end)) return null
  const before = (piece: number): number[] => ways.predecessors.get(piece)!
  const dominators = ways.dominators()
  return dominators.slice(1).flatMap((piece, at) => {
    const pieces = [...reachableFrom(before(piece), before, (each) => each === dominators[at])]
    const between = pieces.flatMap((each) => fromTo(each, ways.lastOf(each)))
    const own = fromTo(piece, piece === end ? end : ways.lastOf(piece))
    return own.map((index) => ({ index, between: index === piece ? between : [] }))
  })
}

/** Gives the first instruction that all paths from `starts` to `end` pass through. At least one path must exist. */
export const firstUnavoidable = (sass: SassFunction, starts: number[], end: number): number =>
  new Ways(sass, starts, end, end).dominators()[1]!

/** The graph was built breadth first, so following each node's first predecessor gives a shortest path. */
function shortestPath(predecessors: Map<number, number[]>, end: number): number[] {
  const path = [end]
  while (path.at(-1) !== START) path.push(predecessors.get(path.at(-1)!)![0]!)
  return path.reverse()
}

/** Keeps the nodes of `path` that no other path can bypass, which are the dominators of its last node. */
function unavoidable(path: number[], step: (index: number) => readonly number[]): number[] {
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
