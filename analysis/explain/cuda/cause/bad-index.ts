import { present } from '../../../../parsers/lazy'
import { ascending, magnitude } from '../../../../parsers/sorted'
import type { Change } from '../../../machine/trace/dependence'
import { placeText, type ValuePlace } from '../../../model/causes'
import { weakest } from '../../../model/claims'
import { fact } from '../../../model/facts'
import { blaming, type Found } from './found'
import type { Inquiry } from './inquiry'
import { lookOf } from './looks'
import { isArgument, isCoordinate, isLoaded, type Origin, zeroed } from './origins'
import { readingOf } from './readings'

/** Whether a source makes up at least half of the way from the pointer to the bad address. */
export function movesMost(inquiry: Inquiry, { source }: Origin, distance: bigint): boolean {
  const share = inquiry.shareOf(source)
  return share !== null && share * distance > 0n && 2n * magnitude(share) >= magnitude(distance)
}

/**
 * Whether the address depends on a hash of this value. The test tries 12 consecutive values, and looks for large jumps
 * of the address in both directions.
 */
function isHashed(inquiry: Inquiry, { source }: Origin, distance: bigint): boolean {
  const value = inquiry.dependence.valueOf(source)!
  const addresses = Array.from({ length: 12 }, (_, more) => inquiry.addressWith([source, value + BigInt(more)]))
  const steps = addresses.slice(1).map((address, nth) => BigInt.asIntN(64, address - addresses[nth]!))
  const jumps = steps.filter((step) => 16n * magnitude(step) > magnitude(distance))
  return [1n, -1n].every((sign) => jumps.filter((step) => sign * step > 0n).length > 1)
}

/**
 * Whether the code clamps a value to the argument `bound`, as in `min(value, bound)`, and the clamp took effect. The
 * test is that lowering the value slightly leaves the address unchanged, unless `bound` is raised too.
 */
function isClampedBy(inquiry: Inquiry, { source }: Origin, bound: Origin): boolean {
  const lowered: Change = [source, (15n * BigInt.asIntN(source.bits, inquiry.dependence.valueOf(source)!)) / 16n]
  const raised: Change = [bound.source, (1n << BigInt(bound.source.bits - 1)) - 1n]
  const matters = (...others: Change[]): boolean =>
    inquiry.addressWith(lowered, ...others) !== inquiry.addressWith(...others)
  return !matters() && matters(raised)
}

/**
 * Finds the known value that most likely sends the address astray. In a product, both factors do. An index is then
 * preferred to its stride, and a value that a thread loaded for itself to one that all threads share. The stride is
 * blamed only if an index of 1 would already go too far.
 */
function knownStrays(inquiry: Inquiry, distance: bigint): { likeliest: Origin | undefined; hasRival: boolean } {
  const { dependence, others } = inquiry
  const size = ({ source }: Origin): bigint => magnitude(BigInt.asIntN(source.bits, dependence.valueOf(source) ?? 0n))
  const rank = (each: Origin): number => (!isLoaded(each.source) ? 2 : Number(inquiry.isCommon(each.source)))
  const candidates = others.filter((each) => movesMost(inquiry, each, distance))
  const bounds = candidates.filter(isArgument)
  const isNoIndex = (each: Origin): boolean =>
    isHashed(inquiry, each, distance) ||
    (isLoaded(each.source) && bounds.some((bound) => isClampedBy(inquiry, each, bound)))
  const moving = candidates.filter((each) => !isNoIndex(each))
  const isSoundAt = ({ source }: Origin, value: bigint): boolean =>
    inquiry.isSound(inquiry.addressWith([source, value]))
  const able = moving.filter((each) => isSoundAt(each, 1n) || !isSoundAt(each, 0n))
  const some = able.length > 0 ? able : moving
  const data = some.filter((each) => isLoaded(each.source) || isArgument(each) || each.source.leaf.kind === 'lost')
  const [likeliest] = data.sort((a, b) => rank(a) - rank(b) || ascending(size(b), size(a)))
  // If one factor is a thread's or a block's index, the grid may as well be too large or the buffer too short, so no
  // value is blamed.
  if (!likeliest || (!isLoaded(likeliest.source) && some.some(isCoordinate)))
    return { likeliest: undefined, hasRival: false }
  // Of two arguments that are multiplied, nothing in the code tells which is the count and which the size.
  if (isArgument(likeliest) && data.length > 1) return { likeliest: undefined, hasRival: false }
  // If the offset is `i * stride` in a loop, the trip count is as likely to be wrong as the stride, so blame neither.
  if (isArgument(likeliest) && inquiry.isMovedByLoop) return { likeliest: undefined, hasRival: false }
  const isDoubtful = isArgument(likeliest) && (inquiry.earlier.length > 0 || moving.length < candidates.length)
  const isRival = (each: Origin): boolean =>
    each !== likeliest && (rank(each) === rank(likeliest) || size(each) > size(likeliest))
  return { likeliest, hasRival: isDoubtful || data.some(isRival) }
}

/** Finds the values that the dump lacks, if the address would be sound without their share. */
function unknownStrays({ dependence, others, address }: Inquiry, distance: bigint): Origin[] {
  const unknown = others.filter(({ source }) => source.leaf.kind !== 'constant' && dependence.valueOf(source) === null)
  const share = address === null ? distance : BigInt.asIntN(64, address - dependence.given(...zeroed(unknown)))
  if (share * distance <= 0n || 2n * magnitude(share) < magnitude(distance)) return []
  const rising = unknown.filter(
    ({ source }) => source.leaf.kind === 'lost' || dependence.slopeOf(source, 1n << 20n) !== 0n,
  )
  return rising.length > 0 ? rising : unknown
}

/** Gives one name for several elements of one array, with the index left unknown. Null if they are not of one array. */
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

/**
 * Proposes the loaded or passed value that accounts for most of the address's distance from its pointer, and checks it.
 * Null if no value does.
 */
export function explainIndex(inquiry: Inquiry, distance: bigint): (Found & { guilty: Origin }) | null {
  const { likeliest, hasRival } = knownStrays(inquiry, distance)
  const unknown = likeliest && isLoaded(likeliest.source) ? [] : unknownStrays(inquiry, distance)
  const suspects = unknown.length > 0 ? unknown : present([likeliest])
  const [guilty] = suspects
  if (!guilty) return null
  const { source } = guilty
  const isOwn =
    suspects.length === 1 && (inquiry.scene.isCulpritKnown || !isLoaded(source) || inquiry.isWarpWide(source))
  const subject = isOwn ? inquiry.subject(guilty) : { place: anyElement(sharedPlace(suspects)), value: null }
  if (!subject.place && (subject.value === null || source.leaf.kind === 'lost')) return null

  const confidence = weakest(
    isOwn && !(hasRival && guilty === likeliest) ? 'derived' : 'suspected',
    inquiry.confirm(guilty, inquiry.addressWith([source, 0n])),
  )
  const bits = isOwn && isLoaded(source) ? inquiry.dependence.valueOf(source) : null
  const integer = bits === null ? null : readingOf(inquiry.dependence, guilty, bits).integer
  const look = integer === null ? null : lookOf(bits!, source.bits, integer)
  const told = fact('badIndex', confidence, { ...subject, ...inquiry.reach })
  const found = isOwn
    ? blaming('index', told, { ...subject, source }, { formula: inquiry.formula(guilty) })
    : blaming('index', told, subject)
  return { ...found, guilty, facts: present([...found.facts, look && fact('looksLike', 'suspected', look)]) }
}
