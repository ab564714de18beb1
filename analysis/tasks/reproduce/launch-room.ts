import type { Cubin, CubinFunction } from '../../../parsers/cubin/cubin'
import { declaresSharedMemory } from '../../../parsers/cubin/static-data'
import type { Warp } from '../../../parsers/cuda-core/threads'
import { present } from '../../../parsers/lazy'
import { LOCAL_TOP } from '../../isa/abi'
import { sharedMemoryOf } from '../../machine/dump/shared-memory'
import type { Fault } from '../../model/faults'
import type { Doubt, LaunchPlan } from '../../model/reproducer'
import type { CodeFunction } from '../../workspace/code/catalog'

// A dump records neither the program's limits of stack and heap nor, before driver 570, a launch's shared memory. Each
// is worked out from what the threads had used.

const DEFAULT_STACK = 1024
const LARGEST_STACK = 512 << 10
/** The driver reserves less than this many bytes of local memory above a thread's stack. */
const ABOVE_STACK = 1024
/** The stack is allocated for every thread that can be resident on the GPU, so the margin has to stay small. */
const MOST_SPARE_STACK = 16 << 10
const AMPLE_HEAP = 1 << 30
/** An address below this is taken to be a null pointer plus an offset. */
const LOWEST_ADDRESS = 1n << 32n

type Room = Pick<LaunchPlan, 'sharedBytes' | 'blocksPerSm' | 'stackBytes' | 'heapBytes'>

/**
 * Gives the stack size to ask for, or null for the default. The driver allocates a kernel's own frame, so only calls
 * can need more.
 */
function stackBytesFor(warp: Warp, fault: Fault | undefined): number | null {
  const depths = warp
    .lanes()
    .filter(({ callDepth }) => callDepth > 0)
    .map((lane) => Number(LOCAL_TOP) - (lane.registers()?.[1] ?? 0))
  const used = Math.max(0, ...depths.filter((depth) => depth <= LARGEST_STACK))
  // Most overflows show as a local address that is out of range.
  const hasOverflowed =
    fault?.kind === 'stack-overflow' || (fault?.kind === 'out-of-range-address' && fault.access?.space !== 'shared')
  // To overflow again, the stack must still be too small, yet large enough for the calls that led up to the fault.
  const wanted = hasOverflowed ? used - 2 * ABOVE_STACK : used + Math.min(used, MOST_SPARE_STACK)
  return Math.min(used, wanted) > DEFAULT_STACK ? Math.min(wanted, LARGEST_STACK) : null
}

function callsMalloc(cubin: Cubin, kernel: CubinFunction): boolean {
  const symbols = cubin.elf.symbols()
  const callers = cubin.functions().filter((fn) => fn === kernel || fn.kind === 'function')
  return callers.some((fn) => cubin.attributes(fn)?.externs.some((index) => symbols[index]?.name === 'malloc'))
}

export function roomFor(
  warp: Warp,
  kernel: CodeFunction,
  { cubin, entry }: { cubin: Cubin; entry: CubinFunction },
  fault: Fault | undefined,
): { room: Room; doubts: Doubt[] } {
  const shared = sharedMemoryOf(warp, kernel)
  const isSharedUnknown = shared === null && declaresSharedMemory(cubin, entry.name)
  const { sm, gridId } = warp.block
  const usesHeap = callsMalloc(cubin, entry)
  // The null pointer may have come from a failed `malloc`, in which case a larger heap would hide the crash.
  const address = fault?.access?.address ?? null
  const mayBeOutOfHeap = usesHeap && address !== null && BigInt(address) < LOWEST_ADDRESS
  return {
    room: {
      sharedBytes: shared?.dynamic ?? 0,
      blocksPerSm: isSharedUnknown ? sm.blocks().filter((block) => block.gridId === gridId).length : null,
      stackBytes: stackBytesFor(warp, fault),
      heapBytes: usesHeap && !mayBeOutOfHeap ? AMPLE_HEAP : null,
    },
    doubts: present([isSharedUnknown && 'sharedUnknown', usesHeap && 'heapUnknown'] as const),
  }
}
