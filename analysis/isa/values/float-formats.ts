export type FloatType = 'F32' | 'F64'

/** To the nearest, towards zero, down and up. */
export type Rounding = 'RN' | 'RZ' | 'RM' | 'RP'

const scratch = new DataView(new ArrayBuffer(8))
const CANONICAL_NAN = 0x7fffffff
const SMALLEST_NORMAL = 2 ** -126

export function floatOf(word: number): number {
  scratch.setUint32(0, word)
  return scratch.getFloat32(0)
}

export function bitsOfFloat(value: number): number {
  scratch.setFloat32(0, value)
  return Number.isNaN(value) ? CANONICAL_NAN : scratch.getUint32(0)
}

export function doubleOf(low: number, high: number): number {
  scratch.setUint32(0, high)
  scratch.setUint32(4, low)
  return scratch.getFloat64(0)
}

export function wordOfDouble(value: number, word: number): number {
  scratch.setFloat64(0, value)
  return scratch.getUint32(word === 0 ? 4 : 0)
}

export function halfOf(bits: number): number {
  const [exponent, fraction] = [(bits >> 10) & 31, bits & 1023]
  const finite = exponent === 0 ? fraction / 2 ** 24 : (1024 + fraction) * 2 ** (exponent - 25)
  return (exponent < 31 ? finite : fraction === 0 ? Infinity : NaN) * (bits & 0x8000 ? -1 : 1)
}

/** What `.FTZ` makes of a number too small to be normal. */
export const flushed = (value: number): number => (Math.abs(value) < SMALLEST_NORMAL ? value / Infinity : value)

/** Rounds `value + error` to a 32-bit float. `error` is what a double could not hold, and only its sign counts. */
export function rounded(value: number, error: number, rounding: Rounding): number {
  const nearest = Math.fround(value)
  const excess = Number.isFinite(value) ? value - nearest || error : 0
  if (excess === 0) return nearest
  const isOutwards = excess > 0 === (value || error) > 0
  const other = floatOf(bitsOfFloat(nearest) + (isOutwards ? 1 : -1))
  if (rounding === 'RN') return value - nearest === other - value && error * excess > 0 ? other : nearest
  return (rounding === 'RZ' ? !isOutwards : excess > 0 === (rounding === 'RP')) ? other : nearest
}

/** A finite double as a whole number times a power of two. */
function exactParts(value: number): [whole: bigint, power: number] {
  const [low, high] = [wordOfDouble(value, 0), wordOfDouble(value, 1)]
  const exponent = (high >>> 20) & 0x7ff
  const whole = (BigInt((high & 0xfffff) | (exponent ? 0x100000 : 0)) << 32n) | BigInt(low)
  return [value < 0 ? -whole : whole, Math.max(exponent, 1) - 1075]
}

/** `a × b + c`, rounded once. NaN, which reads as unknown, for a result that is too small to be normal. */
export function fusedDouble(a: number, b: number, c: number): number {
  if (![a, b].every(Number.isFinite) || a === 0 || b === 0) return a * b + c
  if (!Number.isFinite(c)) return c
  const [[first, firstPower], [second, secondPower], [addend, addendPower]] = [
    exactParts(a),
    exactParts(b),
    exactParts(c),
  ]
  const power = Math.min(firstPower + secondPower, addendPower)
  const sum = ((first * second) << BigInt(firstPower + secondPower - power)) + (addend << BigInt(addendPower - power))
  // The bits beyond 64 count only as one that says whether there are any.
  const excess = Math.max(0, sum.toString(2).length - 64)
  const kept = (sum >> BigInt(excess)) | BigInt(BigInt.asUintN(excess, sum) !== 0n)
  const half = Math.trunc((power + excess) / 2)
  const result = Number(kept) * 2 ** half * 2 ** (power + excess - half)
  return sum === 0n ? 0 : Math.abs(result) < 2 ** -1022 ? NaN : result
}
