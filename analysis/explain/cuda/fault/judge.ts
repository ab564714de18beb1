import { hex } from '../../../../parsers/bytes/hex'
import { type MemoryMap, rangeEnd } from '../../../../parsers/cuda-core/memory'
import type { Lane } from '../../../../parsers/cuda-core/threads'
import type { MemoryAccess } from '../../../isa/accesses'
import { type Address, LOCAL_TOP, resolveGeneric, SHARED_OFFSET_MASK } from '../../../machine/addresses'
import type { FaultKind } from '../../../model/faults'
import { counted } from '../../../model/format'
import { clusterSizeOf } from '../../../workspace/opened-dump'
import { NULL_PAGE_END } from '../../address-meaning'

/** `reason` completes "The address …". Null where the dump cannot tell. */
export type Judgement = { isBad: false } | { isBad: true; reason: string } | null

export interface Scene {
  kind: FaultKind
  access: MemoryAccess
  globalMemory: MemoryMap
}

/** No GPU has wider virtual addresses. */
const ADDRESS_SPACE_END = 1n << 57n

const FINE: Judgement = { isBad: false }
const bad = (reason: string): Judgement => ({ isBad: true, reason })

function judgeGlobal([least, most]: [bigint, bigint], memory: MemoryMap): Judgement {
  if (most < NULL_PAGE_END || least >= ADDRESS_SPACE_END) return bad('is one at which nothing can be mapped')
  const below = memory.rangeBelow(most)
  if (!below || rangeEnd(below) <= least)
    return memory.isWhole ? bad('is outside all the memory that the dump holds') : null
  return least === most ? FINE : null
}

function judgeShared(address: bigint, size: number, { warp }: Lane): Judgement {
  const limit = warp.sharedMemorySize ?? warp.block.sharedMemory()?.size ?? null
  const [x, y, z] = clusterSizeOf(warp) ?? [1, 1, 1]
  const isPastEnd = limit !== null && (address & SHARED_OFFSET_MASK) + BigInt(size) > limit
  if (!isPastEnd && address >> 24n < x * y * z) return limit === null ? null : FINE
  return bad(`is outside the block's ${limit === null ? '' : `${counted(limit, 'byte')} of `}shared memory`)
}

function judgeLocal(address: bigint, size: number, lane: Lane): Judgement {
  if (address + BigInt(size) > LOCAL_TOP) return bad("is above the thread's local memory")
  const stack = lane.localMemory()
  if (!stack) return null
  if (address < stack.address) return bad(`is below the thread's stack, which ends at ${hex(stack.address)}`)
  return address + BigInt(size) > rangeEnd(stack) ? null : FINE
}

/** Whether one lane's address is what an exception of this kind complains of. */
export function judgeAddress(
  { kind, access, globalMemory }: Scene,
  lane: Lane,
  { exact, bounds, low }: Address,
): Judgement {
  if (kind === 'misaligned-address') {
    if (low === null) return null
    const excess = low % access.size
    return excess === 0 ? FINE : bad(`is ${counted(excess, 'byte')} past a multiple of ${access.size}`)
  }
  if (!bounds) return null
  const isWide = access.space === 'global' || access.space === 'generic'
  const { space, address } = isWide ? resolveGeneric(lane.warp, bounds[0]) : { space: access.space, address: bounds[0] }
  if (space === 'global')
    return kind === 'invalid-address-space' && exact !== null ? FINE : judgeGlobal(bounds, globalMemory)
  if (exact === null) return null
  if (access.space === 'global' || (kind === 'invalid-address-space' && isWide && space === 'local'))
    return bad(`falls in the window that is kept for ${space} memory, which this instruction may not use`)
  if (kind === 'illegal-address' && isWide) return FINE
  return space === 'shared' ? judgeShared(address, access.size, lane) : judgeLocal(address, access.size, lane)
}
