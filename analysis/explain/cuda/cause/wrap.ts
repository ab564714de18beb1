import { magnitude } from '../../../../parsers/sorted'
import { computeWith } from '../../../isa/values/value'
import type { Step } from '../../../machine/executor/step'
import { type Dependence, sourceOf } from '../../../machine/trace/dependence'
import type { Term } from '../../../machine/trace/slice'
import { evaluateTerms, fitTerms } from './polynomial'

const MOST_TERMS = 400
const HALF_RANGE = 1n << 31n

/** A 32-bit result that is not what its instruction's arithmetic gives. */
export interface Wrap {
  step: Step
  exact: bigint
  /** The result as it went into the address. */
  held: bigint
  /** The address that the exact result would have given. */
  intended: bigint
}

/** Computes a sum or a product of signed inputs with no limit on its width. Null for other operations. */
function exactResult({ operation, inputs, value }: Term): bigint | null {
  const isLinear = inputs.every((input, nth) => input.value !== null && ((operation?.linearIn ?? 0) >> nth) & 1)
  if (!operation || !isLinear || value === null) return null
  const terms = fitTerms(inputs.length, 1n, 32, (probes) => BigInt(computeWith(operation, probes.map(Number))))!
  return evaluateTerms(
    terms,
    inputs.map((input) => BigInt(input.value!)),
  )
}

/**
 * Whether a word comes from an instruction that also writes a carry or an upper word. It is then half of a 64-bit
 * result, and has not overflowed.
 */
const isLowerHalf = ({ step }: Term): boolean => (step?.action?.outputs.length ?? 0) > 1

/** Says whether a word is below 2^31. A number in the code passes in any case, since it can be meant as negative. */
const isNatural = ({ value, vector }: Term): boolean => value! >= 0 || vector.id < 0

/**
 * Whether `word` is a linear function of the value `earlier`. This is tested by changing `earlier` by a few amounts,
 * and checking that `word` changes in proportion.
 */
function isLinearIn({ asRun }: Dependence, word: Term, earlier: Term): boolean {
  const rise = (step: number): number =>
    Number(asRun.with([[earlier, earlier.value! + step]]).valueOf([word])) - word.value!
  return [-100_003, 100_003].every((step) => (rise(step) | 0) === Math.imul(rise(1), step)) && (rise(1) | 0) !== 0
}

/**
 * Finds the first instruction on the way to an address whose 32-bit result did not fit and was then widened. That is a
 * signed result that passed 2^31, or an unsigned one that fell below zero. The lower half of a 64-bit sum is neither.
 */
export function findWrap(dependence: Dependence, base: bigint): Wrap | null {
  const address = dependence.value
  const distance = (from: bigint): bigint => magnitude(from - base)
  const made = dependence.terms.slice(-MOST_TERMS).flatMap((word) => {
    const exact = address === null || isLowerHalf(word) ? null : exactResult(word)
    return exact === null || (exact >= 0n && exact < HALF_RANGE) ? [] : { word, value: word.value! >>> 0, exact }
  })
  for (const { word, value, exact } of made) {
    const at = (other: number): bigint => dependence.given([sourceOf(word), BigInt(other)])
    const rise = (from: number, to: number): bigint => BigInt.asIntN(64, at(to) - at(from))
    // Check that this value is a linear part of the address. The samples go from -2^31 to -2^29, a range that is
    // increasing whether the value is signed or unsigned. They lie far apart, because a later shift or division would
    // hide a small step. `slope` is the change in the address over a step of 2^30.
    const slope = rise(-(2 ** 31), -(2 ** 30))
    const hasThatSlope = (found: bigint): boolean => 16n * magnitude(found - slope) <= slope
    if (slope <= 0n || !hasThatSlope(2n * rise(-(2 ** 30), -(2 ** 29)))) continue
    // Skip a value that contributes little to the bad offset. It may have wrapped on purpose, as a hash does.
    if (4n * magnitude(rise(0, value)) < distance(address!)) continue
    const isSigned = hasThatSlope(rise(-(2 ** 30), 0))
    const held = BigInt(isSigned ? value | 0 : value)
    const intended = address! + ((exact - held) * slope) / 2n ** 30n
    if (isSigned && exact !== held) return { step: word.step!, exact, held, intended }
    if (isSigned || exact >= 0n || distance(address!) < 2n * slope || 16n * distance(intended) >= distance(address!))
      continue
    // An unsigned value has gone below zero. In `(i - 1) * stride` with i = 0, the subtraction is to blame and not the
    // multiply, so look for the earliest negative result. It must reach this value through adds and multiplies only. A
    // negative value that went through something like `%` was probably still signed there, and so had not wrapped.
    const first = made.find(
      (each) => each.exact < 0n && each.word.inputs.every(isNatural) && isLinearIn(dependence, word, each.word),
    )
    // A subtraction is made of several terms, and the last of them is its result.
    const fall = first
      ? made.findLast((each) => each.word.step === first.word.step && each.exact < 0n && each.word.inputs.length > 1)
      : { word, value, exact }
    if (fall) return { step: fall.word.step!, exact: fall.exact, held: BigInt(fall.value), intended }
  }
  return null
}
