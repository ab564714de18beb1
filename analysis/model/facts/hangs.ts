import type { Hex } from '../../../parsers/bytes/hex'
import type { Dim3 } from '../../../parsers/cuda-core/row'
import type { ValuePlace } from '../causes'
import type { Unknown } from '../claims'
import type { BarrierWait, Mbarrier, Poll, Wait } from '../waits'
import type { Subject } from './causes'
import type { ThreadName } from './dumps'

/** Identifies a group of threads that do the same thing, by their place in the code. */
export interface Role {
  offset: Hex | null
  pc: Hex | null
  /** `file:line`. */
  source: string | null
  /** The function that the threads are in, or null if it is the kernel itself. */
  function: string | null
}

export interface PolledValue extends Poll {
  place: ValuePlace | null
  isShared: boolean
  /** Whether a value larger than `awaited` also ends the wait. */
  isLeast: boolean
}

export interface HangFacts {
  /**
   * `threads` counts the block's threads that have not exited. `hasArrivers` is true if the code can arrive at a
   * barrier without waiting. A dump does not show such arrivals.
   */
  shortBarrier: BarrierWait & { role: Role; threads: number; hasArrivers: boolean; elsewhere: Role[] }
  unfinishedPhase: Mbarrier & { role: Role }
  mutualWait: { roles: Role[]; isFirstRound: boolean }
  mbarrierSet: { what: 'count' | 'bytes'; role: Role }
  /** `thread` makes the last arrival at the awaited mbarrier, at `arrival`, and then leaves that loop at `exit`. */
  arriverLeft: { thread: Dim3; arrival: Role; exit: Role }
  /**
   * The thread `spinner` spins on a lock at `role`. The thread `holder` has the lock, and waits for `spinner` at
   * `held`.
   */
  heldLock: PolledValue & { role: Role; held: Role; spinner: Dim3; holder: Dim3; block: Dim3; scope: string }
  /** `wild` is a NaN or an infinity that the loop's tests depend on. */
  endlessLoop: ThreadName & { role: Role; wild: (Subject & { register: string }) | null; hasTimeout: boolean }
  roundsLeft: ThreadName & { role: Role; rounds: number }
  lacksBlocks: { missing: Dim3[]; areGone: boolean; resident: number; role: Role }
  /**
   * A thread spins on a value in memory. `isAlone` is true if every other thread on the GPU is waiting too. `lock` is
   * set if the value is a lock. If other threads spin on a second lock, `lock.other` describes that one.
   */
  awaitedValue: PolledValue & { role: Role; isAlone: boolean; lock: { other: PolledValue | null } | null }
  /** `blocks` counts the blocks that are in the same state. */
  deadlock: { block: Dim3; blocks: number; links: { role: Role; threads: number }[] }
  /**
   * `holdsUp` counts the other threads that wait for this group. `lanes` are the lanes of its own warp that the group
   * waits for.
   */
  activity: { wait: Wait; role: Role; threads: number; scope: string | null; lanes: number[]; holdsUp: number | null }
  driverBarrier: { scope: string; detail: string | null }
  splitBarrier: { id: number; roles: Role[] }
}

export interface WatchdogFacts {
  gaveUp: { role: Role; poll: PolledValue | null; mbarrier: Mbarrier | null }
}

export interface HangGaps {
  waitUndecoded: Pick<Unknown, 'because' | 'remedy'>
  mbarrierState: null
  mbarrierLayout: { arch: number }
  oneMoment: null
  noThreads: null
  lostThreads: null
}

export interface HangHeadlines {
  threads: { kernels: string[]; allWait: boolean; isDeadlock: boolean; isEndless: boolean }
  noKernel: null
  someThreads: null
}
