import { bitsOfFloat, FORMATS, wordOfDouble } from '../../isa/values/float-formats'

// Generated data is a function of a seed and a place, so both sides find the same without its being stored.

/** A well-stirred unsigned word that follows from two others. */
export function mix(seed: number, place: number): number {
  let word = Math.imul(seed ^ (seed >>> 15), 0x2c1b3c6d) + Math.imul(place, 0x9e3779b1)
  word = Math.imul(word ^ (word >>> 16), 0x85ebca6b)
  word = Math.imul(word ^ (word >>> 13), 0xc2b2ae35)
  return (word ^ (word >>> 16)) >>> 0
}

/** The `>>> 0` tells V8 that `random` is an unsigned integer. Without it, `%` runs as a slow floating-point `fmod`. */
const remainder = (random: number, divisor: number): number => (random >>> 0) % divisor

export const pick = <T>(items: readonly T[], random: number): T => items[remainder(random, items.length)]!

const EDGE_BYTES = [0, 1, 0x7f, 0x80, 0x81, 0xff]
const EDGE_HALVES = [0, 1, 0x7f, 0x80, 0xff, 0x100, 0x7fff, 0x8000, 0x8001, 0xfffe, 0xffff]
export const EDGE_WORDS = [
  ...EDGE_HALVES,
  31,
  32,
  33,
  63,
  64,
  0x10000,
  0x7fffffff,
  1 << 31,
  (1 << 31) + 1,
  -0x8000,
  -2,
  -1,
]
const EDGE_FLOATS = [
  0,
  -0,
  1,
  -1,
  0.5,
  1.5,
  2.5,
  2 ** -126,
  2 ** -149,
  2 ** 24,
  2 ** 31,
  2 ** 127,
  Infinity,
  -Infinity,
  NaN,
]

const EDGE_DOUBLES = [
  0,
  -0,
  1,
  -1,
  0.5,
  2.5,
  2 ** -1022,
  2 ** -1030,
  2 ** 31,
  2 ** 63,
  2 ** 1023,
  Infinity,
  -Infinity,
  NaN,
]

/** An exponent of so many bits that is often at either end of its range, where divisions and roots take their slow paths. */
function anyExponent(random: number, bits: number): number {
  const [near, most] = [(random >>> 4) % (1 << ((random >>> 16) % 6)), (1 << bits) - 2]
  return pick([near, most - near, most / 2 + near, most / 2 - near, (random >>> 4) % most], random)
}

const withExponent = (random: number, bits: number): number =>
  (random & ~(((1 << bits) - 1) << (31 - bits))) | (anyExponent(mix(random, 1), bits) << (31 - bits))

/** Quarters from -4 to 4. Their products are exact, so it makes no difference whether ptxas fuses them. */
export const exactNumber = (random: number): number => (remainder(random, 33) - 16) / 4

const twoHalves = (half: (random: number) => number, random: number): number =>
  (half(random & 0xffff) & 0xffff) | (half(random >>> 16) << 16)

/** Uniform words alone miss most faults, which show at the edge of some width or beside a number of the kernel's own. */
function mixedWord(random: number, constants: readonly number[]): number {
  const other = mix(random, 1)
  switch (remainder(random, 12)) {
    case 0:
    case 1:
      return pick(EDGE_WORDS, other)
    case 2:
      return twoHalves((bits) => pick(EDGE_HALVES, bits), other)
    case 3:
      return [0, 8, 16, 24].reduce((word, shift) => word | (pick(EDGE_BYTES, (other >>> shift) & 0xff) << shift), 0)
    case 4:
    case 5:
      return pick(constants, other) + pick([0, 0, 1, -1], other >>> 16)
    case 6:
      return remainder(other, 33) - 16
    case 7:
      return other >> ((random >>> 8) % 32)
    case 8:
      return (1 << other) - ((other >>> 8) & 1)
    default:
      return other
  }
}

type Generator = (random: number, isUpper: boolean, constants: readonly number[]) => number

/** What a buffer can be filled with. `isUpper` tells the words that would be the upper half of a 64-bit value. */
export const FILLINGS = {
  mixed: (random, _, constants) => mixedWord(random, constants),
  indices: (random) => remainder(random, 64),
  longIndices: (random, isUpper) => (isUpper ? 0 : remainder(random, 64)),
  signed: (random) => remainder(random, 33) - 16,
  fewIndices: (random, isUpper) => (isUpper ? 0 : remainder(random, 3)),
  flags: (random) => (remainder(random, 3) === 0 ? 0 : (random >>> 8) & 0x01010101),
  uniform: (random) => random,
  exactFloats: (random) => bitsOfFloat(exactNumber(random)),
  exactDoubles: (random, isUpper) => (isUpper ? upperOfDouble(exactNumber(random)) : 0),
  exactHalves: (random) => twoHalves((bits) => FORMATS.F16.write(exactNumber(bits)), random),
  exactBfloats: (random) => twoHalves((bits) => FORMATS.BF16.write(exactNumber(bits)), random),
  floats: (random) =>
    remainder(random, 8) === 0
      ? bitsOfFloat(pick(EDGE_FLOATS, random >>> 8))
      : bitsOfFloat(((mix(random, 1) | 0) / 2 ** 31) * (1 << ((random >>> 8) % 8))),
  wideFloats: (random) => withExponent(random, 8),
  wideDoubles: (random, isUpper) => {
    if (!isUpper) return remainder(random, 3) === 0 ? 0 : random
    return remainder(random, 8) === 0 ? upperOfDouble(pick(EDGE_DOUBLES, random >>> 8)) : withExponent(random, 11)
  },
  zeros: () => 0,
} satisfies Record<string, Generator>

export type Filling = keyof typeof FILLINGS

export const upperOfDouble = (value: number): number => wordOfDouble(value, 1)
