import type { Warp } from '../../../../parsers/cuda-core/threads'
import { magnitude } from '../../../../parsers/sorted'
import { LOWEST_POINTER, POINTERS_END } from '../../../machine/dump/arguments/values'
import type { PointerDefect } from '../../../model/facts/causes'
import { contextOf } from '../../../workspace/opened-dump'

/** The context's handle is an address on the host's heap, and all of that heap lies nearer to it than this. */
const HEAP_SPAN = 1n << 36n
/** Where Linux puts the main thread's stack. */
const HOST_STACK = [0x7ffcn << 32n, 0x8000n << 32n] as const

/** Says what is wrong with a pointer, as far as its value alone shows. */
export function defectOf(pointer: bigint, warp: Warp): PointerDefect | null {
  if (pointer === 0n) return 'null'
  const { id: handle = 0n, sharedWindow = 0n } = contextOf(warp) ?? {}
  // The handle of a context that another host thread made lies among the GPU's own mappings, and so does not locate the
  // heap.
  const isOnHeap =
    magnitude(pointer - handle) < (handle < LOWEST_POINTER ? 1n << 30n : HEAP_SPAN) &&
    magnitude(handle - sharedWindow) > 16n * HEAP_SPAN
  if (isOnHeap || (pointer >= HOST_STACK[0] && pointer < HOST_STACK[1] && pointer > sharedWindow + (1n << 32n)))
    return 'host'
  return pointer < LOWEST_POINTER || pointer >= POINTERS_END ? 'garbage' : null
}
