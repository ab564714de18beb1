import type { Lane } from '../../../../parsers/cuda-core/threads'
import type { Party } from './parties'
import type { Polling } from './polls'

/** The lanes of one warp that stand together. */
export interface Waiter {
  party: Party
  lanes: Lane[]
  /**
   * The block barrier that the lanes wait at. `count` is the number of threads that the instruction names, if it names
   * one.
   */
  barrier: { id: number; count: number | null } | null
  polling: Polling | null
}
