/** The rounding modes: to the nearest, towards zero, down and up. */
export type Rounding = 'RN' | 'RZ' | 'RM' | 'RP'

/** A floating-point format of at most 32 bits. */
export interface Format {
  readonly bits: number
  readonly fractionBits: number
  /** The smallest number that is normal, and the largest that is finite. */
  readonly leastNormal: number
  readonly largest: number
  readonly read: (word: number) => number
  /** Gives the bits of a number, which must be one that the format holds. Every NaN gets the same bits. */
  write(value: number): number
}

const floats = new Float32Array(1)
const floatBits = new Int32Array(floats.buffer)
const doubles = new Float64Array(1)
const doubleWords = new Int32Array(doubles.buffer)

export function floatOf(word: number): number {
  floatBits[0] = word
  return floats[0]!
}

export function bitsOfFloat(value: number): number {
  floats[0] = value
  return Number.isNaN(value) ? 0x7fffffff : floatBits[0]!
}

/** The signed value of one ulp, indexed by a double's top 12 bits, which are its sign and exponent. */
const LAST_PLACES = new Float64Array(1 << 12)
for (let exponent = 0, worth = Number.MIN_VALUE; exponent < 0x7ff; worth *= exponent++ === 0 ? 1 : 2) {
  LAST_PLACES[exponent] = worth
  LAST_PLACES[exponent | 0x800] = -worth
}

/**
 * Builds a double from its two 32-bit halves, as its significand times one ulp. Storing the halves and loading them as
 * one double would stall the CPU.
 */
export function doubleOf(low: number, high: number): number {
  const exponent = high & 0x7ff00000
  const whole = ((high & 0xfffff) | (exponent === 0 ? 0 : 0x100000)) * 0x1_0000_0000 + (low >>> 0)
  if (exponent !== 0x7ff00000) return whole * LAST_PLACES[high >>> 20]!
  return whole !== 0x10_0000_0000_0000 ? NaN : high < 0 ? -Infinity : Infinity
}

/** The upper 32 bits of the NaN that the GPU gives for an invalid operation on doubles, such as 0 × infinity. */
export const DOUBLE_NAN = 0xfff80000 | 0

export function wordOfDouble(value: number, word: number): number {
  doubles[0] = value
  return doubleWords[word]!
}

/** Rounds a number's magnitude down to a power of two, by keeping only its exponent bits: -6.5 gives 4. */
const binadeOf = (value: number): number => doubleOf(0, wordOfDouble(value, 1) & 0x7ff00000)
const isNegative = (value: number): boolean => wordOfDouble(value, 1) < 0

/** Without `hasInfinity`, the top exponent holds ordinary numbers too, and only all ones is NaN. */
function smallFormat(exponentBits: number, fractionBits: number, hasInfinity = true): Format {
  const [sign, unit] = [1 << (exponentBits + fractionBits), 1 << fractionBits]
  const leastNormal = 2 ** (2 - (1 << (exponentBits - 1)))
  const rebias = wordOfDouble(leastNormal, 1) - (1 << 20)
  const end = hasInfinity ? sign - unit : sign - 1
  function read(word: number): number {
    const size = word & (sign - 1)
    // Shifted into place, a normal number's exponent and fraction are those of a double with another bias.
    const finite = size < unit ? (leastNormal * size) / unit : doubleOf(0, (size << (20 - fractionBits)) + rebias)
    return (size < end ? finite : size === end && hasInfinity ? Infinity : NaN) * (word & sign ? -1 : 1)
  }
  function write(value: number): number {
    if (Number.isNaN(value)) return sign - 1
    const size = Math.abs(value)
    const normal = size === Infinity ? end : (wordOfDouble(size, 1) - rebias) >> (20 - fractionBits)
    const bits = size < leastNormal ? (size / leastNormal) * unit : normal
    return bits | (isNegative(value) ? sign : 0)
  }
  return { bits: 1 + exponentBits + fractionBits, fractionBits, leastNormal, largest: read(end - 1), read, write }
}

export const FORMATS = {
  F32: {
    bits: 32,
    fractionBits: 23,
    leastNormal: 2 ** -126,
    largest: floatOf(0x7f7fffff),
    read: floatOf,
    write: bitsOfFloat,
  },
  F16: smallFormat(5, 10),
  BF16: smallFormat(8, 7),
  E5M2: smallFormat(5, 2),
  E4M3: smallFormat(4, 3, false),
} satisfies Record<string, Format>

