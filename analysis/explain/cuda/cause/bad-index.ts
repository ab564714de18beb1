import { present } from '../../../../parsers/lazy'
import { ascending, magnitude } from '../../../../parsers/sorted'
import { floatText } from '../../../machine/arguments/values'
import type { Source } from '../../../machine/run/sources'
import { newCause, placeText, type ValuePlace } from '../../../model/causes'
import type { Confidence } from '../../../model/claims'
import { fact, type OneOf } from '../../../model/facts'
import type { LookData } from '../../../model/facts/causes'
import { FAR } from '../fault/outliers'
import { evidenceFor, type Found, type Inquiry } from './inquiry'
import { isArgument, isLoaded, type Origin } from './origins'

/** The value that sends an address astray, and others that may just as well have. */
function strayValues(inquiry: Inquiry, distance: bigint): Origin[] {
  const { dependence, others } = inquiry
  const isMost = (share: bigint | null): boolean =>
    share !== null && share * distance > 0n && 2n * magnitude(share) >= magnitude(distance)
  const size = (origin: Origin): bigint =>
    magnitude(BigInt.asIntN(origin.source.bits, dependence.valueOf(origin.source) ?? 0n))
  const moving = others
    .filter(({ source }) => isMost(inquiry.shareOf(source)))
    .sort((a, b) => ascending(size(b), size(a)))
  // Of an index and its stride, the stride is to blame only if one step of it goes astray.
  const isSound = ({ source }: Origin): boolean =>
    magnitude(distance - (inquiry.shareOf(source, 1n) ?? 0n)) < FAR / 4n || size({ source } as Origin) >= FAR / 4n
  const loaded = moving.filter(({ source }) => isLoaded(source))
  const own = loaded.filter(({ source }) => !inquiry.isCommon(source))
  const index = [...own, ...loaded].find(isSound)
  if (index) return [index]

  const unknown = others.filter(({ source }) => source.leaf.kind !== 'constant' && dependence.valueOf(source) === null)
  const rest = dependence.given(...unknown.map(({ source }): [Source, bigint] => [source, 0n]))
  if (
    unknown.length > 0 &&
    (rest === null || inquiry.address === null || isMost(BigInt.asIntN(64, inquiry.address - rest)))
  ) {
    const rising = unknown.filter(
      ({ source }) => source.leaf.kind === 'lost' || (dependence.slopeOf(source, 1n << 20n) ?? 0n) !== 0n,
    )
    return rising.length > 0 ? rising : unknown
  }
  // With a thread's or a block's index for a factor, the grid may as well be too large, or the buffer too short.
  const factors = moving.filter(({ source }) => source.leaf.kind !== 'constant')
  const given = moving.filter(isArgument)
  const unlike = given.filter((each) => !isLikeStride(each, size(each)))
  const suspects = given.length > 1 && unlike.length > 0 ? unlike : given
  return suspects.length > 0 && factors.every((each) => !isSound(each))
    ? suspects
    : moving.filter(({ source }) => source.leaf.kind === 'lost').slice(0, 1)
}

/** Of two arguments that are multiplied, a round one is the size of something, and the other counts those. */
const isLikeStride = ({ place }: Origin, value: bigint): boolean =>
  /stride|pitch/i.test(place?.name ?? '') || (value % 16n === 0n && value % 1000n !== 0n)

/** An index that is garbage is often a value of another type. */
function lookOf(value: bigint, bits: number): OneOf<LookData> | null {
  const [low, high] = [BigInt.asUintN(32, value), value >> 32n]
  const float = high === 0n && bits >= 32 ? floatText(low, 4) : ''
  if (/^-?\d{1,3}(?:\.\d{1,3})?$/.test(float) && low % 0x10000n === 0n && Number(float) !== 0)
    return { kind: 'float', data: { text: float } }
  if (high === 0n && low >= 0xffffff00n) return { kind: 'unsignedNegative', data: { value: BigInt.asIntN(32, low) } }
  const isPair = bits === 64 && high > 0n && high < 1n << 24n && low < 1n << 24n
  return isPair ? { kind: 'twoHalves', data: { low, high } } : null
}

/** Several elements of one array are told as one, whose index and value are unknown. */
export function sharedPlace(origins: readonly Origin[]): ValuePlace | null {
  const blurred = origins.map(
    ({ place }) =>
      place && {
        ...place,
        elements: place.elements.map((each, nth) =>
          origins.every((other) => other.place?.elements[nth] === each) ? each : null,
        ),
      },
  )
  return blurred.every((place) => place && placeText(place) === placeText(blurred[0] ?? place))
    ? (blurred[0] ?? null)
    : null
}

export const anyElement = (place: ValuePlace | null): ValuePlace | null =>
  place && { ...place, elements: place.elements.map((each, nth) => (nth === place.elements.length - 1 ? null : each)) }

/** The loaded or passed value that accounts for most of a distance. Null if none does. */
export function explainIndex(
  inquiry: Inquiry,
  distance: bigint,
  confidence: Confidence,
): (Found & { guilty: Origin }) | null {
  const suspects = strayValues(inquiry, distance)
  const [guilty] = suspects
  if (!guilty) return null
  const isOwn =
    suspects.length === 1 &&
    (inquiry.scene.isCulpritKnown || !isLoaded(guilty.source) || inquiry.isWarpWide(guilty.source))
  const subject = isOwn ? inquiry.subject(guilty) : { place: anyElement(sharedPlace(suspects)), value: null }
  if (!subject.place && (subject.value === null || guilty.source.leaf.kind === 'lost')) return null
  const hasRival =
    isArgument(guilty) &&
    inquiry.others.some(
      (each) => each !== guilty && isArgument(each) && inquiry.shareOf(each.source) === inquiry.shareOf(guilty.source),
    )
  const sureness = hasRival || (subject.value === null && inquiry.address === null) ? 'suspected' : confidence
  const look =
    /^\d+$/.test(subject.value ?? '') && isLoaded(guilty.source)
      ? lookOf(BigInt(subject.value!), guilty.source.bits)
      : null
  return {
    guilty,
    cause: newCause('index', sureness, subject.place, {
      value: subject.value,
      formula: isOwn ? inquiry.formula(guilty) : null,
    }),
    facts: present([
      fact('badIndex', sureness, { ...subject, ...inquiry.reach }, evidenceFor(subject.place)),
      look && fact('looksLike', 'suspected', look),
    ]),
    gaps: [],
  }
}
