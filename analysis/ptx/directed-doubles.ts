import { exactParts, roundedDouble, type Rounding } from '../isa/values/float-formats'

// JavaScript rounds only to nearest, so the other rounding modes are computed with BigInts. The lowest bit of each
// result is a sticky bit: it is set if there was a remainder, which is all that rounding needs to know about it.

/**
 * The significand is shifted left by this much, so that even the smallest subnormal gives a result with more bits than
 * a double holds. The number is even, because the square root halves the exponent.
 */
const SPARE_BITS = 128

const isOrdinary = (value: number): boolean => value !== 0 && Number.isFinite(value)

function quotient(a: number, b: number, rounding: Rounding): number {
  if (!isOrdinary(a) || !isOrdinary(b)) return a / b
  const [[dividend, upper], [divisor, lower]] = [exactParts(Math.abs(a)), exactParts(Math.abs(b))]
  const scaled = dividend << BigInt(SPARE_BITS)
  const size = (scaled / divisor) | BigInt(scaled % divisor !== 0n)
  return roundedDouble(a < 0 === b < 0 ? size : -size, upper - lower - SPARE_BITS, rounding)
}

function root(a: number, rounding: Rounding): number {
  if (!isOrdinary(a) || a < 0) return Math.sqrt(a)
  const [whole, power] = exactParts(a)
  const shift = SPARE_BITS + (power & 1)
  const scaled = whole << BigInt(shift)
  // Newton's method converges to the integer square root from any starting value above it.
  let size = BigInt(Math.ceil(1.001 * Math.sqrt(Number(scaled))))
  while (size * size > scaled) size = (size + scaled / size) >> 1n
  return roundedDouble(size | BigInt(size * size !== scaled), (power - shift) / 2, rounding)
}

/** The double-precision operations that PTX can round in any direction, keyed by opcode. */
export const DIRECTED_DOUBLES: Record<string, (a: number, b: number, rounding: Rounding) => number> = {
  div: quotient,
  rcp: (a, _, rounding) => quotient(1, a, rounding),
  sqrt: (a, _, rounding) => root(a, rounding),
}
