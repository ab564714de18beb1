import { apply, ONE, type Operation, type Value, ZERO } from '../isa/values/value'
import { carryOf, inverted, multiplyAdd, multiplyAddUpper, sum } from '../isa/values/words'

// Arithmetic on integers of one or two 32-bit words, lowest word first. A result has as many words as the first
// operand.

export function added([a, aHigh]: readonly Value[], [b, bHigh = ZERO]: readonly Value[], carry = ZERO): Value[] {
  const low = sum(a!, b!, carry)
  return aHigh ? [low, sum(aHigh, bHigh, carryOf(a!, b!, carry))] : [low]
}

export function carryOfSum([a, aHigh]: readonly Value[], [b, bHigh]: readonly Value[], carry: Value): Value {
  const lower = carryOf(a!, b!, carry)
  return aHigh ? carryOf(aHigh, bHigh!, lower) : lower
}

const DIFFERENCE: Operation = { compute: (a, b) => (a - b) | 0, linearIn: 0b11 }

export function subtracted(a: readonly Value[], b: readonly Value[]): Value[] {
  return a.length === 1 ? [apply(DIFFERENCE, a[0]!, b[0]!)] : added(a, b.map(inverted), ONE)
}

export const negated = (words: readonly Value[]): Value[] => subtracted([ZERO, ZERO].slice(0, words.length), words)

/** The lower half of `a × b + c`. */
export function multiplied([a, aHigh]: readonly Value[], [b, bHigh]: readonly Value[], c: readonly Value[]): Value[] {
  const low = multiplyAdd(a!, b!, c[0] ?? ZERO)
  if (!aHigh) return [low]
  return [low, multiplyAdd(aHigh, b!, multiplyAdd(a!, bHigh!, multiplyAddUpper(false, a!, b!, c[0], c[1])))]
}

/**
 * Applies any BigInt function to up to three integers. It is slow, so it is meant for rare instructions. `compute`
 * returns null for an undefined result.
 */
export function onIntegers(
  signed: boolean,
  operands: readonly (readonly Value[])[],
  compute: (a: bigint, b: bigint, c: bigint) => bigint | null,
): Value[] {
  const [aIsWide, bIsWide, cIsWide] = operands.map(({ length }) => length > 1)
  const whole = (low: number, high: number, isWide = false): bigint =>
    isWide ? (BigInt(signed ? high : high >>> 0) << 32n) | BigInt(low >>> 0) : BigInt(signed ? low : low >>> 0)
  const inputs = operands.flatMap(([low, high = ZERO]) => [low!, high])
  return operands[0]!.map((_, nth) =>
    apply(
      (a, aHigh, b, bHigh, c, cHigh) => {
        const result = compute(whole(a, aHigh, aIsWide), whole(b, bHigh, bIsWide), whole(c, cHigh, cIsWide))
        return result === null ? NaN : Number(BigInt.asIntN(32, nth ? result >> 32n : result))
      },
      ...inputs,
    ),
  )
}
