import { hexOrNull } from '../../../../parsers/bytes/hex'
import { present } from '../../../../parsers/lazy'
import { fact } from '../../../model/facts'
import { blaming, type Found } from './found'
import type { Inquiry } from './inquiry'
import { isArgument, isLoaded, type Origin } from './origins'

/** Finds the pointer, stride or offset that would align the address if it were a multiple of the access's size. */
export function explainMisalignment(inquiry: Inquiry): Found | null {
  const { dependence, base, others, scene } = inquiry
  const size = BigInt(scene.access.size)
  const mended = ({ source }: Origin): bigint | null => {
    const value = dependence.valueOf(source)
    return value === null || value % size === 0n ? null : dependence.given([source, value - (value % size)])
  }
  // Arguments are tried before loaded values, because a row's index can be any number, while its stride has to be a
  // multiple.
  const given = others.filter(isArgument)
  const loaded = others.filter(({ source }) => isLoaded(source))
  const guilty = present([base, ...given, ...loaded]).find((each) => (mended(each) ?? 1n) % size === 0n)
  if (!guilty) return null
  const confidence = inquiry.confirm(guilty, mended(guilty))
  const subject = guilty === base ? { place: base.place, value: hexOrNull(inquiry.start) } : inquiry.subject(guilty)
  const data = { ...subject, ...inquiry.reach, size: scene.access.size, isPointer: guilty === base }
  const formula = inquiry.formula(guilty === base ? null : guilty)
  return blaming('alignment', fact('misaligning', confidence, data), { ...subject, source: guilty.source }, { formula })
}
