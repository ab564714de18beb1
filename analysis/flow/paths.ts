import { remember } from '../../parsers/lazy'
import type { SassFunction } from '../../parsers/sass/model'
import { ascending } from '../../parsers/sorted'
import { stepsWithinRoutine } from './blocks'
import { flowOf } from './flow'
import { reachableFrom } from './solver'

/**
 * An instruction that every path passes, with the instructions that may have run since the waypoint before it. All go
 * by their index.
 */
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

/** The instructions from which control can come straight to one, within its routine. */
export function previousInstructions(sass: SassFunction, index: number): readonly number[] {
  const { blocks, blockOf } = flowOf(sass).cfg
  if (index > blocks[blockOf[index]!]!.first) return [index - 1]
  return remember(comingFrom, sass, () => {
    const lasts = blocks.map((): number[] => [])
    for (const block of blocks) for (const id of stepsWithinRoutine(block)) lasts[id]!.push(block.last)
    return lasts
  })[blockOf[index]!]!
}

/** By instruction, the fewest steps from there to `goal` that do not pass `avoided`, or -1 where there is no such way. */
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
 * The ways from one of `starts` to `end` that do not pass `avoided`. To keep the graph small, a node is a straight piece
 * of code, named by its first instruction. A piece ends with its block, or before any instruction that was named.
 */
class Ways {
  /** For each piece that the starts lead to, breadth first, the pieces that lead straight there. */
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

  /** The pieces that every way passes, in order, from `START` to the end. There must be a way. */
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
 * What is certain about a run from one of `starts` to `end` that does not pass `avoided`: the instructions that
 * dominate `end`, in order, `end` last. Each stands for its last execution before the next. Null if there is no such run.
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

/** The first instruction that every run from one of `starts` to `end` passes. There must be such a run. */
export const firstUnavoidable = (sass: SassFunction, starts: number[], end: number): number =>
  new Ways(sass, starts, end, end).dominators()[1]!

/** The search was breadth first, so first predecessors lead back to the start. */
function shortestPath(predecessors: Map<number, number[]>, end: number): number[] {
  const path = [end]
  while (path.at(-1) !== START) path.push(predecessors.get(path.at(-1)!)![0]!)
  return path.reverse()
}

/** The nodes of one path that no detour gets around. */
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
