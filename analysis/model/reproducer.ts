import type { Hex } from '../../parsers/bytes/hex'
import type { Dim3 } from '../../parsers/cuda-core/row'

/** An address, or a place in a variable of the module. */
export type MemoryPlace = { address: Hex } | { variable: string; offset: number }

/** Bytes, in hex, to put at a place. `times` says how often they are repeated. */
export type PlacedValue = MemoryPlace & { bytes: string; times?: number }

/** What a kernel's PTX leaves in some bytes. */
export type ExpectedValue = MemoryPlace & { size: number; expected: Hex | null }

export type MemorySpan = [address: Hex, size: number]

/** What repro.py reads, as launch.json. */
export interface LaunchPlan {
  arch: number
  kernel: string
  /** In blocks. */
  grid: Dim3
  block: Dim3
  cluster: Dim3 | null
  /** True if the kernel was built with `__block_size__`, so that its launch counts clusters. */
  countsClusters: boolean
  cooperative: boolean
  /** Dynamic shared memory. */
  sharedBytes: number
  /**
   * Set if `sharedBytes` is not recorded. The launch then gets the most shared memory with which an SM holds this many
   * blocks.
   */
  blocksPerSm: number | null
  /** The limits of each thread's stack and of the heap for `malloc`. Null leaves the driver's limit. */
  stackBytes: number | null
  heapBytes: number | null
  /** The bytes of all parameters in hex, and the offset at which each starts. */
  parameters: string
  offsets: number[]
  /** The script maps these regions, and fills them with zeros. */
  regions: MemorySpan[]
  /** Where the pieces of memory.bin go, in order. */
  data: MemorySpan[]
  values: PlacedValue[]
  /** The changes to this plan for a run without the bad value. */
  withoutCause: Pick<LaunchPlan, 'regions' | 'values' | 'parameters' | 'sharedBytes'> | null
  /**
   * For a wrong value: the bytes to read back, what the PTX puts there, and what the SASS puts there. Both values are
   * null if they depend on a made-up function, and `predicted` is null if it depends on garbage or on timing. Where the
   * GPU decides which threads go wrong, `others` has more words to read back.
   */
  result?: (ExpectedValue & { predicted: Hex | null; others?: ExpectedValue[] }) | null
}

/** Why a reproducer may well run clean, or fail elsewhere. */
export type Doubt =
  | 'noCause'
  | 'unplaced'
  | 'madeUp'
  | 'variables'
  | 'lacksMemory'
  | 'leastGrid'
  | 'hang'
  | 'noPath'
  | 'sharedUnknown'
  | 'heapUnknown'
