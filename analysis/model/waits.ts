import type { Hex } from '../../parsers/bytes/hex'
import type { Dim3 } from '../../parsers/cuda-core/row'
import type { FunctionId, WarpId } from './claims'
import type { Frame, KernelName } from './frames'

/**
 * `blocked`: the threads wait at a barrier. `spinning`: they are in a polling loop. `running`: they do neither, as far
 * as the input shows.
 */
export type WaitState = 'blocked' | 'spinning' | 'running' | 'unknown'

/** One of a block's barriers. Both counts are numbers of threads, and count each warp in full. */
export interface BarrierWait {
  id: number
  expected: number
  /** The threads that wait at the barrier. No dump shows a thread that arrived without waiting. */
  arrived: number
}

/** An mbarrier's state. Every field but the address and the parity needs shared memory in the dump. */
export interface Mbarrier {
  address: Hex
  phase: number | null
  /** The wait ends once the phase of this parity is over. */
  awaitedParity: number | null
  expectedArrivals: number | null
  pendingArrivals: number | null
  /** Negative if more bytes have come than were expected. */
  pendingBytes: number | null
}

/** A memory location that threads read repeatedly until it holds an awaited value. */
export interface Poll {
  address: Hex
  /** The argument that points to the polled array, and the index in that array. */
  argument: number | null
  element: number | null
  /** Such as `flags[5]`. */
  name: string | null
  seen: string | null
  /** The least value that ends the wait, if several do. */
  awaited: string | null
}

/** The value of `waitingOn` where a stream waits, and not a thread. */
export const STREAM_WAIT = 'cuStreamWaitValue'

/** A group of threads that were stopped at the same PC. */
export interface Wait {
  input: string
  kernel: KernelName | null
  pc: Hex | null
  functionId: FunctionId | null
  offset: Hex | null
  threads: number | null
  warps: number | null
  blocks: number | null
  state: WaitState
  /** The instruction that the threads wait or poll with, or the input's own word for it. */
  waitingOn: string | null
  waitingOnOffset: Hex | null
  /** The frames of `waitingOnOffset` if there is one, or else of `offset`. */
  frames: Frame[]
  /** How many of the threads are in a warp that has lanes at another PC too. */
  divergedThreads: number | null
  /** `barrier`, `mbarrier` and `poll` describe one of the waiting blocks. */
  barrier: BarrierWait | null
  mbarrier: Mbarrier | null
  poll: Poll | null
  /** For a grid-wide wait, the blocks that have not arrived. Only the first 1,024 are listed. */
  missingBlocks: Dim3[]
  /** One of the threads. */
  sample: { block: Dim3; thread: Dim3; warpId: WarpId | null; lane: number | null } | null
}

/** Makes a wait whose details are all still unknown. */
export function newWait(input: string): Wait {
  return {
    input,
    kernel: null,
    pc: null,
    functionId: null,
    offset: null,
    threads: null,
    warps: null,
    blocks: null,
    state: 'unknown',
    waitingOn: null,
    waitingOnOffset: null,
    frames: [],
    divergedThreads: null,
    barrier: null,
    mbarrier: null,
    poll: null,
    missingBlocks: [],
    sample: null,
  }
}
