import type { Hex } from '../../../parsers/bytes/hex'
import type { Dim3 } from '../../../parsers/cuda-core/row'
import type { Unknown } from '../claims'
import type { Access, FaultKind } from '../faults'
import type { OneOf } from './one-of'

export interface ThreadName {
  thread: Dim3
  block: Dim3
}

/** The reasons for which a lane's address can be judged to be the one that faulted. */
export interface BlameData {
  unmappable: null
  notDumped: null
  notAllocated: null
  pastShared: { size: number | null }
  aboveLocal: null
  belowStack: { end: bigint }
  misaligned: { excess: number; size: number }
  inWindow: { space: string }
  onlyOneLeft: null
  outlier: null
  dumpedOutlier: null
  pastBoundary: null
  wholeWarp: null
  loadedZeros: null
}

export interface DumpFacts {
  assertion: { condition: string | null; file: string | null; line: number | null }
  stoppedItself: ThreadName & { isAssert: boolean; others: number }
  culprit: ThreadName &
    Pick<Access, 'size' | 'space' | 'direction'> & {
      /** The lowest and the highest value that the address can have. */
      bounds: [bigint, bigint] | null
      /** How many times the lane had executed the instruction before, or `last` if only its last execution is known. */
      round: number | 'last'
      blame: OneOf<BlameData>
      /** How many of the warp's other lanes are in each state. */
      others: { guilty: number; fine: number; unknown: number }
    }
  fromBase: { base: BaseName; value: bigint; distance: bigint }
  genericInWindow: { address: bigint; space: string }
  nearNull: { address: bigint }
  nearEdge: { address: bigint; start: bigint; end: bigint }
  cutPointer: { whole: bigint }
  wordMultiple: { multiple: bigint; base: BaseName | null; noun: string }
  wrappedOffset: null

  demands: { opcode: string; text: string }
  raised: { exception: Exception; by: { warps: number } | { block: Dim3 } | { sm: number } }
  salvagedException: { exception: Exception; sms: number[]; pc: bigint | null; isInCode: boolean }
  atBreakpoint: { warps: number }
  targetBlock: { block: Dim3 }
  driverRemark: { text: string }

  splitWarp: { offset: Hex; lanes: number }
}

/** An argument, or a pointer inside one. */
export interface BaseName {
  index: number
  field: number | null
}

export interface Exception {
  kind: FaultKind
  name: string
  /** A general description of what this exception means. */
  meaning: string
}

export interface DumpGaps {
  culprit: { why: 'ranOn' | 'overwritten' | 'noneBad'; hasSuspect: boolean; hasMemory: boolean }
  pcOutsideCode: { pc: bigint; isDamaged: boolean }
  noErrorPc: { hasWarp: boolean }
  noWarp: { isDamaged: boolean }
  noThreadTable: { lacks: 'thread' | 'instruction' | 'fault' }
  callStack: null
  sourceLine: { hasLineTable: boolean; isLibrary?: boolean }
  undecoded: Pick<Unknown, 'because' | 'remedy'>
  noInstruction: { offset: number; hasBytes: boolean }
  assertText: null
}

/** How an operand's value was recovered, or why it could not be. */
export interface OperandNotes {
  /**
   * `at` is the offset of the instruction that overwrote the register. It is null if the write may have happened
   * anywhere in a later loop, branch or call.
   */
  overwritten: { writes: { register: string; at: number | 'here' | null }[]; isKnown: boolean }
  notDumped: null
  noConstants: null
  /**
   * The value is from a debugger's transcript. `isKept` is true if the code shows that nothing wrote it after the
   * fault.
   */
  atStop: { isKept: boolean }
  staleInLog: { at: number }
  lastPass: null
  maybeSkipped: null
  divisor: { address: bigint | null }
}