/** Flushes a subnormal number to zero and keeps its sign, as `.FTZ` does. */
export const flushed = (value: number, { leastNormal }: Format): number =>
  Math.abs(value) < leastNormal ? value / Infinity : value

/** Clamps a number to the range from 0 to 1, and turns a NaN into 0, as `.SAT` does. */
export const saturated = (value: number): number => (value > 0 ? Math.min(value, 1) : 0)

export function nearestEven(value: number): number {
  const up = Math.round(value)
  return up - value === 0.5 && up % 2 !== 0 ? up - 1 : up
}

const roundsOutwards = (rounding: Rounding, isBelowZero: boolean): boolean => rounding === (isBelowZero ? 'RM' : 'RP')

/** Rounds `value + error` to a format. `error` is what a double could not hold, and only its sign counts. */
export function rounded(value: number, error: number, format: Format, rounding: Rounding): number {
  // `Math.fround` is enough unless the double lies exactly halfway between two floats, where `error` breaks the tie.
  // The lowest 28 bits of such a double are all zero.
  if (format.bits === 32 && rounding === 'RN' && (error === 0 || wordOfDouble(value, 0) << 4 !== 0))
    return Math.fround(value)
  if (!Number.isFinite(value) || value === 0) return value
  const sign = Math.sign(value)
  const size = value * sign
  const excess = Math.sign(error) * sign
  // Just below a power of two, an ulp is half as large.
  const binade = binadeOf(size) / (excess < 0 && size === binadeOf(size) ? 2 : 1)
  const step = Math.max(binade, format.leastNormal) / (1 << format.fractionBits)
  const steps = size / step
  const below = Math.floor(steps)
  const isOutwards = roundsOutwards(rounding, sign < 0)
  let count = below + Number(isOutwards && (steps > below || excess > 0))
  if (rounding === 'RN') count = steps - below === 0.5 && excess !== 0 ? below + Number(excess > 0) : nearestEven(steps)
  else if (!isOutwards && steps === below && excess < 0) count--
  const overflow = rounding === 'RN' || isOutwards ? Infinity : format.largest
  return sign * (count * step > format.largest ? overflow : count * step)
}

/** `a × b + c`, rounded once. A double holds the product exactly, and the error of the sum can be worked out. */
export function fused(a: number, b: number, c: number, format: Format, rounding: Rounding): number {
  const sum = a * b + c
  const nearest = Math.fround(sum)
  // Rounding to a double and then to a float is wrong only if the double lies exactly halfway between two floats. The
  // lowest 28 bits of such a double are all zero. The slow case has a function of its own, so that V8 can inline this
  // one.
  const isSafe = format.bits === 32 && rounding === 'RN' && (nearest === sum || wordOfDouble(sum, 0) << 4 !== 0)
  return isSafe ? nearest : fusedWithError(a * b, c, format, rounding)
}

function fusedWithError(product: number, c: number, format: Format, rounding: Rounding): number {
  // When rounding down, `x + -x` must give -0 and not +0. Negating the terms and the sum achieves that.
  const sum = rounding === 'RM' ? -(-product - c) : product + c
  return rounded(sum, errorOfSum(product, c, sum) || 0, format, rounding)
}

/** A finite double as a whole number times a power of two. */
export function exactParts(value: number): [whole: bigint, power: number] {
  const [low, high] = [wordOfDouble(value, 0), wordOfDouble(value, 1)]
  const exponent = (high >>> 20) & 0x7ff
  const whole = (BigInt((high & 0xfffff) | (exponent ? 0x100000 : 0)) << 32n) | BigInt(low >>> 0)
  return [value < 0 ? -whole : whole, Math.max(exponent, 1) - 1075]
}

/** `whole × 2^power`, rounded to a double. */
export function roundedDouble(whole: bigint, power: number, rounding: Rounding): number {
  const size = whole < 0n ? -whole : whole
  const digits = size.toString(16)
  const length = 4 * digits.length + 28 - Math.clz32(Number.parseInt(digits[0]!, 16))
  const dropped = Math.max(0, length - 53, -1074 - power)
  const [kept, twiceRest] = [size >> BigInt(dropped), BigInt.asUintN(dropped, size) << 1n]
  const isOutwards = roundsOutwards(rounding, whole < 0n)
  const goesUp = rounding === 'RN' ? twiceRest + (kept & 1n) > 1n << BigInt(dropped) : isOutwards && twiceRest > 0n
  const half = Math.trunc((power + dropped) / 2)
  const result = Number(kept + BigInt(goesUp && twiceRest > 0n)) * 2 ** half * 2 ** (power + dropped - half)
  return (whole < 0n ? -1 : 1) * (rounding === 'RN' || isOutwards ? result : Math.min(result, Number.MAX_VALUE))
}

