import { type Confidence, type Evidence, weakest } from '../claims'
import type { Fault, FaultKind, OperandValue } from '../faults'
import type { CauseFacts, CauseGaps, ContextFacts } from './causes'
import type { DumpFacts, DumpGaps, OperandNotes } from './dumps'
import type { HangFacts, HangGaps, HangHeadlines, WatchdogFacts } from './hangs'
import type { LogFacts, LogGaps, LogHeadlines } from './logs'
import type { OneOf } from './one-of'
import type { HostFacts, HostGaps, MudmpFacts, MudmpGaps } from './other-dumps'
import type { RecordCauseFacts, RecordContextFacts, RecordFacts, RecordGaps, RecordHeadlines } from './record'

/** Maps each kind of fact to the data that its sentence is made from. */
export interface FactData
  extends
    CauseFacts,
    ContextFacts,
    DumpFacts,
    HangFacts,
    WatchdogFacts,
    LogFacts,
    MudmpFacts,
    HostFacts,
    RecordCauseFacts,
    RecordFacts,
    RecordContextFacts {
  /** A finding lies on the faulting instruction. */
  finding: { message: string }
  /** Another report describes the same crash. `input` is null if that report is in the same input. */
  alsoReported: { input: string | null; fact: Fact }
}

/** Maps each kind of gap, which is something that the inputs do not show, to the data that says why. */
export interface GapData extends CauseGaps, DumpGaps, HangGaps, LogGaps, MudmpGaps, HostGaps, RecordGaps {
  noCrash: { wasChecked: boolean }
}

/** The kinds of headline for a report that has no fault, each with its data. */
export interface HeadlineData extends HangHeadlines, LogHeadlines, RecordHeadlines {
  salvage: { cubins: number }
  mudmpPart: { waves: number | null; kernels: string[] }
  noHostCrash: null
}

export type Fact = OneOf<FactData> & { confidence: Confidence; evidence: Evidence[] }
export type Gap = OneOf<GapData>

export function fact<Kind extends keyof FactData>(
  kind: Kind,
  confidence: Confidence,
  data: FactData[Kind],
  ...evidence: (Evidence | null)[]
): Fact {
  return { kind, data, confidence, evidence: evidence.filter((item) => item !== null) } as Fact
}

export const gap = <Kind extends keyof GapData>(kind: Kind, data: GapData[Kind]): Gap => ({ kind, data }) as Gap

/** Lowers the confidence of each fact to at most `confidence`, that of the premise it depends on. Nulls are dropped. */
export function restingOn(confidence: Confidence, facts: readonly (Fact | null)[]): Fact[] {
  return facts.flatMap((each) => (each ? { ...each, confidence: weakest(confidence, each.confidence) } : []))
}

/** The facts and gaps of an explanation. Their order does not matter, because the wording step sorts them. */
export interface Told {
  facts: Fact[]
  gaps: Gap[]
}

/** The result of explaining an input that has no fault. */
export interface Outcome extends Told {
  headline: OneOf<HeadlineData>
}

export type ExplainedOperand = Omit<OperandValue, 'note'> & { note: OneOf<OperandNotes> | null }

/** A fault before it is put into words. */
export type ExplainedFault = Omit<Fault, 'title' | 'claims' | 'unknowns' | 'operands'> &
  Told & {
    operands: ExplainedOperand[]
    /** The location in global memory that the cause's value was loaded from. */
    badValue: { address: bigint; size: number } | null
  }

/** Merges partial results into a fault. Facts and gaps are appended, and any other field is replaced. */
export function combined(fault: ExplainedFault, ...parts: (Partial<ExplainedFault> | null)[]): ExplainedFault {
  const all = [fault, ...parts]
  const told = { facts: all.flatMap((part) => part?.facts ?? []), gaps: all.flatMap((part) => part?.gaps ?? []) }
  return Object.assign({}, ...all, told) as ExplainedFault
}

/** Makes a fault whose details are all still unknown. */
export function newFault(kind: FaultKind, input: string): ExplainedFault {
  return {
    kind,
    machine: null,
    exception: null,
    input,
    source: 'dump',
    count: 1,
    kernel: null,
    launch: null,
    pc: null,
    currentPc: null,
    functionId: null,
    offset: null,
    currentFunctionId: null,
    currentOffset: null,
    instruction: null,
    bytes: null,
    frames: [],
    excerpt: [],
    block: null,
    thread: null,
    warpId: null,
    lane: null,
    divergedLanes: null,
    access: null,
    lanes: [],
    operands: [],
    slice: [],
    arguments: [],
    cause: null,
    badValue: null,
    tensorMap: null,
    poll: null,
    device: null,
    hostFrames: [],
    launchedFrom: null,
    buffers: [],
    hostSteps: [],
    candidates: [],
    facts: [],
    gaps: [],
  }
}
