import type { Blame, LogEvent, LogFrame, LogHostFrame, LogRegisters, LogRemark } from '../../../parsers/logs/log'
import type { Dim3, FaultKind } from '../faults'
import type { Frame } from '../frames'
import type { OneOf } from './one-of'

/** Why the location that was found in the code may not be the one that a log names. */
export interface DoubtData {
  otherLine: null
  unnamedListing: null
  notInlined: { name: string }
}

/** Why the location that a log names was not found in the code. */
export interface JoinFailureData {
  otherArch: { arch: string }
  several: { count: number }
  noSuchName: null
  otherCode: { module: string; offset: number; instruction: string | null }
  harmless: { module: string; offset: number; instruction: string }
}

export interface LogFacts {
  logged: { event: LogEvent; kind: FaultKind; offset: number | null }
  machine: { blame: Blame }
  guessed: { doubt: NonNullable<LogEvent['doubt']> }
  thenTraps: null
  thrownAt: { frame: LogFrame }
  hostCall: { frame: LogHostFrame; isCopy: boolean }
  guardrail: { check: string; caller: Frame | null }
  maskLacksLane: { operation: string; caller: Frame | null; lane: number | null }
  shownAddress: { address: bigint }
  inFaultedPage: { pairs: { name: string; address: bigint }[] }
  diagnosis: { what: string }
  lineOfStop: { frame: LogFrame; isShownAsPlace: boolean }
  shownRegisters: { thread: Dim3 | null; registers: LogRegisters }
  shownMisaligned: { registers: string[]; excess: number; size: number; isTensorCopy: boolean }
  repeated: { event: LogEvent }
  givenByHand: { place: string }
  foundInCode: { module: string; instruction: string | null; doubt: OneOf<DoubtData> | null }
  onlyStops: { hasPlaces: boolean; processes: number }
  remark: Pick<LogRemark, 'kind' | 'text'>
}

export interface LogGaps {
  notJoined: { failure: OneOf<JoinFailureData> | null; hasOffset: boolean }
  noPlace: { event: LogEvent }
  unnamedException: null
  fewThreads: { hasPlaces: boolean }
  otherRank: null
  noException: null
  hostSignal: null
  failedPart: null
  machineOrProgram: null
  machineState: { hasXid: boolean }
}

export interface LogHeadlines {
  errorPcOnly: null
  stops: { places: number; processes: number; kernels: string[] }
  collectiveTimeout: null
  noFault: null
}
