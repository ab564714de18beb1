import { type MemoryMap, rangeEnd } from '../../../../parsers/cuda-core/memory'
import type { Lane } from '../../../../parsers/cuda-core/threads'
import { LOCAL_TOP, SHARED_OFFSET_MASK } from '../../../isa/abi'
import type { MemoryUse } from '../../../isa/memory-uses'
import { isUnmappable } from '../../../machine/address-space'
import type { Address } from '../../../machine/dump/addresses'
import { resolveGeneric } from '../../../machine/dump/snapshot'
import type { BlameData } from '../../../model/facts/dumps'
import type { OneOf } from '../../../model/facts/one-of'
import type { FaultKind } from '../../../model/faults'
import { clusterSizeOf } from '../../../workspace/opened-dump'

/** Whether an address is bad, or null where the dump cannot tell. */
export type Judgement = { isBad: false } | { isBad: true; reason: OneOf<BlameData> } | null

export interface Scene {
  kind: FaultKind
  access: MemoryUse
  globalMemory: MemoryMap
  /** True if the dump has memory, but not that of all the kernel's pointers. */
  lacksMemory: boolean
  /**
   * True if the address derives from a pointer into a buffer that the recorder saw. It then counts as bad if it lies
   * outside every recorded buffer.
   */
  isRecorded?: boolean
}

const FINE: Judgement = { isBad: false }
const bad = <Kind extends keyof BlameData>(kind: Kind, data: BlameData[Kind]): Judgement => ({
  isBad: true,
  reason: { kind, data } as OneOf<BlameData>,
})

function judgeGlobal([least, most]: [bigint, bigint], { globalMemory: memory, isRecorded }: Scene): Judgement {
  if (isUnmappable(least, most)) return bad('unmappable', null)
  if (!memory.mappingAt(least, most))
    return memory.isWhole ? bad('notDumped', null) : isRecorded ? bad('notAllocated', null) : null
  return least === most ? FINE : null
}

function judgeShared(address: bigint, size: number, { warp }: Lane): Judgement {
  const limit = warp.sharedMemorySize ?? warp.block.sharedMemory()?.size ?? null
  const [x, y, z] = clusterSizeOf(warp) ?? [1, 1, 1]
  const isPastEnd = limit !== null && (address & SHARED_OFFSET_MASK) + BigInt(size) > limit
  if (!isPastEnd && address >> 24n < x * y * z) return limit === null ? null : FINE
  return bad('pastShared', { size: limit })
}

function judgeLocal(address: bigint, size: number, lane: Lane): Judgement {
  if (address + BigInt(size) > LOCAL_TOP) return bad('aboveLocal', null)
  const stack = lane.localMemory()
  if (!stack) return null
  if (address < stack.address) return bad('belowStack', { end: stack.address })
  return address + BigInt(size) > rangeEnd(stack) ? null : FINE
}

/** Whether one lane's address is what an exception of this kind complains of. */
export function judgeAddress(scene: Scene, lane: Lane, { exact, bounds, low }: Address): Judgement {
  const { kind, access } = scene
  if (kind === 'misaligned-address') {
    if (low === null) return null
    const excess = low % access.size
    return excess === 0 ? FINE : bad('misaligned', { excess, size: access.size })
  }
  if (!bounds) return null
  const isWide = access.space === 'global' || access.space === 'generic'
  const { space, address } = isWide ? resolveGeneric(lane.warp, bounds[0]) : { space: access.space, address: bounds[0] }
  // An unmapped address cannot have raised this exception, but it is not valid either, so it gets no verdict.
  if (space === 'global' && kind === 'invalid-address-space' && exact !== null)
    return judgeGlobal(bounds, scene)?.isBad ? null : FINE
  if (space === 'global') return judgeGlobal(bounds, scene)
  if (exact === null) return null
  if (access.space === 'global' || (kind === 'invalid-address-space' && isWide && space === 'local'))
    return bad('inWindow', { space })
  if (kind === 'illegal-address' && isWide) return FINE
  return space === 'shared' ? judgeShared(address, access.size, lane) : judgeLocal(address, access.size, lane)
}
