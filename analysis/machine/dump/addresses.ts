import type { MemoryOperand } from '../../../parsers/sass/model'
import { addressBits, addressTerms, type CodePoint, instructionOf } from '../../isa/address-terms'
import type { MemoryUse } from '../../isa/memory-uses'
import { type Confidence, weakest } from '../../model/claims'
import { joinWords, type LaneValues } from './lane-values'

/** An address, or as much of it as could be recovered. A load often overwrites one half of its own address. */
export interface Address {
  exact: bigint | null
  /** The lowest and the highest value that the address can have. Null if its upper half is unknown. */
  bounds: [bigint, bigint] | null
  /** The address's lower 32 bits, or null if they are unknown. */
  low: number | null
  confidence: Confidence
}

const WORD = 0xffffffffn

export const wholeAddress = (exact: bigint, confidence: Confidence = 'derived'): Address => ({
  exact,
  bounds: [exact, exact],
  low: Number(exact & WORD),
  confidence,
})

/**
 * Works out an access's address from its registers. Unlike the executor, it gives bounds where only the upper half is
 * known.
 */
export function effectiveAddress(place: CodePoint, access: MemoryUse, values: LaneValues): Address | null {
  const found = addressTerms(place, access)
  if (!found) return null
  const { operands, modifiers } = instructionOf(place)
  const { displacement } = operands[access.operand] as MemoryOperand
  const bits = addressBits(access)
  let least = BigInt(displacement)
  let slack = 0n
  let hasUpperHalf = true
  let confidence: Confidence = 'derived'
  for (const { registers, scale } of found) {
    const [low = null, high] = registers.map((id) => values.register(id))
    for (const word of [low, high]) if (word) confidence = weakest(confidence, word.confidence)
    const zero = { value: 0, confidence }
    least += joinWords([low ?? zero, high ?? zero])!.value * BigInt(scale)
    if (!low) slack += WORD * BigInt(scale)
    if (high === null) hasUpperHalf = false
  }
  least = BigInt.asUintN(bits, least)
  // With `.ZFILL`, the low bits of a global address count the bytes that are not read.
  if (modifiers.includes('ZFILL') && bits === 64) least -= least % BigInt(access.size)
  const isBounded = hasUpperHalf && (bits === 64 || slack === 0n)
  if (!isBounded && slack > 0n) return null
  return {
    exact: isBounded && slack === 0n ? least : null,
    bounds: isBounded ? [least, least + slack] : null,
    low: slack === 0n ? Number(least & WORD) : null,
    confidence,
  }
}
