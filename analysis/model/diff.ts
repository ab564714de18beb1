import type { Hex } from '../../parsers/bytes/hex'
import type { Finding, FunctionPlace } from './findings'

export interface DiffSide extends FunctionPlace {
  ptxas: string | null
  codeHash: string
  /** How many instructions the function has, without the padding at its end. */
  instructions: number
  /** The findings that the other side does not have. */
  ownFindings: Finding[]
}

export interface DiffLine {
  offset: Hex
  text: string
}

/**
 * `same`: equal but for offsets and the names of registers. `moved`: the same, at another place in the order; it has a
 * row on each side. `changed`: another modifier or constant, or an operand that comes from elsewhere.
 */
export type DiffStatus = 'same' | 'moved' | 'changed' | 'removed' | 'added'

export interface DiffRow {
  status: DiffStatus
  good: DiffLine | null
  bad: DiffLine | null
  /** What differs, where the text does not show it. */
  reason: string | null
}

export interface FunctionDiff {
  good: DiffSide
  bad: DiffSide
  headline: string
  /** Every instruction of both functions, in order. */
  rows: DiffRow[]
}

/** What `diff` answers, and prints as JSON. Fields may be added, and are never renamed. */
export interface DiffReport {
  schemaVersion: 1
  headline: string
  /** The pairs whose code differs, those with findings of their own first. */
  diffs: FunctionDiff[]
  /** How many pairs have the same machine code. */
  identical: number
  /** How many more pairs differ, and were not compared. */
  omitted: number
  onlyInGood: FunctionPlace[]
  onlyInBad: FunctionPlace[]
}
