import { CONSTANT_REGISTER, type MemoryOperand } from '../../parsers/sass/model'
import { type Confidence, weakest } from '../report/claims'
import { operandRoles } from '../semantics/effects'
import { isValueFile, type RegisterId, registerId } from '../semantics/registers'
import type { MemoryAccess } from './memory-access'
import type { Place } from './trace'
import { joinWords, type LaneValues } from './values'

/** An address, or as much of it as could be recovered. A load often overwrites one half of its own address. */
export interface Address {
  exact: bigint | null
  /** The lowest and highest that it can be. Null if the upper half is unknown. */
  bounds: [bigint, bigint] | null
  /** Its lower 32 bits. */
  low: number | null
  confidence: Confidence
}

export interface AddressTerm {
  /** Low word first. */
  registers: RegisterId[]
  scale: bigint
}

const WORD = 0xffffffffn

export function addressTerms({ sass, index }: Place, access: MemoryAccess): AddressTerm[] | null {
  const operand = sass.instructions[index]!.operands[access.operand] as MemoryOperand
  const read = operandRoles(sass, index)?.[access.operand]?.registers
  if (!read || operand.symbolic) return null
  return operand.registers.flatMap(({ file, index: number, suffixes }) => {
    if (number === CONSTANT_REGISTER || !isValueFile(file)) return []
    const first = registerId(file, number)
    const scale = suffixes.find((suffix) => /^X\d+$/.test(suffix))?.slice(1) ?? 1
    return { registers: read.includes(first + 1) ? [first, first + 1] : [first], scale: BigInt(scale) }
  })
}

export function effectiveAddress(place: Place, access: MemoryAccess, values: LaneValues): Address | null {
  const terms = addressTerms(place, access)
  if (!terms) return null
  const { displacement } = place.sass.instructions[place.index]!.operands[access.operand] as MemoryOperand
  const bits = access.space === 'shared' || access.space === 'local' ? 32 : 64
  let least = BigInt(displacement)
  let slack = 0n
  let hasUpperHalf = true
  let confidence: Confidence = 'derived'
  for (const { registers, scale } of terms) {
    const [low = null, high] = registers.map((id) => values.register(id))
    for (const word of [low, high]) if (word) confidence = weakest(confidence, word.confidence)
    const zero = { value: 0, confidence }
    least += joinWords([low ?? zero, high ?? zero])!.value * scale
    if (!low) slack += WORD * scale
    if (high === null) hasUpperHalf = false
  }
  least = BigInt.asUintN(bits, least)
  const isBounded = hasUpperHalf && (bits === 64 || slack === 0n)
  if (!isBounded && slack > 0n) return null
  return {
    exact: isBounded && slack === 0n ? least : null,
    bounds: isBounded ? [least, least + slack] : null,
    low: slack === 0n ? Number(least & WORD) : null,
    confidence,
  }
}
