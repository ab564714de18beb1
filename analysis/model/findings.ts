import type { Hex } from '../../parsers/bytes/hex'
import type { Dim3 } from '../../parsers/cuda-core/row'
import type { FunctionId } from './claims'

/** A finding is an `error` only if the code proves it. */
export type Severity = 'error' | 'warning' | 'note'

/** The function that a finding or a policy is in. */
export interface FunctionPlace {
  /** Mangled. Null in a fragment that names none. */
  function: string | null
  /** Demangled. */
  functionName: string | null
  functionId: FunctionId
  /** The architecture, such as `sm_90`. */
  arch: string | null
  /** The input, and the cubin within it if it has several. */
  module: string
}

/** There is one finding for each rule and cause, however many instructions it touches. */
export interface Finding extends FunctionPlace {
  rule: string
  severity: Severity
  /** Ascending. */
  offsets: Hex[]
  /** Ascending. */
  registers: string[]
  related: { offset: Hex; message: string }[]
  message: string
  /** Possible fixes and workarounds, a sentence each. */
  advice: string[]
  /** Only for `wrong-value`. */
  witness?: Witness
}

/** A launch on which the SASS does not do what its PTX says. */
export interface Witness {
  grid: Dim3
  block: Dim3
  /** Null for a launch without clusters. */
  cluster: Dim3 | null
  /** In hex. A struct is given only by its size, since in a dump it can hold the user's data. */
  arguments: string[]
  /** The thread that shows the difference, and its block. */
  thread: Dim3
  blockIndex: Dim3
  /** The first few words of memory that the result is computed from. */
  reads: { name: string; value: Hex }[]
  /** The PTX line at which the PTX and SASS runs first differ or, if that is unknown, at which the difference shows. */
  ptxLine: number | null
  source: { file: string | null; line: number } | null
  /** What `expected` and `got` are: the word that ends up in memory, or the address of an access. Both are null for a trap. */
  kind: 'value' | 'address' | 'trap'
  expected: Hex | null
  got: Hex | null
}

/** The result of running a kernel's PTX and its SASS on the same inputs. `same` does not prove them equivalent. */
export interface Verified extends FunctionPlace {
  outcome: 'same' | 'differs' | 'unchecked'
  /** Why the kernel is unchecked, or what `same` leaves out. */
  reason: string | null
  /** How many SASS instructions the kernel has, not counting the padding at its end. */
  instructions: number
  /** How many of those instructions ran in a launch on which both sides agreed. `launches` counts such launches. */
  covered: number
  launches: number
}

/**
 * The PTX that an access was compiled from. Several lines are listed if the cubin has no line info to choose between
 * them.
 */
export interface PolicyInPtx {
  module: string
  /** The lines of `createpolicy`. */
  createdAt: number[]
  /** The lines of the access. */
  usedAt: number[]
  source: { file: string | null; line: number } | null
}

/** An access with a cache policy. If `status` is `broken`, the fields describe the policy that it was meant to have. */
export interface PolicyUse extends FunctionPlace {
  offset: Hex
  instruction: string
  /** Such as `evict_first`. */
  policy: string | null
  status: 'paired' | 'broken' | 'unknown'
  /**
   * For `createpolicy.fractional`, the share of accesses that use `policy`. The descriptor stores it in sixteenths, so
   * it runs from 0.0625 to 1.
   */
  fraction: number | null
  /** The policy of the other accesses, unless it is `evict_unchanged`. */
  secondary: string | null
  /** True if an address range, and not a fraction, decides which accesses get the policy. */
  isRange: boolean | null
  /** The 64-bit descriptor. */
  value: Hex | null
  origin: 'constant' | 'parameter' | 'computed' | null
  /** The index of the kernel argument that the descriptor comes from. */
  argument: number | null
  /** The instructions that give the descriptor its value. */
  builtAt: Hex[]
  ptx: PolicyInPtx | null
}

export interface Coverage {
  functions: number
  instructions: number
  unknownInstructions: number
  /** How many of `functions` are fragments, code before sm_70, or code that is mostly not decoded. */
  unanalysedFunctions: number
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

export const SEVERITIES: readonly Severity[] = ['error', 'warning', 'note']

export const bySeverity = (findings: readonly Finding[]): Finding[] =>
  [...findings].sort((a, b) => SEVERITIES.indexOf(a.severity) - SEVERITIES.indexOf(b.severity))
