import { magnitude } from '../../../../parsers/sorted'
import { type Dependence, sourceOf } from '../../../machine/trace/dependence'
import type { Term } from '../../../machine/trace/slice'
import { weakest } from '../../../model/claims'
import { fact } from '../../../model/facts'
import { movesMost } from './bad-index'
import { blaming, evidenceFor, type Found } from './found'
import type { Inquiry } from './inquiry'
import { isArgument, isLoaded, type Origin } from './origins'

/** Only this many of the last choices before the address are looked at, since a long search makes thousands. */
const MOST_CHOICES = 32
/** A mask or a clamp makes one or two choices. A search makes at least this many. */
const FEWEST_IN_SEARCH = 4
const LARGEST_INT = 0x7fffffff

/** Whether a choice has kept a constant of the code that a search typically starts from, because no element won. */
function isSentinel({ asRun }: Dependence, choice: Term): boolean {
  let chosen = choice
  while (chosen.choice) chosen = asRun.chosenBy(chosen)
  return chosen.inputs.length === 0 && !chosen.leaf && (chosen.value === LARGEST_INT || chosen.value === -1)
}

/** Finds the nearest value from memory that a term depends on, also through guards. */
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
  // Any other index may be a valid result of the search. Its stride or the buffer's size can then be wrong instead.
  const stride = isUnset ? undefined : moving.find((each) => isArgument(each) && !isPartOfPointer(each))
  const confidence = weakest(isUnset ? 'derived' : 'suspected', inquiry.confirm(null, addressIfZero(index)))
  const data = { ...inquiry.reach, index: index.value!, compared, stride: stride ? inquiry.subject(stride) : null }
  const told = fact('chosenIndex', confidence, data, evidenceFor(compared))
  return blaming('index', told, { value: String(index.value) })
}
