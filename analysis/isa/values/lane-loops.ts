import { remember } from '../../../parsers/lazy'
import { DOUBLE_NAN } from './float-formats'
import type { Compute, DoubleOperation, Operation } from './value'

// These loops apply an operation to the chosen lanes of a warp. `ownLoops` clones them by compiling their source text
// again, so a loop must not refer to any import or variable outside its own body.

/** A 32-bit value for each lane, at `words[lane & spread]`. `spread` is 31, or 0 if all lanes share one value. */
export interface LaneWords {
  readonly words: readonly number[]
  readonly spread: number
}

type Inputs = [a: LaneWords, b: LaneWords, c: LaneWords, d: LaneWords, e: LaneWords, f: LaneWords]

const wordsOfDouble = Int32Array.of(0, 0, DOUBLE_NAN)
/**
 * `double` and `words[0..1]` are the same 8 bytes, which splits a double into its halves. `words[2]` holds
 * `DOUBLE_NAN`, because a cloned loop cannot import it.
 */
export const DOUBLE_AND_WORDS = { double: new Float64Array(wordsOfDouble.buffer, 0, 1), words: wordsOfDouble }

/** Puts each chosen lane's result into `results`. Returns a mask of the lanes whose result cannot be predicted. */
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

/**
 * Returns a mask of the lanes in which the GPU may legally give another result than the one in `results`, as with the
 * bits of a NaN.
 */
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

/**
 * Computes a double in each chosen lane, and puts its halves into `lows` and `highs`. Returns a mask of the lanes in
 * which the GPU may legally give other bits, which includes every NaN.
 */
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

/** Gives the original loops for an operation with this number of inputs. Unlike `ownLoops`, this compiles nothing. */
export const sharedLoops = (inputs: number): LaneLoops => (inputs <= 3 ? NARROW! : WIDE!)

/**
 * The clones made so far, keyed by the original loop and then by the source text of the function that the clone calls.
 */
const copies = new Map<unknown, Map<string, unknown>>()

/**
 * Gives the clone of `loop` that is reserved for functions with the source text of `callee`. That text is only a key,
 * and is never compiled.
 */
function copyFor<Loop extends (...all: never[]) => number>(loop: Loop, callee: unknown): Loop {
  const own = remember(copies, loop, () => new Map<string, unknown>())
  // V8 reuses compiled code for identical source text, so a counter in a comment makes each clone's text unique.
  // oxlint-disable-next-line typescript/no-implied-eval -- Only our own loop is compiled, never text from an input.
  const copy = (): unknown => (new Function(`return ${String(loop)} /* ${own.size} */`) as () => unknown)()
  return remember(own, String(callee), copy) as Loop
}

/**
 * Gives clones of the loops that only this kind of operation uses. V8 inlines a call only if it has always gone to the
 * same function, so the clones run faster than the shared loops once V8 has optimised them.
 */
export function ownLoops({ compute, mayDiffer, wordOf }: Operation, inputs: number): LaneLoops {
  if (wordOf) return { ...sharedLoops(inputs), doubles: copyFor(ofDoubles, wordOf.double.compute) }
  return {
    doubles: ofDoubles,
    compute: copyFor(sharedLoops(inputs).compute, compute),
    mayDiffer: mayDiffer ? copyFor(differingLanes, mayDiffer) : differingLanes,
  }
}
