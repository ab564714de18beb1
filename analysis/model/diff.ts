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
 * How an instruction compares between two builds. `same`: it is equal except for offsets and register names. `moved`:
 * it is the same but at another position, and has a row on each side. `changed`: it has another modifier or constant,
 * or an operand with another origin.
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

/** The result of the `diff` command, as it is printed in JSON. Fields may be added, and are never renamed. */
export interface DiffReport {
  schemaVersion: 1
  headline: string
  /** The pairs of functions whose code differs. Pairs in which only one side has some finding come first. */
  diffs: FunctionDiff[]
  /** How many pairs have the same machine code. */
  identical: number
  /** How many more pairs differ, and were not compared. */
  omitted: number
  onlyInGood: FunctionPlace[]
  onlyInBad: FunctionPlace[]
}
