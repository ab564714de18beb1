import { magnitude } from '../../../../parsers/sorted'
import { sourceOf } from '../../../machine/trace/dependence'
import type { Term } from '../../../machine/trace/slice'
import { fact } from '../../../model/facts'
import { movesMost } from './bad-index'
import { blaming, evidenceFor, type Found } from './found'
import type { Inquiry } from './inquiry'

/** Only this many of the last choices before the address are tried, since a long search makes thousands. */
const MOST_CHOICES = 16

/** Lists the values from memory that a term depends on, also through guards, the nearest first. */
function loadsBehind(term: Term): Term[] {
  const reached = new Set([term])
  for (const { inputs } of reached) for (const input of inputs) reached.add(input)
  return [...reached].filter(({ leaf }) => leaf?.kind === 'memory')
}

/**
 * Explains an index that was not computed from loaded values, but chosen by comparing them, as in an argmax or a binary
 * search. Neither the launch nor the buffer's size is then to blame.
 */
export function explainChosenIndex(inquiry: Inquiry, distance: bigint): Found | null {
  const { dependence, origins, others, start } = inquiry
  // An address that follows the block's index is no result of a search, even if data has a say in it.
  if (others.some((each) => each.place?.name?.startsWith('blockIdx') && movesMost(inquiry, each, distance))) return null
  const choices = dependence.terms.filter(({ choice, value }) => choice && value !== null).slice(-MOST_CHOICES)
  for (const term of choices.reverse()) {
    const mended = inquiry.addressWith([sourceOf(term), 0n])
    const loads = 2n * magnitude(mended - start!) <= magnitude(distance) ? loadsBehind(term.inputs[0]!) : []
    if (loads.length === 0) continue
    const { place } = origins.of(sourceOf(loads[0]!))
    const compared = place && { ...place, elements: place.elements.slice(0, -1), members: place.members?.slice(0, -1) }
    const data = { ...inquiry.reach, index: term.value!, compared }
    const told = fact('chosenIndex', inquiry.confirm(null, mended), data, evidenceFor(compared))
    return blaming('index', told, { value: String(term.value) })
  }
  return null
}
