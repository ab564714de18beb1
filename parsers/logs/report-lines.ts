import { remember } from '../lazy'
import type { TextLine } from '../text/clean'

/** One line of a multi-line report. */
export interface ReportLine {
  line: TextLine
  /** The line without the tool's own prefix, such as the sanitizer's `=========`. */
  text: string
  /**
   * `head` starts a report, `end` ends one, and `more` is a line that may repeat. A number marks a line that occurs
   * only once in a report, and gives its order among such lines.
   */
  role: 'head' | 'end' | 'more' | number
}

export interface Gathered {
  head: ReportLine
  details: ReportLine[]
  /**
   * Set if the lines of several reports were interleaved. The nth line of each numbered role is then given to the nth
   * report, and `unassigned` has the lines that cannot be attributed in that way.
   */
  tangle: { unassigned: ReportLine[] } | null
}

const MOST_WRITERS = 1024
const MOST_REPORTS = 64
const MOST_LINES = 4096

interface Run {
  lines: ReportLine[]
  heads: number
  ends: number
}

/**
 * Groups lines into reports. The lines of ranks that print at the same time are separated by their rank prefixes. If
 * they have none, the reports are marked as interleaved, in `tangle`.
 */
export class ReportLines {
  private readonly runs = new Map<string | null, Run>()

  constructor(
    private readonly onReport: (report: Gathered) => void,
    /**
     * True if the tool prints a report's last line without delay. Two overlapping reports must then have been printed
     * at the same time.
     */
    private readonly endsAtOnce: boolean,
  ) {}

  /** Whether this process or rank has started a report that has not ended yet. */
  isOpen(origin: string | null): boolean {
    const run = this.runs.get(this.writerOf(origin))
    return run !== undefined && run.heads > run.ends
  }

  /** Whether this writer has printed anything of a report, even if only its last lines. */
  hasBegun(origin: string | null): boolean {
    return this.runs.get(this.writerOf(origin))?.lines.some(({ role }) => role !== 'end') ?? false
  }

  add(each: ReportLine): void {
    const isHead = each.role === 'head'
    const writer = isHead ? each.line.origin : this.writerOf(each.line.origin)
    const known = this.runs.get(writer)
    if (!known && this.runs.size >= MOST_WRITERS) this.finish()
    if (known && (known.lines.length >= MOST_LINES || (isHead && (isSettled(known) || known.heads >= MOST_REPORTS))))
      this.flush(writer)
    const run = remember(this.runs, writer, () => ({ lines: [], heads: 0, ends: 0 }))
    run.lines.push(each)
    if (isHead) run.heads++
    else if (each.role === 'end' && run.ends < run.heads) run.ends++
  }

  finish(): void {
    for (const writer of this.runs.keys()) this.flush(writer)
  }

  /**
   * Finds the process that a line belongs to. A logger that is given a whole report prefixes only its first line, so a
   * line without a prefix goes to the only process that is writing, if there is just one.
   */
  private writerOf(origin: string | null): string | null {
    return origin === null && this.runs.size === 1 ? this.runs.keys().next().value! : origin
  }

  private flush(writer: string | null): void {
    const { lines } = this.runs.get(writer)!
    this.runs.delete(writer)
    const isTangled = isDisordered(lines) || (this.endsAtOnce && overlaps(lines))
    for (const report of isTangled ? dealtOut(lines) : inSequence(lines)) this.onReport(report)
  }
}

const isSettled = ({ lines, heads, ends }: Run): boolean => ends >= heads && lines.at(-1)!.role === 'end'

/**
 * Whether lines with a numbered role are repeated or out of order within a report. A single process never prints them
 * so, which shows that reports were interleaved.
 */
function isDisordered(lines: readonly ReportLine[]): boolean {
  let last = -1
  for (const { role } of lines) {
    if (role === 'head') last = -1
    if (typeof role !== 'number') continue
    if (role <= last) return true
    last = role
  }
  return false
}

/**
 * Whether two reports were open at once and both ended. If only one ended, the pasted text merely lacks the other's
 * end.
 */
function overlaps(lines: readonly ReportLine[]): boolean {
  let [open, most] = [0, 0]
  for (const { role } of lines) {
    if (role === 'head') most = Math.max(most, ++open)
    else if (role === 'end' && open > 0 && --open === 0 && most > 1) return true
  }
  return false
}

function inSequence(lines: readonly ReportLine[]): Gathered[] {
  const reports: Gathered[] = []
  let hasEnded = false
  for (const each of lines) {
    if (each.role === 'head') reports.push({ head: each, details: [], tangle: null })
    else if (!hasEnded && each.role !== 'end') reports.at(-1)?.details.push(each)
    hasEnded = each.role === 'end' || (hasEnded && each.role !== 'head')
  }
  return reports
}

function dealtOut(lines: readonly ReportLine[]): Gathered[] {
  const tangle = { unassigned: lines.filter(({ role }) => role === 'more') }
  const reports = lines.filter(({ role }) => role === 'head').map((head): Gathered => ({ head, details: [], tangle }))
  const dealt: number[] = []
  for (const each of lines)
    if (typeof each.role === 'number') reports[(dealt[each.role] = (dealt[each.role] ?? -1) + 1)]?.details.push(each)
  return reports
}
