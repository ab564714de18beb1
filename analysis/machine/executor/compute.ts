import { WARP_SIZE } from '../../isa/abi'
import { DOUBLE_AND_WORDS, type LaneLoops, sharedLoops } from '../../isa/values/lane-loops'
import type { Operation, Value } from '../../isa/values/value'
import { lowestLane } from '../../isa/values/words'
import { ALL_LANES, hasLane, NEVER, SPREAD, UNIFORM, Vector } from './vector'

// This file computes the values that follow from their inputs alone, for all lanes at once.

/** `IN_ORDER[n]` has the positions of n inputs that are given in order. */
const IN_ORDER = Array.from({ length: 7 }, (_, count) => [0, 1, 2, 3, 4, 5].slice(0, count))

/** Computes an operation in some lanes, and leaves the others unknown. `positions` has the index in `vectors` of each operand. */
export function operate(
  operation: Operation,
  loops: LaneLoops,
  vectors: readonly Vector[],
  positions: readonly number[],
  lanes: number,
): Vector {
  const count = positions.length
  const a = vectors[positions[0]!]!
  const b = count > 1 ? vectors[positions[1]!]! : NEVER
  const c = count > 2 ? vectors[positions[2]!]! : NEVER
  const d = count > 3 ? vectors[positions[3]!]! : NEVER
  const e = count > 4 ? vectors[positions[4]!]! : NEVER
  const f = count > 5 ? vectors[positions[5]!]! : NEVER
  return operateOn(operation, loops, false, lanes, a, b, c, d, e, f)
}

export function operateOn(
  operation: Operation,
  loops: LaneLoops,
  reuses: boolean,
  lanes: number,
  a: Vector,
  b: Vector,
  c: Vector,
  d: Vector,
  e: Vector,
  f: Vector,
): Vector {
  const { compute, isSettled, mayDiffer } = operation
  const spread = a.spread | b.spread | c.spread | d.spread | e.spread | f.spread
  const wanted = spread === UNIFORM ? 1 : lanes
  const restUnknown = d.unknown | e.unknown | f.unknown
  const restUnsure = d.unsure | e.unsure | f.unsure
  let unknown = a.unknown | b.unknown | c.unknown | restUnknown | ~wanted
  let unsure = a.unsure | b.unsure | c.unsure | restUnsure
  if (isSettled && (unknown | unsure) & wanted) {
    unknown &= ~settledLanes(isSettled, a.unknown, b.unknown, c.unknown, a, b, c, wanted & unknown & ~restUnknown)
    unsure &= ~settledLanes(isSettled, a.open, b.open, c.open, a, b, c, wanted & unsure & ~restUnsure)
  }
  const result = unknown === ALL_LANES ? Vector.unknown(spread) : Vector.blank(spread, reuses)
  unknown |= loops.compute(compute, result.words, ~unknown, a, b, c, d, e, f)
  if (mayDiffer) unsure |= loops.mayDiffer(mayDiffer, result.words, ~unknown & ~unsure, a, b, c, d)
  result.unknown = spread === UNIFORM ? -(unknown & 1) | 0 : unknown
  result.unsure = operation.isApproximate ? ALL_LANES : spread === UNIFORM ? -(unsure & 1) | 0 : unsure
  return result
}

/** Computes a double in each lane. The lower halves go to `results[at]`, and the upper halves to `results[at + 1]`. */
export function operateOnDoubles(
  { wordOf, isApproximate }: Operation,
  loops: LaneLoops,
  results: Vector[],
  at: number,
  lanes: number,
  a: Vector,
  b: Vector,
  c: Vector,
  d: Vector,
  e: Vector,
  f: Vector,
): void {
  const spread = a.spread | b.spread | c.spread | d.spread | e.spread | f.spread
  const unknown =
    a.unknown | b.unknown | c.unknown | d.unknown | e.unknown | f.unknown | ~(spread === UNIFORM ? 1 : lanes)
  const low = (results[at] = Vector.blank(spread, true))
  const high = (results[at + 1] = Vector.blank(spread, true))
  const differing = loops.doubles(wordOf!.double, DOUBLE_AND_WORDS, low.words, high.words, ~unknown, a, b, c, d, e, f)
  const unsure = isApproximate ? ALL_LANES : differing | a.unsure | b.unsure | c.unsure | d.unsure | e.unsure | f.unsure
  low.unknown = high.unknown = spread === UNIFORM ? -(unknown & 1) | 0 : unknown
  low.unsure = high.unsure = spread === UNIFORM ? -(unsure & 1) | 0 : unsure
}

