import type { Hex } from '../../parsers/bytes/hex'
import type { Dim3 } from '../../parsers/cuda-core/row'

/** An address, or a place in a variable of the module. */
export type MemoryPlace = { address: Hex } | { variable: string; offset: number }

/** Bytes, in hex, to put at a place. `times` says how often they are repeated. */
export type PlacedValue = MemoryPlace & { bytes: string; times?: number }

/** The value that a kernel leaves at a place in memory, according to its PTX. */
export type ExpectedValue = MemoryPlace & { size: number; expected: Hex | null }

export type MemorySpan = [address: Hex, size: number]

/** The contents of launch.json, which repro.py reads. */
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
  /** The destination of each consecutive piece of memory.bin. */
  data: MemorySpan[]
  values: PlacedValue[]
  /** The changes to this plan for a run without the bad value. */
  withoutCause: Pick<LaunchPlan, 'regions' | 'values' | 'parameters' | 'sharedBytes'> | null
  /**
   * Set for a `wrong-value` finding: the bytes to read back, what the PTX writes there (`expected`), and what the SASS
   * writes there (`predicted`). Both are null if they depend on an operation, such as a matrix product, that the
   * executor replaces with a made-up function. `predicted` is also null if it depends on garbage or on timing. If the
   * GPU decides which threads go wrong, `others` has more words to read back.
   */
  result?: (ExpectedValue & { predicted: Hex | null; others?: ExpectedValue[] }) | null
}

/**
 * Reasons why a generated reproducer might not reproduce the crash: it could run cleanly, or fault at a different
 * instruction.
 */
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
