import { magnitude } from '../../../../parsers/sorted'
import { type Dependence, sourceOf } from '../../../machine/trace/dependence'
import type { Term } from '../../../machine/trace/slice'
import { weakest } from '../../../model/claims'
import { fact } from '../../../model/facts'
import { movesMost } from './bad-index'
import { blaming, evidenceFor, type Found } from './found'
import type { Inquiry } from './inquiry'
import { isArgument, isLoaded, type Origin } from './origins'

/**
 * A "choice" is a select or a predicated move. A search such as an argmax can execute thousands, so only the last this
 * many before the access are examined.
 */
const MOST_CHOICES = 32
/** It takes at least this many choices to count as a search, since a mask or a clamp makes only one or two. */
const FEWEST_IN_SEARCH = 4
const LARGEST_INT = 0x7fffffff

/**
 * Whether a search's result is still its initial value, the literal -1 or INT_MAX, which means that no element matched.
 */
function isSentinel({ asRun }: Dependence, choice: Term): boolean {
  let chosen = choice
  while (chosen.choice) chosen = asRun.chosenBy(chosen)
  return chosen.inputs.length === 0 && !chosen.leaf && (chosen.value === LARGEST_INT || chosen.value === -1)
}

/** Finds the nearest memory load that a value depends on, either as an operand or through a predicate. */
function loadBehind(term: Term): Term | undefined {
  const reached = new Set([term])
  for (const each of reached) {
    if (each.leaf?.kind === 'memory') return each
    for (const input of each.inputs) reached.add(input)
  }
}

/** Explains an index that was not computed from loaded values, but chosen by comparing them, as in an argmax. */
export function explainChosenIndex(inquiry: Inquiry, distance: bigint): Found | null {
  const { dependence, origins, base, array, start } = inquiry
  const dataChoices = dependence.terms
    .filter(({ choice }) => choice)
    .slice(-MOST_CHOICES)
    .filter(({ inputs: [condition] }) => loadBehind(condition!))
  const addressIfZero = (term: Term): bigint => inquiry.addressWith([sourceOf(term), 0n])
  const index = dataChoices.findLast(
    (term) => term.value !== null && 2n * magnitude(addressIfZero(term) - start!) <= magnitude(distance),
  )
  if (!index) return null
  const unloaded = dependence.sources.filter((source) => !isLoaded(source) && source !== base?.source)
  const moving = unloaded.map((source) => origins.of(source)).filter((each) => movesMost(inquiry, each, distance))
  const followsBlock = moving.some(({ place }) => place?.name?.startsWith('blockIdx'))
  const isUnset = isSentinel(dependence, index)
  const isSearch = dataChoices.length >= FEWEST_IN_SEARCH && !followsBlock
  if (!isSearch && !(isUnset && index.value === LARGEST_INT)) return null

  const { place } = origins.of(sourceOf(loadBehind(index.inputs[0]!)!))
  const compared = place && { ...place, elements: place.elements.slice(0, -1), members: place.members?.slice(0, -1) }
  const isPartOfPointer = ({ place }: Origin): boolean =>
    place!.argument === array?.argument && place!.byte === array.byte
  // If the search did find an element, its index may be valid, and the stride that multiplies it may be wrong. So the
  // stride is named too.
  const stride = isUnset ? undefined : moving.find((each) => isArgument(each) && !isPartOfPointer(each))
  const confidence = weakest(isUnset ? 'derived' : 'suspected', inquiry.confirm(null, addressIfZero(index)))
  const data = { ...inquiry.reach, index: index.value!, compared, stride: stride ? inquiry.subject(stride) : null }
  const told = fact('chosenIndex', confidence, data, evidenceFor(compared))
  return blaming('index', told, { value: String(index.value) })
}
