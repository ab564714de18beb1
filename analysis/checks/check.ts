import type { SassFunction } from '../../parsers/sass/model'
import type { Audit, Finding, FunctionPlace, PolicyUse } from '../report/findings'

export interface CheckContext {
  place: FunctionPlace
  /** The text of each PTX module that came with the code. */
  ptx: readonly string[]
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
