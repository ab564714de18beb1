import { magnitude } from '../../../../parsers/sorted'
import { SHARED_OFFSET_MASK } from '../../../isa/abi'
import { sharedMemoryOf } from '../../../machine/dump/shared-memory'
import { sourceOf } from '../../../machine/trace/dependence'
import { fact } from '../../../model/facts'
import { FAR } from '../fault/outliers'
import { explainIndex } from './bad-index'
import { blaming, type Found } from './found'
import type { Inquiry } from './inquiry'
import { limitsOf } from './limit'
import { isArgument, isCoordinate, isLoaded, type Origin, zeroed } from './origins'

/** The driver rounds a block's shared memory up by less than this. */
const SHARED_GRAIN = 256
/** No block has more shared memory than this. */
const LARGEST_SHARED = 256n << 10n

/** Explains a sound index into shared memory, for which the launch gave too little dynamic shared memory. */
function shortShared(inquiry: Inquiry, address: bigint): Found | null {
  const { scene, dependence, others, origins } = inquiry
  const { lane, access } = scene
  const parts = sharedMemoryOf(lane.warp, origins.program.kernel)
  if (!parts || address > LARGEST_SHARED) return null
  const { fixed, dynamic: given } = parts
  const varying = others.filter(({ source: { leaf } }) =>
    leaf.kind === 'special' ? /TID|CTAID/.test(leaf.name) : leaf.kind !== 'constant',
  )
  const first = dependence.given(...zeroed(varying))
  if ((first & SHARED_OFFSET_MASK) < fixed) return null

  const isPerElement =
    access.size > 1 &&
    (limitsOf(inquiry, others.filter(isCoordinate)) ?? []).some(
      ({ value }) => Number(value) > 0 && Number(value) <= given && given - Number(value) < SHARED_GRAIN,
    )
  const data = { given, needed: Number(address) + access.size - fixed, isPerElement }
  // More memory would mend any such address, so the check is only that the sound values give it.
  return blaming('size', fact('shortShared', inquiry.confirm(null, null), data))
}

const MOST_TERMS = 40

/**
 * Explains an index past the end of a shared or local array. The index is the last value on the way that moves the
 * address by one element a step.
 */
function overrunArray(inquiry: Inquiry, space: 'shared' | 'local'): Found | null {
  const { dependence, scene, others } = inquiry
  const { size } = scene.access
  const term = dependence.terms
    .slice(-MOST_TERMS)
    .findLast((each) => dependence.slopeOf(sourceOf(each)) === BigInt(size))
  if (!term || term.value === null || size === 1) return null
  const index = BigInt(term.value)
  const confidence = inquiry.confirm(null, dependence.given([sourceOf(term), 0n]))
  const data = { ...inquiry.reach, space, index, limits: limitsOf(inquiry, others.filter(isCoordinate)) ?? [] }
  return blaming('index', fact('overrunArray', confidence, data), { value: String(index) })
}

/** Explains an address outside a block's shared memory or a thread's stack. */
export function explainOnChipAccess(inquiry: Inquiry): Found | null {
  const { address: given, scene, dependence } = inquiry
  const { space, address } = inquiry.inWindow!
  if (given === null || address === null) return scene.isWidespread ? null : explainIndex(inquiry, FAR)
  // An index is scaled by the element size. So if adding 1 to an untraced value adds exactly 1 to the address, that
  // value is taken for the array's base address.
  const isIndex = ({ source }: Origin): boolean =>
    source.leaf.kind === 'memory' || (source.leaf.kind === 'lost' && dependence.slopeOf(source) !== 1n)
  const data = inquiry.others.filter((each) => isArgument(each) || isIndex(each))
  const sound = dependence.given(...zeroed(data))
  const distance = BigInt.asIntN(32, given - sound)
  const index = distance === 0n ? null : explainIndex(inquiry, distance)
  const isOwnIndex =
    index && (isLoaded(index.guilty.source) || magnitude(distance) > LARGEST_SHARED || space === 'local')
  if (isOwnIndex) return index
  return (
    (space === 'shared' ? shortShared(inquiry, address & SHARED_OFFSET_MASK) : null) ?? overrunArray(inquiry, space)
  )
}
