import type { Hex } from '../../parsers/bytes/hex'
import type { FunctionId, WarpId } from './claims'
import type { Dim3, Frame, KernelName } from './faults'

/** `blocked`: held by a barrier. `spinning`: in a loop that polls something. `running`: neither, as far as can be told. */
export type WaitState = 'blocked' | 'spinning' | 'running' | 'unknown'

/** The threads that stand at one PC. */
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
  /** The instruction that holds them or that they poll with, or the input's own word for it. */
  waitingOn: string | null
  waitingOnOffset: Hex | null
  /** Of `waitingOnOffset` if there is one, or else of `offset`. */
  frames: Frame[]
  /** How many of the threads are in a warp that has lanes at another PC too. */
  divergedThreads: number | null
  /** One of the threads. */
  sample: { block: Dim3; thread: Dim3; warpId: WarpId | null; lane: number | null } | null
}

/** A wait of which nothing more is known yet. */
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
    sample: null,
  }
}
