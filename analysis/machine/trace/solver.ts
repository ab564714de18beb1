import type { Vector } from '../executor/vector'
import { firstWhere, type Source, wordChanges } from './dependence'
import type { Inference } from './inference'
import { Slice, type Term } from './slice'
import { isSure, type Quantity, valueOf } from './trace'
import { CHANGED, FILLED, GUESSED, Trial, UNSURE_LEAF } from './trial'

/** The top bits of a 64-bit index fall out of any address, and are taken to follow the sign. */
const SIGNIFICANT_BITS = 40
const MOST_WITNESSES = 48

/** A quantity that the GPU is known to have had, and that a source went into. */
interface Witness {
  terms: Term[]
  seen: bigint
  /** True if the quantity also rests on other words from memory, which the registers have not yet confirmed. */
  needsOthers: boolean
}

/** Keeps the quantities that may have been computed from `source`. Only those can tell anything about its value. */
function reachedFrom({ trace }: Inference, { terms }: Source, quantities: readonly Quantity[]): Quantity[] {
  const reached = new Uint8Array(trace.origins.length)
  for (const { vector } of terms) reached[vector.id] = 1
  const isReached = ({ id }: Vector): boolean => id >= 0 && reached[id] === 1
  for (let id = Math.min(...terms.map(({ vector }) => vector.id)); id < reached.length; id++) {
    const { inputs, forwarded, value } = trace.origins[id]!
    if (value.kind === 'load' ? forwarded?.some((each) => each && isReached(each.store.data)) : inputs.some(isReached))
      reached[id] = 1
  }
  return quantities.filter((quantity) => quantity.some(({ vector }) => isReached(vector)))
}

/** Values of a source that may give what the witnesses saw: first by the slope of those that are linear in it, then by bisection. */
function* guessesFor(
  witnesses: readonly Witness[],
  given: (value: bigint, needed?: Term[]) => Trial,
  sourceBits: number,
): Generator<bigint> {
  const [atZero, atOne] = [given(0n), given(1n)]
  for (const { terms, seen } of witnesses) {
    const [bits, zero] = [32 * terms.length, atZero.valueOf(terms)]
    const slope = BigInt.asIntN(bits, atOne.valueOf(terms) - zero)
    for (const distance of slope === 0n ? [] : [BigInt.asIntN(bits, seen - zero), BigInt.asUintN(bits, seen - zero)])
      if (distance % slope === 0n) yield distance / slope
  }
  for (const { terms, seen } of witnesses) {
    yield seen
    yield firstWhere((value) => given(value, terms).valueOf(terms) >= seen, 1n << BigInt(sourceBits - 1))
  }
}

/**
 * Settles a source that is unknown, or known only from memory, by quantities that the GPU is known to have had. Those
 * outrank memory: a value that they rule out is dropped, and a value becomes sure only if no other fits them. Returns
 * true if anything changed.
 */
export function solve(inference: Inference, source: Source, explained: Quantity, others: readonly Quantity[]): boolean {
  const slice = new Slice(inference.trace)
  const all = reachedFrom(inference, source, [explained, ...others].filter(isSure))
    .slice(0, MOST_WITNESSES)
    .map((quantity) => ({ quantity, terms: quantity.map((word) => slice.add(word)), seen: valueOf(quantity)! }))
  if (all.length === 0) return false
  const asRun = Trial.of(slice)
  const given = (value: bigint, needed?: Term[]): Trial => asRun.with(wordChanges([[source, value]]), needed)
  const held = source.terms.some(({ value }) => value === null) ? null : valueOf(source.terms)
  const probe = given(held ?? 0n)
  const witnesses = all.flatMap((each): Witness[] => {
    const flags = probe.flagsOf(each.terms)
    // The quantity that is being explained is taken to be computed as the run guessed, and its cause is marked so.
    const isUsable = flags & CHANGED && !(flags & FILLED) && (!(flags & GUESSED) || each.quantity === explained)
    return isUsable ? [{ ...each, needsOthers: (flags & UNSURE_LEAF) !== 0 }] : []
  })
  function fitsAll(some: readonly Witness[], value: bigint): boolean {
    const trial = given(value)
    return some.every(({ terms, seen }) => trial.valueOf(terms) === seen)
  }
  /**
   * Checks that no other value than `found` explains what the registers show. It tries `found` ± 1, and `found` with
   * each bit flipped. A register can hold something periodic, such as `x % n`, so each flipped value is also adjusted
   * by as much as would make that register match again.
   */
  function isOnlyFit(some: readonly Witness[], found: bigint): boolean {
    const next = given(found + 1n)
    const slopes = some.map(({ terms, seen }) => BigInt.asIntN(32 * terms.length, next.valueOf(terms) - seen))
    const nth = slopes.findIndex((slope) => slope !== 0n)
    if (nth < 0 || fitsAll(some, found - 1n)) return false
    const { terms, seen } = some[nth]!
    for (let bit = 0; bit < Math.min(source.bits, SIGNIFICANT_BITS); bit++) {
      const far = found ^ (1n << BigInt(bit))
      const steps = BigInt.asIntN(32 * terms.length, seen - given(far, terms).valueOf(terms)) / slopes[nth]!
      const back = BigInt.asUintN(source.bits, far + steps)
      if (back !== found && fitsAll(some, back)) return false
    }
    return true
  }
  function solvedBy(some: readonly Witness[]): bigint | null {
    const tried = new Set<bigint>()
    for (const guess of guessesFor(some, given, source.bits)) {
      const value = BigInt.asUintN(source.bits, guess)
      if (!tried.has(value) && fitsAll(some, value)) return isOnlyFit(some, value) ? value : null
      tried.add(value)
    }
    return null
  }
  function conclude(value: bigint | null, isOnly: boolean): boolean {
    for (const [term, word] of wordChanges([[source, value ?? 0n]]))
      inference.tell(term, value === null ? null : word, isOnly)
    inference.settle()
    return true
  }

  if (held !== null && fitsAll(witnesses, held)) return isOnlyFit(witnesses, held) && conclude(held, true)
  const alone = solvedBy(witnesses.filter(({ needsOthers }) => !needsOthers))
  if (alone !== null || held !== null) return conclude(alone, true)
  const withOthers = witnesses.some(({ needsOthers }) => needsOthers) ? solvedBy(witnesses) : null
  return withOthers !== null && conclude(withOthers, false)
}
