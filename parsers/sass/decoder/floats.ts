import type { FloatStyle } from './table'

/** The number of exponent bits and of fraction bits in each format. */
const LAYOUTS: Record<FloatStyle, [number, number]> = { f16: [5, 10], bf16: [8, 7], f32: [8, 23], f64: [11, 20] }

/** Spells a float's bits as nvdisasm does: C's `%.20g`, or `%.20e` from a billion up. */
export function floatText(bits: number, style: FloatStyle): string {
  const [exponentBits, fractionBits] = LAYOUTS[style]
  const topExponent = 2 ** exponentBits - 1
  const negative = bits >>> (exponentBits + fractionBits) === 1
  const exponent = (bits >>> fractionBits) & topExponent
  const fraction = bits & (2 ** fractionBits - 1)
  if (exponent === topExponent)
    return (negative ? '-' : '+') + (fraction === 0 ? 'INF' : fraction >>> (fractionBits - 1) ? 'QNAN' : 'SNAN')
  if (exponent === 0 && fraction === 0) return negative ? '-0.0' : '0'
  const significand = fraction / 2 ** fractionBits + (exponent === 0 ? 0 : 1)
  return (negative ? '-' : '') + decimal(significand * 2 ** (Math.max(exponent, 1) - (topExponent >>> 1)))
}

function decimal(value: number): string {
  const large = value >= 1e9
  const { digits, exponent } = rounded(value, large ? 21 : 20)
  const shown = large ? digits : digits.replace(/0+$/, '')
  if (large || exponent < -4)
    return `${withPoint(shown, 1)}e${exponent < 0 ? '-' : '+'}${String(Math.abs(exponent)).padStart(2, '0')}`
  return exponent < 0 ? `0.${'0'.repeat(-exponent - 1)}${shown}` : withPoint(shown, exponent + 1)
}

function withPoint(digits: string, whole: number): string {
  return digits.length > whole ? `${digits.slice(0, whole)}.${digits.slice(whole)}` : digits.padEnd(whole, '0')
}

/** C rounds a tie to an even digit, where JavaScript rounds it up. */
function rounded(value: number, count: number): { digits: string; exponent: number } {
  // oxlint-disable-next-line oxc/number-arg-out-of-range -- the limit has been 100 since ES2018
  const long = value.toExponential(100)
  const isTieAfterEven = /^[02468]50*e/.test(long.slice(count))
  const [mantissa = '', exponent] = (isTieAfterEven ? long : value.toExponential(count - 1)).split('e')
  return { digits: mantissa.replace('.', '').slice(0, count), exponent: Number(exponent) }
}
