import { hexOrNull } from '../../../../parsers/bytes/hex'
import { present } from '../../../../parsers/lazy'
import { newCause } from '../../../model/causes'
import { fact } from '../../../model/facts'
import { evidenceFor, type Found, type Inquiry } from './inquiry'
import { isArgument, isLoaded, type Origin } from './origins'

/** The pointer, stride or offset that would align the address, if it were a multiple of the access's size. */
export function explainMisalignment(inquiry: Inquiry): Found | null {
  const { dependence, base, others, scene } = inquiry
  const size = BigInt(scene.access.size)
  const mends = ({ source }: Origin): boolean => {
    const value = dependence.valueOf(source)
    const mended = value === null || value % size === 0n ? null : dependence.given([source, value - (value % size)])
    return mended !== null && mended % size === 0n
  }
  // A row's index can be any number. It is the stride that has to be a multiple.
  const given = others.filter(isArgument)
  const loaded = others.filter(({ source }) => isLoaded(source))
  const guilty = present([base, ...given, ...loaded]).find(mends)
  if (!guilty) return null
  const subject = guilty === base ? { place: base.place, value: hexOrNull(inquiry.start) } : inquiry.subject(guilty)
  const data = { ...subject, ...inquiry.reach, size: scene.access.size, isPointer: guilty === base }
  return {
    cause: newCause('alignment', 'derived', subject.place, {
      value: subject.value,
      formula: inquiry.formula(guilty === base ? null : guilty),
    }),
    facts: [fact('misaligning', 'derived', data, evidenceFor(subject.place))],
    gaps: [],
  }
}
