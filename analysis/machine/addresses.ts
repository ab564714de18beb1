import type { Warp } from '../../parsers/cuda-core/threads'
import { remember } from '../../parsers/lazy'
import { CONSTANT_REGISTER, type Instruction, type MemoryOperand } from '../../parsers/sass/model'
import { abiOf, LOCAL_TOP, SHARED_OFFSET_MASK } from '../isa/abi'
import { operandRoles } from '../isa/effects'
import type { MemoryUse } from '../isa/memory-uses'
import { isValueFile, type RegisterId, registerId } from '../isa/registers'
import { type Confidence, weakest } from '../model/claims'
import { contextOf } from '../workspace/opened-dump'
import type { CodePoint } from './history'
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

export const addressBits = ({ space }: MemoryUse): number => (space === 'shared' || space === 'local' ? 32 : 64)

const terms = new WeakMap<Instruction, (AddressTerm[] | null)[]>()

export function addressTerms(point: CodePoint, use: MemoryUse): AddressTerm[] | null {
  return (remember(terms, point.sass.instructions[point.index]!, () => [])[use.operand] ??= findTerms(point, use))
}

function findTerms({ sass, index }: CodePoint, access: MemoryUse): AddressTerm[] | null {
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

export function effectiveAddress(place: CodePoint, access: MemoryUse, values: LaneValues): Address | null {
  const found = addressTerms(place, access)
  if (!found) return null
  const { displacement } = place.sass.instructions[place.index]!.operands[access.operand] as MemoryOperand
  const bits = addressBits(access)
  let least = BigInt(displacement)
  let slack = 0n
  let hasUpperHalf = true
  let confidence: Confidence = 'derived'
  for (const { registers, scale } of found) {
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

export interface ResolvedAddress {
  space: 'global' | 'shared' | 'local'
  /** Within that space. */
  address: bigint
}

/** Shared and local memory each show through a window among generic addresses. The rest are global. */
export function resolveGeneric(warp: Warp, address: bigint): ResolvedAddress {
  const context = contextOf(warp)
  const windows = [
    { space: 'local', base: context?.localWindow, size: LOCAL_TOP },
    {
      space: 'shared',
      base: context?.sharedWindow,
      size: abiOf(warp.device.arch)?.sharedWindow ?? SHARED_OFFSET_MASK + 1n,
    },
  ] as const
  for (const { space, base, size } of windows)
    if (base && address >= base && address < base + size) return { space, address: address - base }
  return { space: 'global', address }
}
