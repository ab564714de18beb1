import type { Dependence } from '../../../machine/run/sources'
import { Trial, type Values } from '../../../machine/run/values'
import { inputsOf, type Step, type Word } from '../../../machine/run/words'
import { evaluateTerms, fitTerms } from './polynomial'

const MOST_INPUTS = 3
const MOST_WORDS = 400
const HALF_RANGE = 1n << 31n

/** A 32-bit result that is not what its instruction's arithmetic gives. */
export interface Wrap {
  step: Step
  exact: bigint
  /** As the address took it. */
  held: bigint
  /** What the address would have been. */
  intended: bigint
}

/** What a sum or a product of signed inputs comes to with no limit on its width. Null for other operations. */
function exactResult(word: Word, values: Values): bigint | null {
  const inputs = inputsOf(word, values)
  const real = inputs.map((input) => values.of(input))
  if (inputs.length > MOST_INPUTS || real.includes(null)) return null
  const terms = fitTerms(inputs.length, 1n, 32, (probes) => {
    const result = word.compute({
      of: (input) => Number(probes[inputs.indexOf(input)] ?? 0),
      holds: (predicate, wanted) => values.holds(predicate, wanted),
    })
    return result === null ? null : BigInt(result)
  })
  const exact =
    terms &&
    evaluateTerms(
      terms,
      real.map((value) => BigInt(value! | 0)),
    )
  return exact !== null && Number(BigInt.asUintN(32, exact)) === values.of(word) ? exact : null
}

/**
 * The first instruction on the way to an address whose result did not fit, and was then widened: a signed one that
 * passed 2^31, or an unsigned one that fell below zero. The lower half of a 64-bit sum is neither.
 */
export function findWrap({ words, quantity, recovery: { values } }: Dependence, base: bigint): Wrap | null {
  const address = quantity(values)
  const distance = (from: bigint): bigint => (from < base ? base - from : from - base)
  const made = words.slice(-MOST_WORDS).flatMap((word) => {
    const value = address !== null && word.step && !word.leaf ? values.of(word) : null
    const exact = value === null ? null : exactResult(word, values)
    return exact === null || (exact >= 0n && exact < HALF_RANGE) ? [] : { word, value: value!, exact }
  })
  for (const { word, value, exact } of made) {
    const at = (other: number): bigint => quantity(new Trial(values, new Map([[word, other]]))) ?? 0n
    const slope = BigInt.asIntN(64, at(0x1010) - at(0x1000)) / 16n
    if (slope <= 0n) continue
    const isSigned = BigInt.asIntN(64, at(0xc0000000) - at(0x40000000)) === -HALF_RANGE * slope
    const held = BigInt(isSigned ? value | 0 : value)
    const intended = address! + (exact - held) * slope
    if (isSigned && exact !== held) return { step: word.step!, exact, held, intended }
    if (
      isSigned ||
      exact >= 0n ||
      distance(address!) < HALF_RANGE * slope ||
      16n * distance(intended) >= distance(address!)
    )
      continue
    // It can have been multiplied and added to since it fell below zero.
    const fall = made.find(
      (each) => each.exact < 0n && inputsOf(each.word, values).every((input) => values.of(input)! < HALF_RANGE),
    )
    if (fall) return { step: fall.word.step!, exact: fall.exact, held: BigInt(fall.value), intended }
  }
  return null
}
