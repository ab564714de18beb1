import fc from 'fast-check'
import { expect, it } from 'vitest'
import { doubleOf, exactParts, fusedDouble, roundedDouble } from '../../../analysis/isa/values/float-formats'

const SEEDED = { seed: 11, numRuns: 3000 }
const exponent = fc.oneof(fc.integer({ min: 0, max: 0x7ff }), fc.constantFrom(0, 1, 0x3ff, 0x400, 0x7fe, 0x7ff))
const fraction = fc.oneof(fc.bigInt(0n, (1n << 52n) - 1n), fc.constantFrom(0n, 1n, 1n << 51n))
const bits = fc
  .tuple(fc.boolean(), exponent, fraction)
  .map(([isNegative, power, rest]) => (BigInt(isNegative) << 63n) | (BigInt(power) << 52n) | rest)

it('reads the words of a double as the processor does', () => {
  fc.assert(
    fc.property(bits, (whole) => {
      const { buffer } = BigUint64Array.of(whole)
      expect(doubleOf(...new Int32Array(buffer))).toBe(new Float64Array(buffer)[0])
    }),
    SEEDED,
  )
})

it('rounds a fused product and sum of doubles as exact arithmetic does', () => {
  const finite = fc.oneof(
    bits.map((whole) => new Float64Array(BigUint64Array.of(whole).buffer)[0]).filter(Number.isFinite),
    fc.double({ min: -4, max: 4, noNaN: true }),
    fc.integer().map((whole) => 1 + whole * 2 ** -52),
  )
  fc.assert(
    fc.property(finite, finite, finite, fc.boolean(), (a, b, other, cancels) => {
      const c = cancels && Number.isFinite(a * b) ? -a * b : other
      const [[x, xPower], [y, yPower], [z, zPower]] = [a, b, c].map(exactParts)
      const power = Math.min(xPower + yPower, zPower)
      const exact = ((x * y) << BigInt(xPower + yPower - power)) + (z << BigInt(zPower - power))
      fc.pre(exact !== 0n)
      expect(fusedDouble(a, b, c, 'RN')).toBe(roundedDouble(exact, power, 'RN'))
    }),
    SEEDED,
  )
})
