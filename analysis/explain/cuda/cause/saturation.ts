import { magnitude } from '../../../../parsers/sorted'
import { instructionOf } from '../../../isa/address-terms'
import { opcodeOf } from '../../../isa/opcodes'
import { bitsOfFloat } from '../../../isa/values/float-formats'
import { addressAt, pointOf } from '../../../machine/dump/recovery'
import { sourceOf } from '../../../machine/trace/dependence'
import type { Term } from '../../../machine/trace/slice'
import { weakest } from '../../../model/claims'
import { fact } from '../../../model/facts'
import { sharedPlace } from './bad-index'
import { blaming, type Found, offsetIn } from './found'
import type { Inquiry } from './inquiry'
import { isLoaded, type Origin } from './origins'
import { isFloatSource } from './readings'

const MOST_CONVERSIONS = 8
/** A conversion gives one of these words for a float beyond its range. So does the top word of a 64-bit conversion. */
const EXTREMES = [0x7fffffff, -0x80000000]

const isConversion = ({ step, operation }: Term): boolean =>
  operation?.isFloat === true && opcodeOf(instructionOf(pointOf(step!))).makesInteger === true

/**
 * Explains an index that was converted from a float which no integer can hold: an infinity, a NaN, or a number that is
 * far too large.
 */
export function explainSaturation(inquiry: Inquiry, distance: bigint): Found | null {
  const { origins, step, access, dependence } = inquiry
  const { recovery, lane } = origins
  for (const term of dependence.terms.filter(isConversion).slice(-MOST_CONVERSIONS)) {
    if (term.value === null) recovery.solve(sourceOf(term), addressAt(step, access, lane))
    const held = term.vector.valueIn(term.lane)
    if (held === null || !EXTREMES.includes(held | 0)) continue
    const mended = inquiry.addressWith([sourceOf(term), 1n])
    if (2n * magnitude(BigInt.asIntN(64, mended - inquiry.start!)) > magnitude(distance)) continue

    const float = recovery.dependence([term])
    const inputs = float.sources
      .map((source) => origins.of(source))
      .filter((each) => isLoaded(each.source) && isFloatSource(float, each))
    const isWild = (value: string | null): boolean => value === null || !(Math.abs(Number(value)) < 2 ** 31)
    const wild = inputs.filter((each) => isWild(inquiry.subject(each, float).value))
    // A normal input can also produce an infinity, as in `log(0)`. Such an input is blamed if replacing it with 1.0
    // stops the conversion from saturating.
    const isMendedByOne = ({ source }: Origin): boolean =>
      source.bits === 32 && !EXTREMES.includes(Number(float.given([source, BigInt(bitsOfFloat(1))])) | 0)
    const suspects = wild.length > 0 || inputs.length > 1 ? wild : inputs.filter(isMendedByOne)
    const [guilty] = suspects.length === 1 ? suspects : []
    const subject = guilty ? inquiry.subject(guilty, float) : { place: sharedPlace(suspects), value: null }
    const confidence = weakest(
      subject.value === null ? 'suspected' : 'derived',
      inquiry.confirm(guilty ?? null, mended),
    )
    const at = inquiry.guiltyInstruction(term.step!)
    const isOwnValue = subject.value !== null && wild.length > 0
    const data = { ...subject, ...inquiry.reach, at, held: held | 0, isOwnValue }
    return blaming(
      'index',
      fact('saturated', confidence, data),
      { ...subject, source: guilty?.source },
      { offset: offsetIn(at) },
    )
  }
  return null
}
