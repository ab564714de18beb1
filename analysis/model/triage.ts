import type { Hex } from '../../parsers/bytes/hex'
import type { Cause } from './causes'
import type { Confidence } from './claims'
import type { FaultKind } from './faults'
import type { Verdict } from './report'
import type { SCHEMA_VERSION } from './schema-version'
import type { Poll } from './waits'

/**
 * The part that an input, typically one rank, played in a failure. `culprit`: it faulted. `suspect`: it hung in work of
 * its own. `bystander`: it waited for others in a collective. `no-crash`: it shows neither a fault nor a wait.
 */
export type TriageRole = 'culprit' | 'suspect' | 'bystander' | 'no-crash'

export interface TriageMember {
  /** The file, as it was given or found. */
  input: string
  /** If that file is a JSON report, the inputs that the report was made from. */
  madeFrom: string[]
  time: string | null
  gpu: string | null
  /** The cause of this input's first fault. Members of one group can have different values. */
  cause: Cause | null
  /** For a hang, the memory location that its threads poll. */
  poll: Poll | null
  /** The cause or the poll, in a sentence. */
  why: string | null
}

/** The inputs that show the same crash. */
export interface TriageGroup {
  /** A hash of `signatureText`. */
  signature: string
  /** The kind, the kernel and the offset: nothing that changes between runs or with the load address. */
  signatureText: string
  role: TriageRole
  /** Why the group has that role. */
  reason: string
  headline: string
  /** The confidence that the machine failed, and not the kernel, as in `Fault.machine`. */
  machine: Confidence | null
  /** Null if there is no fault. */
  kind: FaultKind | null
  /** Demangled. */
  kernel: string | null
  offset: Hex | null
  instruction: string | null
  /** `file:line`. */
  source: string | null
  members: TriageMember[]
}

/** The result of the `triage` command, as it is printed in JSON. Fields may be added, and are never renamed. */
export interface TriageReport {
  schemaVersion: typeof SCHEMA_VERSION
  verdict: Verdict
  /** Culprits first, then suspects and bystanders; within each, the largest group first. */
  groups: TriageGroup[]
  /** Files that were named, or may hold a crash, and could not be read. */
  unusable: { input: string; reason: string }[]
  /** How many files in folders and archives held no crash or nothing recognised. */
  passedOver: number
}
