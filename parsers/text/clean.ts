import { splitAtLandmarks } from './landmarks'
import { LONGEST_LINE, type RawLine } from './lines'
import { withoutMarkup } from './markup'
import { type Prefixed, splitPrefixes } from './prefixes'
import { withoutQuietStretches } from './quiet'
import { glueWithinInstruction } from './wrapped-instruction'
import {
  afterPrefixes,
  type Edge,
  edgeOf,
  isBrokenBefore,
  isCutBefore,
  type Row as ScreenRow,
  withoutCutNumber,
} from './wrapping'

/** A line as its tool printed it, trimmed. */
export interface TextLine extends Prefixed {
  /** The number of the line in the file where this one starts. */
  number: number
}

type Row = TextLine & ScreenRow

/** A line that is being reassembled from the screen rows that it was wrapped into. */
interface Held {
  first: Row
  last: Row
  text: string
  rows: number
}

const ROWS_TO_JUDGE_WIDTH = 200
const MOST_JOINED_ROWS = 200
const PAGER = /--Type <RET> for more.{0,60}?paging--c?|---Type <return> to continue.{0,40}?quit---/

/**
 * Turns text that was pasted, mailed or passed through a logger back into the lines that the tools printed. It removes
 * markup and prefixes, rejoins wrapped lines, and splits lines that were run together.
 */
export function* cleanLines(lines: Iterable<RawLine>): Generator<TextLine> {
  for (const { text, number, origin, time, label } of unwrap(rowsOf(withoutQuietStretches(lines))))
    for (const piece of splitAtLandmarks(text.trim())) yield { text: piece, number, origin, time, label }
}

function* rowsOf(lines: Iterable<RawLine>): Generator<Row> {
  for (const { text: raw, number } of lines)
    for (const line of withoutMarkup(raw)) {
      const { text, origin, time, label } = splitPrefixes(line)
      const isPaged = text.includes('-Type <')
      const unpaged = isPaged ? text.replace(PAGER, '') : text
      if (isPaged && unpaged.trim() === '') continue
      yield {
        text: unpaged,
        origin,
        time,
        label,
        number,
        width: line.length,
        isPrefixed: origin !== null || time !== null,
      }
    }
}

function* unwrap(rows: Generator<Row>): Generator<TextLine> {
  const head: Row[] = []
  for (let row; head.length < ROWS_TO_JUDGE_WIDTH && !(row = rows.next()).done;) head.push(row.value)
  const edge = edgeOf(head)

  let held: Held | null = null
  for (const part of [head, rows])
    for (const row of part) {
      const text: string | null = held && held.rows < MOST_JOINED_ROWS ? joined(held, row, edge) : null
      if (held && text !== null) {
        held = { first: held.first, last: row, text, rows: held.rows + 1 }
        continue
      }
      if (held) yield { ...held.first, text: withoutCutNumber(held.text, held.last, row) }
      held = { first: row, last: row, text: row.text, rows: 1 }
    }
  if (held) yield { ...held.first, text: held.text }
}

/** Joins the next row to the line, or gives null if that row is a line of its own. */
function joined({ first, last, text }: Held, next: Row, edge: Edge | null): string | null {
  if (text.length + next.text.length > LONGEST_LINE) return null
  if (next.origin !== null && next.origin !== first.origin) return null
  if (edge?.isCut && isCutBefore(last, next, edge)) return text + afterPrefixes(next)
  const glue = glueWithinInstruction(text, next.text)
  if (glue === '') return text + next.text
  if (glue === null && !isBrokenBefore(text, last, next, edge)) return null
  // A mail program wraps only at spaces, so it cannot have cut a number in two.
  const start = glue || (edge && !edge.isCut) ? text : withoutCutNumber(text, last, next)
  return `${start.trimEnd()} ${next.text.trimStart()}`
}