/** Gives the rounding error of the floating-point sum of two doubles (the TwoSum algorithm). */
function errorOfSum(a: number, b: number, sum: number): number {
  const taken = sum - a
  return a - (sum - taken) + (b - taken)
}

/** The upper 26 bits of a double, so that the product of two such parts is exact. */
function upperPart(value: number): number {
  const scaled = value * (2 ** 27 + 1)
  return scaled - (scaled - value)
}

/**
 * While a product lies between these magnitudes, `fusedModerate` can find its rounding error without overflow or
 * underflow.
 */
const [LEAST_MODERATE, MOST_MODERATE] = [2 ** -900, 2 ** 990]

/** A term that is smaller than another by this factor is far below half an ulp of the other. */
const NEGLIGIBLE = 2 ** -60

/**
 * Computes `a × b + c`, rounded to nearest, by Boldo and Melquiond's algorithm: the rounding errors of the product and
 * of the sum are added up and rounded to odd.
 */
function fusedModerate(a: number, b: number, c: number): number {
  const product = a * b
  const x = upperPart(a)
  const y = upperPart(b)
  const productError = x * y - product + x * (b - y) + (a - x) * y + (a - x) * (b - y)
  const sum = product + c
  if (productError === 0) return sum
  const sumError = errorOfSum(product, c, sum)
  const rest = sumError + productError
  const restError = errorOfSum(sumError, productError, rest)
  return sum + (restError === 0 ? rest : roundedToOdd(rest, restError))
}

/**
 * Rounds the inexact result `value + error` to odd: of the two doubles around it, gives the one whose last bit is 1.
 */
function roundedToOdd(value: number, error: number): number {
  const low = wordOfDouble(value, 0)
  const high = wordOfDouble(value, 1)
  if (low & 1) return value
  return error > 0 === value > 0 ? doubleOf(low + 1, high) : doubleOf(low - 1, low === 0 ? high - 1 : high)
}

/** `a × b + c` of doubles, rounded once. */
export function fusedDouble(a: number, b: number, c: number, rounding: Rounding): number {
  const size = Math.abs(a * b)
  const isModerate = size > LEAST_MODERATE && size + Math.abs(a) + Math.abs(b) + Math.abs(c) < MOST_MODERATE
  return isModerate && rounding === 'RN' ? fusedModerate(a, b, c) : fusedUnusual(a, b, c, rounding)
}

function fusedUnusual(a: number, b: number, c: number, rounding: Rounding): number {
  const isPlain = rounding === 'RN' && (b === 1 || Object.is(c, -0))
  if (isPlain || !Number.isFinite(a) || !Number.isFinite(b) || a === 0 || b === 0)
    return rounding === 'RM' ? -(-a * b - c) : a * b + c
  if (!Number.isFinite(c)) return c
  if (rounding === 'RN') {
    const product = a * b
    if (c === 0) return product
    if (Math.abs(product) < Math.abs(c) * NEGLIGIBLE) return c
  }
  const [[first, firstPower], [second, secondPower], [addend, addendPower]] = [
    exactParts(a),
    exactParts(b),
    exactParts(c),
  ]
  const power = c === 0 ? firstPower + secondPower : Math.min(firstPower + secondPower, addendPower)
  const sum = ((first * second) << BigInt(firstPower + secondPower - power)) + (addend << BigInt(addendPower - power))
  return sum === 0n ? (rounding === 'RM' ? -0 : 0) : roundedDouble(sum, power, rounding)
}

/**
 * Gives the signed zero that can be added to any product, even a zero one, without changing it in this rounding mode.
 */
export const neutralZero = (rounding: Rounding): number => (rounding === 'RM' ? 0 : -0)

/** Gives the minimum or the maximum. If only one input is NaN, the result is the other, unless `keepsNan` is set. */
export function extremeOf(a: number, b: number, isLeast: boolean, keepsNan: boolean): number {
  if (!keepsNan && (Number.isNaN(a) || Number.isNaN(b))) return Number.isNaN(a) ? b : a
  return isLeast ? Math.min(a, b) : Math.max(a, b)
}

/**
 * Compares two floats. `relation` is a mask of the orderings for which the result is 1 (see `RELATIONS` and
 * `UNORDERED`).
 */
export const floatsRelate = (relation: number, a: number, b: number): number =>
  (relation >> (a < b ? 0 : a === b ? 1 : a > b ? 2 : 3)) & 1
