import type { Dim3 } from '../../../parsers/cuda-core/row'
import type { TensorMap, ValuePlace } from '../causes'
import type { Access, DeviceName } from '../faults'
import type { HostFrame } from '../frames'
import type { OneOf } from './one-of'

/** A value of the program, and where it is stored. Either can be unknown. */
export interface Subject {
  place: ValuePlace | null
  value: string | null
}

/**
 * Describes an access relative to its base pointer: the array that it indexes, and its distance in bytes from that
 * array's start.
 */
export interface Reach extends Pick<Access, 'direction' | 'space'> {
  array: ValuePlace | null
  distance: bigint | null
}

/** What the bits of a bad index look like. */
export interface LookData {
  float: { text: string }
  unsignedNegative: { value: bigint }
  sentinel: { bits: number; isLargest: boolean }
  twoHalves: { low: bigint; high: bigint }
}

/** The instruction at which a value went wrong. `isElsewhere` is true if it lies in another function than the fault. */
export interface GuiltyInstruction {
  offset: number
  text: string
  /** The file's name and the line, if the code has line info. */
  source: string | null
  isElsewhere: boolean
}

export type PointerDefect = 'null' | 'host' | 'garbage' | 'unmapped' | 'freedOrShort'

export interface CauseFacts {
  failedTest: Subject & { least: string | null; bound: string | null; boundPlace: ValuePlace | null; isAssert: boolean }
  badIndex: Subject & Reach
  /**
   * A search such as an argmax produced the bad index. `compared` is the array that was searched, and `stride` is the
   * argument that multiplies the index.
   */
  chosenIndex: Reach & { index: number; compared: ValuePlace | null; stride: Subject | null }
  badPointer: Subject & { defect: PointerDefect }
  badCallTarget: Subject & { chosenBy: Subject | null }
  wrapped: Reach & { at: GuiltyInstruction; exact: bigint; held: bigint; loaded: Subject | null }
  /**
   * A float that is out of the integer range was converted, and saturated to `held`. `isOwnValue` is true if the `Subject`
   * is that float itself, and false if it is an input to it or is unknown.
   */
  saturated: Subject & Reach & { at: GuiltyInstruction; held: number; isOwnValue: boolean }
  /**
   * `coordinate` is a built-in such as `blockIdx.x`, and `size` is the launch's size along it. `position` is an index
   * computed from the coordinate, and is not below `bound`.
   */
  pastExtent: Reach & { coordinate: Subject; size: number | null; position: bigint | null; bound: Subject | null }
  badProduct: Reach & { factors: Subject[] }
  /** `isByLoop` is true if the iterations of a loop have moved the address most of the way. */
  overran: Reach & { limits: Subject[]; isPastMapping: boolean; isByLoop: boolean }
  misaligning: Subject & Reach & { size: number; isPointer: boolean }
  /**
   * `isPerElement` is true if the number of bytes given equals a limit of the index, which suggests that the launch
   * passed a count of elements instead of bytes.
   */
  shortShared: { given: number; needed: number; isPerElement: boolean }
  overrunArray: Reach & { index: bigint; limits: Subject[] }
  badTensorMap: {
    place: ValuePlace | null
    map: TensorMap
    defect: 'blank' | 'misaligned' | 'rank' | 'null' | 'baseUnmapped' | 'overreaches' | 'notMapped'
  }
  stackRanOut: { pointer: number | null }
  looksLike: OneOf<LookData>
  tensorCopy: { map: TensorMap }
}

const ABOUT_CAUSE: Record<keyof CauseFacts, boolean> = {
  failedTest: true,
  badIndex: true,
  chosenIndex: true,
  badPointer: true,
  badCallTarget: true,
  wrapped: true,
  saturated: true,
  pastExtent: true,
  badProduct: true,
  overran: true,
  misaligning: true,
  shortShared: true,
  overrunArray: true,
  badTensorMap: true,
  looksLike: true,
  stackRanOut: true,
  tensorCopy: false,
}

export const isCauseFact = (kind: string): boolean => ABOUT_CAUSE[kind as keyof CauseFacts] === true

export interface ContextFacts {
  launchedAt: { frame: HostFrame; isAbort: boolean }
  otherKernels: { kernels: string[] }
  onDevice: DeviceName & { count: number }
  pythonArguments: { argument: number }
  leastGrid: { size: Dim3 }
  absentMemory: { arguments: ValuePlace[] }
}

/** Why replaying a warp could not recover a value. `at` is an offset in the code. */
export interface RunLimit {
  why: 'steps' | 'branch' | 'registers' | 'rounds'
  at: number
}

/** Says whether a dump that includes memory would supply the missing information. */
export interface Remediable {
  wouldHelp: boolean
}

export interface CauseGaps {
  cause: Remediable & {
    why: 'noSuspect' | 'lostOrigin' | 'noAddress' | 'severalValues'
    suspects: Subject[]
    limit: RunLimit | null
  }
  causePart: Remediable & { lacks: ('value' | 'element')[]; isAssert: boolean; limit: RunLimit | null }
  tensorMap: Remediable & { address: bigint | null }
}
