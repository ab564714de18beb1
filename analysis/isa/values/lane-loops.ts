import { remember } from '../../../parsers/lazy'
import { DOUBLE_NAN } from './float-formats'
import type { Compute, DoubleOperation, Operation } from './value'

// These loops apply an operation to some lanes of a warp. They use nothing from outside their own bodies, because
// `ownLoops` copies them by their text.

/** A word for each lane. A lane's number is masked with `spread` to find its word. */
export interface LaneWords {
  readonly words: readonly number[]
  readonly spread: number
}

type Inputs = [a: LaneWords, b: LaneWords, c: LaneWords, d: LaneWords, e: LaneWords, f: LaneWords]

const wordsOfDouble = Int32Array.of(0, 0, DOUBLE_NAN)
/** Two views of one double, for taking it apart. A third word has the upper half of the NaN that the hardware makes. */
export const DOUBLE_AND_WORDS = { double: new Float64Array(wordsOfDouble.buffer, 0, 1), words: wordsOfDouble }

/** Puts the results for some lanes into `results`, and returns the lanes whose result is the hardware's own choice. */
type ComputeLoop = (compute: Compute, results: number[], lanes: number, ...inputs: Inputs) => number

const ofThreeInputs: ComputeLoop = (compute, results, lanes, a, b, c) => {
  const { words: aWords, spread: aSpread } = a
  const { words: bWords, spread: bSpread } = b
  const { words: cWords, spread: cSpread } = c
  let unknown = 0
  for (let rest = lanes | 0; rest !== 0; rest &= rest - 1) {
    const lane = 31 - Math.clz32(rest & -rest)
    const word = compute(aWords[lane & aSpread]!, bWords[lane & bSpread]!, cWords[lane & cSpread]!, 0, 0, 0)
    results[lane] = word | 0
    if (word !== word) unknown |= 1 << lane
  }
  return unknown
}

const ofSixInputs: ComputeLoop = (compute, results, lanes, a, b, c, d, e, f) => {
  let unknown = 0
  for (let rest = lanes | 0; rest !== 0; rest &= rest - 1) {
    const lane = 31 - Math.clz32(rest & -rest)
    const word = compute(
      a.words[lane & a.spread]!,
      b.words[lane & b.spread]!,
      c.words[lane & c.spread]!,
      d.words[lane & d.spread]!,
      e.words[lane & e.spread]!,
      f.words[lane & f.spread]!,
    )
    results[lane] = word | 0
    if (word !== word) unknown |= 1 << lane
  }
  return unknown
}

/** Returns the lanes in which another result would be as right as the one in `results`. */
function differingLanes(
  mayDiffer: NonNullable<Operation['mayDiffer']>,
  results: readonly number[],
  lanes: number,
  a: LaneWords,
  b: LaneWords,
  c: LaneWords,
  d: LaneWords,
): number {
  let differing = 0
  for (let rest = lanes | 0; rest !== 0; rest &= rest - 1) {
    const lane = 31 - Math.clz32(rest & -rest)
    const isOpen = mayDiffer(
      results[lane]!,
      a.words[lane & a.spread]!,
      b.words[lane & b.spread]!,
      c.words[lane & c.spread]!,
      d.words[lane & d.spread]!,
    )
    if (isOpen) differing |= 1 << lane
  }
  return differing
}

/** Puts both words of each lane's double into `lows` and `highs`, and returns the lanes whose double is a NaN or may differ. */
function ofDoubles(
  { compute, mayDiffer }: DoubleOperation,
  { double, words }: typeof DOUBLE_AND_WORDS,
  lows: number[],
  highs: number[],
  lanes: number,
  a: LaneWords,
  b: LaneWords,
  c: LaneWords,
  d: LaneWords,
  e: LaneWords,
  f: LaneWords,
): number {
  let differing = 0
  for (let rest = lanes | 0; rest !== 0; rest &= rest - 1) {
    const lane = 31 - Math.clz32(rest & -rest)
    const a0 = a.words[lane & a.spread]!
    const a1 = b.words[lane & b.spread]!
    const b0 = c.words[lane & c.spread]!
    const b1 = d.words[lane & d.spread]!
    const result = compute(a0, a1, b0, b1, e.words[lane & e.spread]!, f.words[lane & f.spread]!)
    double[0] = result
    const isNan = result !== result
    lows[lane] = isNan ? 0 : words[0]!
    highs[lane] = isNan ? words[2]! : words[1]!
    if (isNan || mayDiffer?.(result, a0, a1, b0, b1)) differing |= 1 << lane
  }
  return differing
}

export interface LaneLoops {
  readonly doubles: typeof ofDoubles
  readonly compute: ComputeLoop
  readonly mayDiffer: typeof differingLanes
}

const [NARROW, WIDE] = [ofThreeInputs, ofSixInputs].map((compute) => ({
  compute,
  mayDiffer: differingLanes,
  doubles: ofDoubles,
}))

/** Gives the loops that all operations with so many inputs share. */
export const sharedLoops = (inputs: number): LaneLoops => (inputs <= 3 ? NARROW! : WIDE!)

/** By loop, and then by the text of the function that a copy calls. */
const copies = new Map<unknown, Map<string, unknown>>()

/** Copies a loop, once for each kind of function that it is to call. Only the loop's own text is ever compiled. */
function copyFor<Loop extends (...all: never[]) => number>(loop: Loop, callee: unknown): Loop {
  const own = remember(copies, loop, () => new Map<string, unknown>())
  // The number in the comment keeps V8 from answering with an earlier copy out of its cache.
  // oxlint-disable-next-line typescript/no-implied-eval -- No input has any part in this text.
  const copy = (): unknown => (new Function(`return ${String(loop)} /* ${own.size} */`) as () => unknown)()
  return remember(own, String(callee), copy) as Loop
}

/**
 * Gives loops that serve only operations of this kind. V8 inlines a call only where it has always led to the same
 * function, so these are several times as fast as the shared loops, once V8 has had time to optimise them.
 */
export function ownLoops({ compute, mayDiffer, wordOf }: Operation, inputs: number): LaneLoops {
  if (wordOf) return { ...sharedLoops(inputs), doubles: copyFor(ofDoubles, wordOf.double.compute) }
  return {
    doubles: ofDoubles,
    compute: copyFor(sharedLoops(inputs).compute, compute),
    mayDiffer: mayDiffer ? copyFor(differingLanes, mayDiffer) : differingLanes,
  }
}
