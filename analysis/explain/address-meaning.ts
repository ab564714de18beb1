import type { Extent } from '../../parsers/cuda-core/memory'
import { present } from '../../parsers/lazy'
import { NULL_PAGE_END } from '../machine/address-space'
import { fact, type Fact } from '../model/facts'
import type { BaseName } from '../model/facts/dumps'

const WORD_RANGE = 1n << 32n

/** Mapped memory, or an allocation, from `start` up to `end`. */
/** What is known about the memory around a bad global address. Each part is optional. */
export interface Surroundings {
  /** The base pointer that the address was computed from. */
  base?: BaseName & { value: bigint }
  /** The memory that is known to be valid. */
  valid?: readonly Extent[]
  /** What to call one of the `valid` extents, such as "mapping" or "allocation". */
  noun?: string
}

function contains({ start, end }: Extent, address: bigint): boolean {
  return address >= start && address < end
}

/** Recognises the addresses that come from mixing 32-bit and 64-bit arithmetic. */
function widthFact(address: bigint, { base, valid = [], noun = 'mapping' }: Surroundings): Fact | null {
  const home = base ? valid.filter((extent) => contains(extent, base.value)) : valid
  if (address < WORD_RANGE && !base) {
    const whole = home
      .map(({ start }) => start - (start % WORD_RANGE) + address)
      .find((each) => home.some((extent) => contains(extent, each)))
    return whole ? fact('cutPointer', 'suspected', { whole }) : null
  }
  // Check whether the address is a valid one plus a multiple of 2^32. If the size of the base pointer's buffer is
  // unknown, only addresses just past that pointer count as valid.
  const extents = home.length > 0 ? home : base?.value ? [{ start: base.value, end: base.value + NULL_PAGE_END }] : []
  for (const extent of extents) {
    const remainder = BigInt.asUintN(32, address - extent.start)
    const multiple = BigInt.asIntN(64, address - extent.start - remainder) / WORD_RANGE
    const isTelling = base !== undefined || extent.end - extent.start <= WORD_RANGE / 64n
    if (multiple !== 0n && isTelling && contains(extent, extent.start + remainder))
      return fact('wordMultiple', 'suspected', { multiple, base: base ?? null, noun })
  }
  const distance = base?.value ? BigInt.asIntN(64, address - base.value) : 0n
  return distance <= -(WORD_RANGE / 4n) && distance >= -(WORD_RANGE / 2n)
    ? fact('wrappedOffset', 'suspected', null)
    : null
}

/** Derives facts about a bad global address that hint at its origin, such as being near null or just past a mapping. */
export function addressMeaning(address: bigint, surroundings: Surroundings): Fact[] {
  const { base, valid = [] } = surroundings
  const distance = BigInt.asIntN(64, address - (base?.value ?? 0n))
  const fromBase =
    base && fact('fromBase', 'derived', { base, value: base.value, distance }, { kind: 'argument', index: base.index })
  if (address < NULL_PAGE_END || base?.value === 0n)
    return present([fromBase, base?.value !== 0n && fact('nearNull', 'derived', { address })])
  const near = valid.find(({ start, end }) =>
    address < start ? start - address <= NULL_PAGE_END : address >= end && address - end < NULL_PAGE_END,
  )
  return present([
    fromBase,
    near ? fact('nearEdge', 'derived', { address, ...near }) : widthFact(address, surroundings),
  ])
}
