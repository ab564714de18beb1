import { diffArrays } from 'diff'
import { lastAtOrBefore } from '../../../parsers/sorted'

/**
 * Beyond this many edits the diff is too slow, so that range of instructions is left for the next kind of key to match.
 */
const MOST_EDITS = 1500

/** The index of an instruction on the good side, and of its counterpart on the bad side. */
export type Pair = [good: number, bad: number]

/** A key for each instruction of each side. */
export interface Keys {
  good: readonly number[]
  bad: readonly number[]
}

type Matcher = (good: readonly number[], bad: readonly number[]) => Pair[]

/** Maps each key to the index of its one occurrence, or to -1 if it has several. */
function soleIndices(keys: readonly number[]): Map<number, number> {
  const indices = new Map<number, number>()
  keys.forEach((key, index) => indices.set(key, indices.has(key) ? -1 : index))
  return indices
}

/**
 * Matches the keys that occur once on each side, and keeps the longest subsequence of them that is in order on both.
 */
const matchUnique: Matcher = (good, bad) => {
  type Link = { pair: Pair; before: Link | undefined }
  const inBad = soleIndices(bad)
  const ends: Link[] = []
  for (const [key, index] of soleIndices(good)) {
    const other = inBad.get(key) ?? -1
    if (index < 0 || other < 0) continue
    const length = lastAtOrBefore(ends, other, ({ pair }) => pair[1]) + 1
    ends[length] = { pair: [index, other], before: ends[length - 1] }
  }
  const chain: Pair[] = []
  for (let link = ends.at(-1); link; link = link.before) chain.push(link.pair)
  return chain.reverse()
}

const matchLongest: Matcher = (good, bad) => {
  // Keys that one side lacks cannot match, and would only lengthen the search.
  const shared = (keys: readonly number[], others: ReadonlySet<number>): number[] =>
    keys.flatMap((key, index) => (others.has(key) ? [index] : []))
  const [left, right] = [shared(good, new Set(bad)), shared(bad, new Set(good))]
  const changes = diffArrays(
    left.map((index) => good[index]!),
    right.map((index) => bad[index]!),
    { maxEditLength: MOST_EDITS },
  )
  const pairs: Pair[] = []
  let [atLeft, atRight] = [0, 0]
  for (const { added, removed, count } of changes ?? []) {
    if (removed) atLeft += count
    else if (added) atRight += count
    else for (let step = 0; step < count; step++) pairs.push([left[atLeft++]!, right[atRight++]!])
  }
  return pairs
}

function fillGaps(pairs: readonly Pair[], keys: Keys, match: Matcher, taken: [Set<number>, Set<number>]): Pair[] {
  const free = (from: number, to: number, side: 0 | 1): number[] =>
    Array.from({ length: to - from }, (_, step) => from + step).filter((index) => !taken[side].has(index))
  const filled: Pair[] = []
  let [goodFrom, badFrom] = [0, 0]
  for (const pair of [...pairs, [keys.good.length, keys.bad.length] satisfies Pair]) {
    if (goodFrom < pair[0] && badFrom < pair[1]) {
      const [good, bad] = [free(goodFrom, pair[0], 0), free(badFrom, pair[1], 1)]
      const found = match(
        good.map((index) => keys.good[index]!),
        bad.map((index) => keys.bad[index]!),
      )
      for (const [left, right] of found) filled.push([good[left]!, bad[right]!])
    }
    filled.push(pair)
    ;[goodFrom, badFrom] = [pair[0] + 1, pair[1] + 1]
  }
  return filled.slice(0, -1)
}

/** Pairs the unpaired instructions that have equal keys, in order of occurrence, wherever they are. */
function matchAnywhere(keys: Keys, paired: readonly Pair[]): Pair[] {
  const [good, bad] = [new Set(paired.map((pair) => pair[0])), new Set(paired.map((pair) => pair[1]))]
  const waiting = new Map<number, number[]>()
  for (let index = keys.bad.length - 1; index >= 0; index--) {
    if (bad.has(index)) continue
    const alike = waiting.get(keys.bad[index]!)
    if (alike) alike.push(index)
    else waiting.set(keys.bad[index]!, [index])
  }
  return keys.good.flatMap((key, index): Pair[] => {
    const other = good.has(index) ? undefined : waiting.get(key)?.pop()
    return other === undefined ? [] : [[index, other]]
  })
}

/** An alignment that is built up with one kind of key after another, the most exact first. A pair, once made, stays. */
export class Alignment {
  /** The pairs that are in the same order on both sides. */
  ordered: Pair[] = []
  moved: Pair[] = []

  get pairs(): Pair[] {
    return [...this.ordered, ...this.moved]
  }

  /** Pairs only instructions that lie between the same two ordered pairs. */
  extendInOrder(keys: Keys): void {
    const taken: [Set<number>, Set<number>] = [
      new Set(this.moved.map(([at]) => at)),
      new Set(this.moved.map(([, at]) => at)),
    ]
    this.ordered = fillGaps(fillGaps(this.ordered, keys, matchUnique, taken), keys, matchLongest, taken)
  }

  /** Also pairs instructions that have changed places. Returns whether it made any pair. */
  extend(keys: Keys): boolean {
    const before = this.pairs.length
    this.extendInOrder(keys)
    this.moved = this.moved.concat(matchAnywhere(keys, this.pairs))
    return this.pairs.length > before
  }
}
