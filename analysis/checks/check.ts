import type { SassFunction } from '../../parsers/sass/model'
import type { Audit, Finding, FunctionPlace, PolicyUse } from '../report/findings'

/** PTX that a function may have been built from. */
export interface PtxSource {
  /** The same object for every function of a module, so that it is parsed once. */
  ptx: { label: string; text(): string }
  /** The line that an instruction came from, where the cubin records it. */
  lineOf?(offset: number): number | null
}

export interface CheckContext {
  place: FunctionPlace
  /** The likeliest first. */
  ptx: readonly PtxSource[]
}

export interface CheckResult {
  findings: Finding[]
  policies?: PolicyUse[]
  /** What the check could not see in this function. Equal sentences from several functions are shown once. */
  blindSpots: string[]
}

export interface Check {
  /** The rules that its findings may have. */
  readonly rules: readonly string[]
  run(fn: SassFunction, context: CheckContext): CheckResult
  /** Revises the combined audit of many functions. It may be given an audit that it has revised before. */
  acrossFunctions?(audit: Audit): Audit
}
