import { staticSharedSize } from '../../../parsers/cubin/static-data'
import type { Warp } from '../../../parsers/cuda-core/threads'
import type { CodeFunction } from '../../workspace/code/catalog'

/** From sm_80 on, the driver keeps this much at the start of a block's shared memory. */
const RESERVED = 1024

/**
 * Divides a block's shared memory into its static and its dynamic part. The total is rounded up, so the launch may have
 * asked for a little less.
 */
export function sharedMemoryOf(warp: Warp, kernel: CodeFunction | null): { fixed: number; dynamic: number } | null {
  const total = warp.sharedMemorySize ?? warp.block.sharedMemory()?.size
  if (total === undefined || !kernel?.name || !('cubin' in kernel.origin)) return null
  const reserved = warp.device.arch >= 80 ? RESERVED : 0
  const declared = staticSharedSize(kernel.origin.cubin, kernel.name)
  // From sm_90 on, the section counts the driver's part too.
  const fixed = warp.device.arch >= 90 ? Math.max(declared, reserved) : declared + reserved
  return { fixed, dynamic: Math.max(0, total - fixed) }
}
