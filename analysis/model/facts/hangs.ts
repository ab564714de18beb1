import type { Unknown } from '../claims'
import type { Wait } from '../waits'
import type { ThreadName } from './dumps'

export interface HangFacts {
  deadlock: { offsets: number[] }
  /** `holdsUp` counts the threads that wait for these. */
  activity: { wait: Wait; threads: number; scope: string | null; holdsUp: number | null }
  driverBarrier: { scope: string; detail: string | null }
  polled: ThreadName & {
    address: bigint
    isShared: boolean
    isMbarrier: boolean
    from: { argument: number; distance: bigint } | null
    holds: bigint | null
  }
  splitBarrier: { id: number; waits: Wait[] }
}

export interface HangGaps {
  waitUndecoded: Pick<Unknown, 'because' | 'remedy'>
  oneMoment: null
  noThreads: null
  lostThreads: null
}

export interface HangHeadlines {
  threads: { kernels: string[]; allWait: boolean }
  noKernel: null
  someThreads: null
}
