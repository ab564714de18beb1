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

/** One 32-bit word for each lane of a warp. The executor never changes one that it has made, so registers can share it. */
export class Vector {
  /** A bit for each lane whose word is not known. */
  unknown = 0
  /** A bit for each lane whose word may differ from the GPU's: it rests on memory that can have changed, or on an approximation. */
  unsure = 0
  /** This vector's index in the run's trace, or -1 if it is in none. */
  id = -1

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

  /** Gives those of `lanes` that are known to hold something other than 0. */
  nonZero(lanes = ALL_LANES): number {
    const { words } = this
    const known = lanes & ~this.unknown
    if (this.spread === UNIFORM) return words[0] === 0 ? 0 : known
    let mask = 0
    for (let rest = known; rest !== 0; rest &= rest - 1) if (words[lowestLane(rest)] !== 0) mask |= rest & -rest
    return mask
  }
}

export const [NEVER, ALWAYS] = [Vector.of(0), Vector.of(1)]

export const hasLane = (mask: number, lane: number): boolean => ((mask >>> lane) & 1) === 1

export function lanesIn(mask: number): number[] {
  const lanes: number[] = []
  for (let rest = mask; rest !== 0; rest &= rest - 1) lanes.push(lowestLane(rest))
  return lanes
}

export const maskOf = (lanes: Iterable<number>): number => [...lanes].reduce((mask, lane) => mask | (1 << lane), 0)
