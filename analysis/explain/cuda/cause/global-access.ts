import { hexOrNull } from '../../../../parsers/bytes/hex'
import { magnitude } from '../../../../parsers/sorted'
import { NULL_PAGE_END } from '../../../machine/address-space'
import { type Confidence, weakest } from '../../../model/claims'
import { fact } from '../../../model/facts'
import type { PointerDefect } from '../../../model/facts/causes'
import { FAR, LARGEST_BUFFER, MAPPING_GRAIN, pieceOf } from '../fault/outliers'
import { explainIndex, movesMost } from './bad-index'
import { explainChosenIndex } from './chosen-index'
import { explainExtent } from './extent'
import { blaming, evidenceFor, type Found, offsetIn, resting, withoutCause } from './found'
import type { Inquiry } from './inquiry'
import { limitsOf } from './limit'
import { isArgument, isCoordinate, isLoaded, zeroed } from './origins'
import { defectOf } from './pointer-defect'
import { explainSaturation } from './saturation'
import { findWrap } from './wrap'

/**
 * Blames the pointer itself. Any sound pointer would mend the address, so the check is only that this pointer gives it.
 */
function badPointer(inquiry: Inquiry, defect: PointerDefect, proposed: Confidence): Found {
  const { array, start, base } = inquiry
  const subject = { place: array, value: hexOrNull(start) }
  const confidence = weakest(proposed, base ? inquiry.confirm(base, null) : 'suspected')
  const told = fact('badPointer', confidence, { ...subject, defect })
  return blaming('pointer', told, { ...subject, source: base?.source }, { formula: inquiry.formula(null) })
}

/** A wrap is the cause if the address that was meant is a plausible one. Otherwise the index was bad before it wrapped. */
function overflow(inquiry: Inquiry, start: bigint): Found | null {
  const { dependence, scene, others } = inquiry
  const wrap = findWrap(dependence, start)
  if (!wrap) return null
  const { intended, exact, held, step } = wrap
  const loaded = others.find(({ source }) => isLoaded(source) && inquiry.shareOf(source) !== 0n)
  const isMapped = (address: bigint): boolean => scene.space.ownerOf(address).kind === 'mapping'
  const isMeant = isMapped(start) ? isMapped(intended) : intended - start < LARGEST_BUFFER && exact < 1n << 32n
  if (loaded && !isMeant) return null
  // If the buffer's size is unknown, the wrap alone shows the mistake. It is only suspected if a loaded value may be
  // wrong instead.
  const confidence = weakest(
    loaded && !isMapped(start) ? 'suspected' : 'derived',
    inquiry.confirm(null, isMapped(start) && exact > 0n ? intended : null),
  )
  const at = inquiry.guiltyInstruction(step)
  const data = { ...inquiry.reach, at, exact, held, loaded: loaded ? inquiry.subject(loaded) : null }
  const more = { offset: offsetIn(at), formula: inquiry.formula(null) }
  return blaming('overflow', fact('wrapped', confidence, data), { value: String(exact) }, more)
}

/**
 * Explains an out-of-bounds access in which no single value is wrong: the offset comes from arguments and thread or
 * block indices, or from a loop, and the buffer is too short for it. Returns null if something else produced the
 * offset.
 */
function overrun(inquiry: Inquiry, distance: bigint, isPastMapping: boolean): Found | null {
  const coordinates = inquiry.others.filter(isCoordinate)
  const isByLoop = inquiry.isMovedByLoop
  // Recompute the offset with the arguments and the thread and block indices set to 0. If most of it remains, they did
  // not cause it. The remainder may be a fixed displacement, but it may also come from loaded data, such as a hash, and
  // then the launch must not be blamed.
  const rest = inquiry.addressWith(...zeroed([...coordinates, ...inquiry.others.filter(isArgument)])) - inquiry.start!
  const mayBeFixed = inquiry.others.length > 0 && !inquiry.others.some(({ source }) => isLoaded(source))
  if (!isByLoop && !mayBeFixed && 2n * magnitude(rest) > distance) return null
  const major = coordinates.filter((each) => movesMost(inquiry, each, distance))
  const factors = inquiry.others.filter((each) => isArgument(each) && movesMost(inquiry, each, distance))
  if (major.length === 0 && factors.length > 1) {
    factors.sort((a, b) => a.place!.argument! - b.place!.argument!)
    const product = { ...inquiry.reach, factors: factors.map((each) => inquiry.subject(each)) }
    const evidence = factors.map(({ place }) => evidenceFor(place))
    return withoutCause([fact('badProduct', inquiry.confirm(null, null), product, ...evidence)])
  }
  const limits = limitsOf(inquiry, major.length > 0 || isByLoop ? major : coordinates)
  const extent = !limits && major.length === 1 ? explainExtent(inquiry, major[0]!) : null
  if (extent) return extent
  // The count and the buffer disagree, and nothing tells which is wrong.
  const data = { ...inquiry.reach, limits: limits ?? [], isPastMapping, isByLoop }
  return withoutCause([fact('overran', inquiry.confirm(null, null), data, evidenceFor(inquiry.array))])
}

