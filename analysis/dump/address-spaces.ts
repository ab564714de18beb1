import type { Warp } from '../../parsers/cuda-core/threads'
import { contextOf } from './opened-dump'

/** A shared address holds an offset in its lower 24 bits. From sm_90 on, the block's rank in its cluster lies above. */
export const SHARED_OFFSET_MASK = 0xffffffn
/** Local addresses have 24 bits, and the stack grows down from their top. */
export const LOCAL_TOP = 1n << 24n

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
      size: warp.device.arch >= 90 ? 1n << 32n : SHARED_OFFSET_MASK + 1n,
    },
  ] as const
  for (const { space, base, size } of windows)
    if (base && address >= base && address < base + size) return { space, address: address - base }
  return { space: 'global', address }
}
