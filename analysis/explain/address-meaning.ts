import { hex } from '../../parsers/bytes/hex'
import { type Claim, claim, type Evidence } from '../model/claims'
import { exactSize } from '../model/format'

/** Nothing is ever mapped this low. */
export const NULL_PAGE_END = 1n << 20n

const WORD_RANGE = 1n << 32n

/** Mapped memory, or an allocation, from `start` up to `end`. */
export interface Extent {
  start: bigint
  end: bigint
}

/** What a bad global address can be set against. Each part is optional. */
export interface Surroundings {
  /** The pointer that the address was made from. `name` reads like "argument 0". */
  base?: { name: string; value: bigint; evidence: Evidence | null }
  /** The memory that is known to be valid. */
  valid?: readonly Extent[]
  /** What to call one of those, such as "mapping" or "allocation". */
  noun?: string
}

function contains({ start, end }: Extent, address: bigint): boolean {
  return address >= start && address < end
}

/** `+ 16 GiB`, `- 4 bytes`. */
export function signedDistance(bytes: bigint): string {
  return bytes < 0n ? `- ${exactSize(-bytes)}` : `+ ${exactSize(bytes)}`
}

function baseClaim(address: bigint, { name, value, evidence }: NonNullable<Surroundings['base']>): Claim {
  const distance = BigInt.asIntN(64, address - value)
  if (value === 0n)
    return claim(
      'derived',
      `That is ${name}, which is null${distance ? `, ${signedDistance(distance)}` : ''}.`,
      evidence,
    )
  if (distance === 0n)
    return claim('derived', `That is the value of ${name} itself, so the pointer that was passed is bad.`, evidence)
  return claim('derived', `That is ${name} ${signedDistance(distance)}.`, evidence)
}

/** The patterns that mixing 32-bit and 64-bit arithmetic leaves. */
function widthClaim(address: bigint, { base, valid = [], noun = 'mapping' }: Surroundings): Claim | null {
  const home = base ? valid.filter((extent) => contains(extent, base.value)) : valid
  if (address < WORD_RANGE && !base) {
    const whole = home
      .map(({ start }) => start - (start % WORD_RANGE) + address)
      .find((each) => home.some((extent) => contains(extent, each)))
    return whole
      ? claim(
          'suspected',
          `It is the lower half of ${hex(whole)}, which is valid: a pointer may have been cut to 32 bits.`,
        )
      : null
  }
  // Without the base's extent, only a small remainder is a telling one.
  const extents = home.length > 0 ? home : base?.value ? [{ start: base.value, end: base.value + NULL_PAGE_END }] : []
  for (const extent of extents) {
    const remainder = BigInt.asUintN(32, address - extent.start)
    const multiple = BigInt.asIntN(64, address - extent.start - remainder) / WORD_RANGE
    const isTelling = base !== undefined || extent.end - extent.start <= WORD_RANGE / 64n
    if (multiple === 0n || !isTelling || !contains(extent, extent.start + remainder)) continue
    const where = base ? `the memory of ${base.name}` : `a valid ${noun}`
    const hint =
      multiple === -1n
        ? 'an offset of 2 GiB or more may have wrapped round in a signed 32-bit integer'
        : 'a 32-bit index may have been widened with the wrong sign, or the upper half of a 64-bit one may be garbage'
    return claim(
      'suspected',
      `It lies exactly ${multiple < 0n ? -multiple : multiple} × 2^32 ${multiple < 0n ? 'below' : 'above'} ${where}: ${hint}.`,
    )
  }
  const distance = base?.value ? BigInt.asIntN(64, address - base.value) : 0n
  const hasWrapped = distance <= -(WORD_RANGE / 4n) && distance >= -(WORD_RANGE / 2n)
  return hasWrapped
    ? claim('suspected', 'An offset this far below zero is what 2 GiB or more becomes in a signed 32-bit integer.')
    : null
}

function edgeClaim(address: bigint, { valid = [], noun = 'mapping' }: Surroundings): Claim | null {
  for (const { start, end } of valid) {
    const size = exactSize(end - start)
    if (address >= end && address - end < NULL_PAGE_END)
      return claim(
        'derived',
        `It lies ${address === end ? 'just' : exactSize(address - end)} past the end of the ${size} ${noun} at ${hex(start)}.`,
      )
    if (address < start && start - address <= NULL_PAGE_END)
      return claim(
        'derived',
        `It lies ${exactSize(start - address)} before the start of the ${size} ${noun} at ${hex(start)}.`,
      )
  }
  return null
}

/** What a bad global address says about how it came about. */
export function addressMeaning(address: bigint, surroundings: Surroundings): Claim[] {
  const { base } = surroundings
  const claims = base ? [baseClaim(address, base)] : []
  if (base?.value === 0n) return claims
  if (address < NULL_PAGE_END)
    return [...claims, claim('derived', address === 0n ? 'That is a null pointer.' : `That is null + ${hex(address)}.`)]
  const pattern = edgeClaim(address, surroundings) ?? widthClaim(address, surroundings)
  return pattern ? [...claims, pattern] : claims
}