/** Gives those of `lanes` in which the unknown or unsure inputs make no difference to the result. */
function settledLanes(
  isSettled: NonNullable<Operation['isSettled']>,
  openA: number,
  openB: number,
  openC: number,
  a: Vector,
  b: Vector,
  c: Vector,
  lanes: number,
): number {
  let settled = 0
  for (let rest = lanes | 0; rest !== 0; rest &= rest - 1) {
    const lane = lowestLane(rest)
    const open = ((openA >>> lane) & 1) | (((openB >>> lane) & 1) << 1) | (((openC >>> lane) & 1) << 2)
    if (open !== 0 && isSettled(open, a.get(lane), b.get(lane), c.get(lane))) settled |= 1 << lane
  }
  return settled
}

/** Takes the lanes of a mask from one vector, and the rest from another. */
export function merge(mask: number, first: Vector, second: Vector, spread = SPREAD, reuses = false): Vector {
  const unknown = (first.unknown & mask) | (second.unknown & ~mask)
  const result = unknown === ALL_LANES ? Vector.unknown(spread) : Vector.blank(spread, reuses)
  const known = spread === UNIFORM ? ~unknown & 1 : ~unknown
  result.copyWords(first, known & mask)
  result.copyWords(second, known & ~mask)
  result.unknown = unknown
  result.unsure = (first.unsure & mask) | (second.unsure & ~mask)
  return result
}

export function choose(condition: Vector, first: Vector, second: Vector, reuses = false): Vector {
  const result = merge(condition.nonZero(), first, second, condition.spread | first.spread | second.spread, reuses)
  // Where both ways give the same, the condition need not be known.
  let same = 0
  for (let rest = condition.open & ~(first.unknown | second.unknown); rest !== 0; rest &= rest - 1)
    if (first.get(lowestLane(rest)) === second.get(lowestLane(rest))) same |= rest & -rest
  result.unknown |= condition.unknown & ~same
  result.unsure |= (condition.open & ~same) | ((first.unsure | second.unsure) & same)
  return result
}

/** Gives each lane the word of the lane that it names, which is unknown if that one does not execute the instruction. */
export function shuffle(value: Vector, from: Vector, executing: number): Vector {
  const result = new Vector(from.spread)
  result.unknown = from.unknown
  result.unsure = from.unsure
  for (let lane = 0; lane <= result.spread; lane++) {
    const source = from.get(lane)
    if (source < 0 || !hasLane(executing & ~value.unknown, source)) result.unknown |= result.bitOf(lane)
    else result.set(lane, value.get(source))
    if (hasLane(value.unsure, source)) result.unsure |= result.bitOf(lane)
  }
  return result
}

function reduce(join: (a: number, b: number) => number, value: Vector, lanes: number): Vector {
  if (lanes === 0 || (value.unknown & lanes) !== 0) return Vector.of(null)
  let total = value.get(lowestLane(lanes))
  for (let lane = lowestLane(lanes) + 1; lane < WARP_SIZE; lane++)
    if (hasLane(lanes, lane)) total = join(total, value.get(lane))
  const result = Vector.of(total)
  if (value.unsure & lanes) result.unsure = ALL_LANES
  return result
}

/**
 * The lanes that take part in an instruction. `voters` is 0 if some lanes may be missing from the run, which makes a
 * reduction unknown.
 */
export interface Participants {
  readonly lanes: number
  readonly executing: number
  readonly voters: number
}

/** Computes a value from its inputs. Returns null for one that needs more than those, such as a load. */
export function computed(value: Value, inputs: readonly Vector[], lanes: Participants): Vector | null {
  switch (value.kind) {
    case 'operation':
      return operate(value.operation, sharedLoops(inputs.length), inputs, IN_ORDER[inputs.length]!, lanes.lanes)
    case 'select':
      return choose(inputs[0]!, inputs[1]!, inputs[2]!)
    case 'shuffle':
      return shuffle(inputs[0]!, inputs[1]!, lanes.executing)
    case 'reduction':
      return reduce(value.join, inputs[0]!, lanes.voters)
    default:
      return null
  }
}