/**
 * Explains an access whose address is lost. Only a value that must have sent the address far away can then be named.
 */
function withoutAddress(inquiry: Inquiry): Found | null {
  const { others, dependence, scene } = inquiry
  const shares = others.map(({ source }) => inquiry.shareOf(source) ?? 0n)
  const largest = shares.reduce((most, share) => (magnitude(share) > magnitude(most) ? share : most), 0n)
  const isOpen = others.some(({ source }) => isLoaded(source) && dependence.valueOf(source) === null)
  if (isOpen && !scene.isWidespread) return explainIndex(inquiry, FAR)
  return magnitude(largest) >= MAPPING_GRAIN ? explainIndex(inquiry, largest) : null
}

/** Tells a bad pointer from a bad offset, and finds what made the offset bad. */
export function explainGlobalAccess(inquiry: Inquiry): Found | null {
  const { scene, base, array, start, address, distance } = inquiry
  const { warp } = scene.lane
  if (!base && !array) return null
  if (start === null) {
    // Where a load has overwritten the lower half of its address, the upper can still show the host's memory.
    const upper = inquiry.dependence.valueOf({ terms: inquiry.dependence.results.slice(1) })
    const isHosts = upper !== null && base && isLoaded(base.source) && defectOf(upper << 32n, warp) === 'host'
    const defect = address === null ? isHosts && 'host' : defectOf(address < NULL_PAGE_END ? 0n : address, warp)
    return defect ? badPointer(inquiry, defect === 'null' ? 'garbage' : defect, 'suspected') : null
  }
  const defect = defectOf(start, warp)
  // The host's memory is valid for the GPU once it is registered, so a large index is considered before such a pointer
  // is blamed.
  if (defect && (defect !== 'host' || distance === null || magnitude(distance) < FAR))
    return badPointer(inquiry, defect, defect === 'host' ? 'suspected' : 'derived')
  if (distance === null) return withoutAddress(inquiry)
  if (!scene.isCulpritKnown && !scene.isWidespread) return null
  const isMapped = scene.space.ownerOf(start).kind === 'mapping'
  if (!isMapped && pieceOf(address!) === pieceOf(start) && distance >= 0n)
    return badPointer(inquiry, 'unmapped', 'derived')

  const arithmetic = explainSaturation(inquiry, distance) ?? overflow(inquiry, start)
  const index = arithmetic ? null : explainIndex(inquiry, distance)
  const isAstray = isMapped || distance < 0n || distance >= FAR
  if (!isAstray && scene.isWidespread && !arithmetic && (!index || !inquiry.isCommon(index.guilty.source))) {
    const isAbsent = scene.globalMemory.isWhole
    if (isAbsent || index) return badPointer(inquiry, isAbsent ? 'unmapped' : 'freedOrShort', 'suspected')
  }
  // In `table[best * stride]`, where a search such as an argmax chose `best`, the stride can look too large although
  // `best` is wrong. So check for a search before blaming an argument.
  const found =
    arithmetic ?? (index && !isArgument(index.guilty) ? index : (explainChosenIndex(inquiry, distance) ?? index))
  if (found) return resting(found, isAstray ? 'derived' : 'suspected')
  const isPlain = inquiry.others.every(({ source }) => source.leaf.kind !== 'lost')
  return isPlain && distance > 0n ? overrun(inquiry, distance, isMapped) : null
}
