import type { Hex } from '../../parsers/bytes/hex'
import type { FunctionId } from './claims'

/** An `error` is proved from the code. */
export type Severity = 'error' | 'warning' | 'note'

/** The function that a finding or a policy is in. */
export interface FunctionPlace {
  /** Mangled. Null in a fragment that names none. */
  function: string | null
  /** Demangled. */
  functionName: string | null
  functionId: FunctionId
  /** Such as `sm_90`. */
  arch: string | null
  /** The input, and the cubin within it if it has several. */
  module: string
}

/** One per rule and cause, not per instruction. */
export interface Finding extends FunctionPlace {
  rule: string
  severity: Severity
  /** Ascending. */
  offsets: Hex[]
  /** Ascending. */
  registers: string[]
  related: { offset: Hex; message: string }[]
  message: string
  /** The ways out, a sentence each. */
  advice: string[]
}

/** An access with a cache policy. */
export interface PolicyUse extends FunctionPlace {
  offset: Hex
  instruction: string
  /** Such as `evict_first`. */
  policy: string | null
  status: 'paired' | 'broken' | 'unknown'
}

export interface Coverage {
  functions: number
  instructions: number
  unknownInstructions: number
}

/** A check that ran, and what it could not see in this code. A clean audit does not clear the compiler. */
export interface CheckRun {
  rule: string
  blindSpots: string[]
}

export interface Audit {
  findings: Finding[]
  policies: PolicyUse[]
  coverage: Coverage
  checks: CheckRun[]
}
