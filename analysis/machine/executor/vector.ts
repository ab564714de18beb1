import { WARP_SIZE } from '../../isa/abi'
import { lowestLane } from '../../isa/values/words'

export const ALL_LANES = -1
/**
 * A lane's number is masked with one of these to find its word, since a uniform vector stores only one word for all
 * lanes.
 */
export const [UNIFORM, SPREAD] = [0, WARP_SIZE - 1]

/** Much of a run is unknown, so the vectors that have no known word share this array until one is set. */
const ZEROS = Array.from({ length: WARP_SIZE }, () => 0)

/**
 * Free lists of unused vectors: one for those with a single word for the warp, and one for those with a word per lane.
 * Reusing a vector is faster than allocating one.
 */
const [spareUniform, spareSpread]: [Vector[], Vector[]] = [[], []]
const MOST_SPARE = 1 << 15

/** One 32-bit word for each lane of a warp. Unless it `isPrivate`, it never changes, so registers and steps can share it. */
export class Vector {
  /** A bit for each lane whose word is not known. */
  unknown = 0
  /** A bit for each lane whose word may differ from the GPU's: it rests on memory that can have changed, or on an approximation. */
  unsure = 0
  /** This vector's index in the run's trace, or -1 if it is in none. */
  id = -1
  /** True while only one register refers to this vector, which may then be changed in place or recycled. */
  isPrivate = false

  /** The words are signed, so that V8 stores them unboxed. Such an array is many times quicker to make than an `Int32Array`. */
  constructor(
    readonly spread: number,
    public words: number[] = spread === UNIFORM ? [0] : ZEROS.slice(),
  ) {}

  /** Makes a vector with one word in all lanes. A null word makes them all unknown. */
  static of(word: number | null): Vector {
    const vector = new Vector(UNIFORM)
    if (word === null) vector.unknown = ALL_LANES
    else vector.set(0, word)
    return vector
  }

  static from(wordOf: (lane: number) => number | null): Vector {
    const vector = new Vector(SPREAD)
    for (let lane = 0; lane < WARP_SIZE; lane++) {
      const word = wordOf(lane)
      if (word === null) vector.unknown |= 1 << lane
      else vector.set(lane, word)
    }
    return vector
  }

  /**
   * Gives a vector whose words and flags the caller must set. If `reuses` is true, it may come from a free list and
   * hold old values.
   */
  static blank(spread: number, reuses: boolean): Vector {
    return (reuses ? (spread === UNIFORM ? spareUniform : spareSpread).pop() : null) ?? new Vector(spread)
  }

  static unknown(spread: number): Vector {
    const vector = new Vector(spread, ZEROS)
    vector.unknown = ALL_LANES
    return vector
  }

  /** Gives a lane's word as a signed number, which means nothing if the lane is unknown. */
  get(lane: number): number {
    return this.words[lane & this.spread]!
  }

  set(lane: number, word: number): void {
    if (this.words === ZEROS) this.words = this.spread === UNIFORM ? [0] : ZEROS.slice()
    this.words[lane & this.spread] = word | 0
  }

  copyWords({ words: from, spread }: Vector, lanes: number): void {
    const { words } = this
    for (let rest = lanes | 0; rest !== 0; rest &= rest - 1) words[lowestLane(rest)] = from[lowestLane(rest) & spread]!
  }

  /**
   * Copies some lanes of `from` into this vector, which must be private. Returns false, and changes nothing, if this
   * vector does not store 32 words of its own.
   */
  overwrite(lanes: number, from: Vector): boolean {
    if (this.spread === UNIFORM || this.words === ZEROS) return false
    this.copyWords(from, lanes & ~from.unknown)
    this.unknown = (from.unknown & lanes) | (this.unknown & ~lanes)
    this.unsure = (from.unsure & lanes) | (this.unsure & ~lanes)
    return true
  }

  /** Puts this vector on a free list, for `blank` to give out again. The caller must hold the only reference to it. */
  recycle(): void {
    this.isPrivate = false
    const spare = this.spread === UNIFORM ? spareUniform : spareSpread
    if (this.words !== ZEROS && spare.length < MOST_SPARE) spare.push(this)
  }

  /** Gives a lane's word as an unsigned number, or null if it is unknown. */
  valueIn(lane: number): number | null {
    return (this.unknown >>> lane) & 1 ? null : this.get(lane) >>> 0
  }

  /** The lanes whose word is unknown or unsure. */
  get open(): number {
    return this.unknown | this.unsure
  }

  /**
   * Gives a lane's bit in `unknown` and `unsure`. In a uniform vector all bits change together, so it gives all of
   * them.
   */
  bitOf(lane: number): number {
    return this.spread === UNIFORM ? ALL_LANES : 1 << lane
  }

  /** Does the same as `bitOf` for a mask of lanes. */
  bitsOf(lanes: number): number {
    return this.spread === UNIFORM && lanes !== 0 ? ALL_LANES : lanes
  }

  /** Gives those of `lanes` that are known to hold something other than 0. */
  nonZero(lanes = ALL_LANES): number {
    const { words } = this
    const known = lanes & ~this.unknown
    if (this.spread === UNIFORM) return words[0] === 0 ? 0 : known
    let mask = 0
    for (let lane = lowestLane(known), end = WARP_SIZE - Math.clz32(known); lane < end && known !== 0; lane++)
      mask |= Number(words[lane] !== 0) << lane
    return mask & known
  }
}

export const [NEVER, ALWAYS] = [Vector.of(0), Vector.of(1)]

export const hasLane = (mask: number, lane: number): boolean => ((mask >>> lane) & 1) === 1

export function lanesIn(mask: number): number[] {
  const lanes: number[] = []
  for (let rest = mask | 0; rest !== 0; rest &= rest - 1) lanes.push(lowestLane(rest))
  return lanes
}

export const maskOf = (lanes: Iterable<number>): number => [...lanes].reduce((mask, lane) => mask | (1 << lane), 0)
