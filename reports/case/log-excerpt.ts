import type { ByteSource } from '../../parsers/bytes/byte-source'
import { remember } from '../../parsers/lazy'
import type { Log } from '../../parsers/logs/log'
import { LogReader } from '../../parsers/logs/log-reader'
import { lastAtOrBefore } from '../../parsers/sorted'
import { cleanLines } from '../../parsers/text/clean'
import { type RawLine, readLines } from '../../parsers/text/lines'

/** A report can have a long backtrace after its first line. */
const [LINES_BEFORE, LINES_AFTER] = [20, 200]
/**
 * Matches the lines that the log readers need as context, but do not report as used: the sanitizer's, the driver's, and
 * the first lines of Python stacks.
 */
const FRAMING =
  /^={5,12}(?!=)|^Progress report: |Fatal Python error: |\(most recent call (?:first|last)\):$|^\[(?:Switching to|Current) [Tt]hread /
/** These parts of a debugger's lines are not needed: a program's arguments, and any command that the reader ignores. */
const NOT_NEEDED = [
  /(?<=^\(cuda-gdb\) )(?!(?:cuda|thread|up|f|frame|bt|backtrace|where|info|disas\w*)\b|(?:p|print|x)(?:\/\w+)? \$).+/,
  /(?<=^Starting program: ).+/,
]
/** After a change of focus the debugger prints a line of source, of which only the number is read. */
const SOURCE_TEXT = /(?<=^(?:0x[\da-f]+\s+)?\d+\s+)(?!in \S+$|\S+: No such file|\s).+/
const FOCUS = /^\[.* focus /
/**
 * A row of the file counts as the continuation of a wrapped line if this many characters at its end occur in that line.
 */
const TELLING_END = 16

/** Gives the lines near a log's reports. A line that was read in pieces is joined again. */
function linesNear(source: ByteSource, starts: readonly number[]): RawLine[] {
  const near = new Map<number, string>()
  for (const { text, number } of readLines(source)) {
    if (number > starts.at(-1)! + LINES_AFTER) break
    const nearest = starts[lastAtOrBefore(starts, number + LINES_BEFORE, (line) => line)]
    if (nearest !== undefined && number <= nearest + LINES_AFTER) near.set(number, (near.get(number) ?? '') + text)
  }
  return [...near].map(([number, text]) => ({ number, text }))
}

/**
 * The lines of a log that are part of its reports. What the program printed between them, such as its settings and the
 * source lines in a traceback, stays out. Those lines are left empty, so that each keeps its number.
 */
export function logExcerpt(source: ByteSource, { events, stops, remarks, stacks }: Log): string {
  const starts = [...events, ...stops, ...remarks, ...stacks].map(({ line }) => line).sort((a, b) => a - b)
  const rows = linesNear(source, starts)
  const reader = new LogReader()
  const isStart = new Set(starts)
  /**
   * The log lines to keep, keyed by line number. `parts` has the text that a log parser used, and `spare` has the
   * trailing text that is not needed and will be removed.
   */
  const read = new Map<number, { parts: string[]; spare: string[] }>()
  let previous = ''
  for (const line of cleanLines(rows)) {
    const { parts, spare } = remember(read, line.number, () => ({ parts: [], spare: [] }))
    const patterns = FOCUS.test(previous) && /^\d/.test(line.text) ? [SOURCE_TEXT] : NOT_NEEDED
    previous = line.text
    if (!(reader.addLine(line) || isStart.has(line.number) || FRAMING.test(line.text))) continue
    parts.push(line.text)
    spare.push(...patterns.flatMap((pattern) => pattern.exec(line.text)?.[0] ?? []))
  }

  let [excerpt, last] = ['', 1]
  let line = { parts: [] as string[], spare: [] as string[] }
  for (const { number, text } of rows) {
    line = read.get(number) ?? line
    const end = text.trim().slice(-TELLING_END)
    const goesOn = line.spare.length === 0 && line.parts.some((part) => part.includes(end))
    if (read.has(number) ? line.parts.length === 0 : !goesOn) continue
    excerpt += '\n'.repeat(number - last) + line.spare.reduce(withoutEnd, text)
    last = number
  }
  return excerpt
}

/** Cuts a row off where `end` starts. If the line was wrapped, the row may hold only the start of `end`. */
function withoutEnd(row: string, end: string): string {
  const trimmed = row.trimEnd()
  for (let length = Math.min(end.length, trimmed.length); length > 0; length--)
    if (trimmed.endsWith(end.slice(0, length))) return `${trimmed.slice(0, -length)}…`
  return ''
}
