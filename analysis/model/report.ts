import type { BuildReport } from './builds'
import type { Claim, Unknown } from './claims'
import type { FunctionDiff } from './diff'
import type { Fault } from './faults'
import type { Audit, Verified } from './findings'
import type { HostCrash } from './host'
import type { MudmpRecord } from './mudmp'
import type { PlacedNote } from './notes'
import { SCHEMA_VERSION } from './schema-version'
import type { Wait } from './waits'

export const LISTING_FORMAT = 'SASS listing'

export interface InputSummary {
  name: string
  formats: string[]
  size: number
  /** What happened to a dump that lacks some or all of its section table. */
  incomplete?: string
  /**
   * The archive's files that could not be read, each with the reason. Only the first input from an archive has this.
   */
  unread?: string[]
}

export interface Environment {
  gpu: string | null
  /** Such as `sm_90`. */
  arch: string | null
  driver: string | null
  /** The CUDA version that the driver supports. */
  cuda: string | null
  /** The version of ptxas that built the code at the fault. */
  ptxas: string | null
  /** The time of the crash, in ISO 8601 or as the input spells it. */
  time: string | null
}

export interface Verdict {
  headline: string
  /** What follows the headline. With a fault, these are the first fault's claims. */
  claims: Claim[]
  unknowns: Unknown[]
}

/**
 * The result of the `inspect`, `audit` and `verify` commands, as it is printed in JSON. Fields may be added, and are
 * never renamed.
 */
export interface Report extends Audit {
  schemaVersion: typeof SCHEMA_VERSION
  inputs: InputSummary[]
  environment: Environment
  verdict: Verdict
  /** The likeliest cause first. Empty for a hang. */
  faults: Fault[]
  waits: Wait[]
  /** The records of Moore Threads dumps, if any were opened. */
  mudmp?: MudmpRecord[]
  /** One entry for each core dump of a host process, if any were opened. */
  hostCrashes?: HostCrash[]
  /** The signal that a log says the host process died of, such as `SIGSEGV`. It is set only if no input has a fault. */
  hostSignal?: string
  /** The user's notes, if there are any. */
  notes?: PlacedNote[]
  /** The diffs that the user put into the report, if any. */
  diffs?: FunctionDiff[]
  /** The results of compiling the PTX with other versions of ptxas, if that was asked for. */
  compilers?: BuildReport
  /** The result of `verify` for each kernel. */
  verified?: Verified[]
  /** Messages about inputs, or parts of them, that were damaged, refused or skipped. */
  warnings: string[]
}

export const UNKNOWN_ENVIRONMENT: Environment = {
  gpu: null,
  arch: null,
  driver: null,
  cuda: null,
  ptxas: null,
  time: null,
}
