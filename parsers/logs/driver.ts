import type { TextLine } from '../text/clean'
import { type DialectReader, logFrame, type LogSink, newEvent } from './log'
import { type Gathered, type ReportLine, ReportLines } from './report-lines'

/**
 * The driver's lines start with "coredump: " on standard error, and with "Progress report: " in the file that
 * CUDA_LOG_FILE names.
 */
const MARGIN = /^(?:coredump|Progress report): /
const EXCEPTION = /^Detected an exception of type (\w+)/
const DEVICE = /^- Device: (\d+)/
const ERROR_PC = /^- (?:Error )?PC:? (0x[\da-f]{1,16})\b/i
const FRAME = /^#(\d+)\s+(0x[\da-f]{1,16})\b\s*(.*)/i
const FAILURE = /(?:^|\s)(?:error|fatal|failed|could not|cannot|unable)[\s:]|no space left/i
const ONCE = [DEVICE, ERROR_PC, /^#0\s/]
const MOST_UNFINISHED = 64

/** What the CUDA driver prints while it writes a core dump. */
export class DriverReader implements DialectReader {
  private readonly reports = new ReportLines((report) => this.addReport(report), false)
  /** The dumps that the driver has begun but not yet reported as written or failed, oldest first. */
  private readonly unfinished: { path: string; line: TextLine }[] = []

  constructor(private readonly sink: LogSink) {}

  addLine(line: TextLine): boolean {
    const margin = MARGIN.exec(line.text)?.[0]
    if (!margin) {
      // In the log file, an error line lacks the MARGIN prefix, so it is recognised by the dump's path.
      if (this.unfinished.some(({ path }) => line.text.includes(path)) && FAILURE.test(line.text))
        this.settle(line, line.text)
      return false
    }
    const text = line.text.slice(margin.length).trim()
    const path = /^Writing ELF file to (.+)/.exec(text)?.[1]
    const role = path ? 'end' : roleOf(text)
    if (role !== null) this.reports.add({ line, text, role })
    if (path && this.unfinished.length < MOST_UNFINISHED) this.unfinished.push({ path, line })
    else if (text.startsWith('All done')) this.settle(line, null)
    else if (role === null && FAILURE.test(text)) this.settle(line, text.replace(/^ERROR: /i, ''))
    // Other programs print "Progress report:" too, so such a line is claimed only if it is understood.
    return role !== null || margin.startsWith('coredump')
  }

  finish(): void {
    this.reports.finish()
    for (const { path, line } of this.unfinished.splice(0)) this.sink.addRemark('dump-begun', path, line)
  }

  private settle(line: TextLine, failure: string | null): void {
    const own = this.unfinished.filter((each) => each.line.origin === line.origin)
    const dump = own.find(({ path }) => failure?.includes(path)) ?? (own.length === 1 ? own[0] : undefined)
    if (dump) this.unfinished.splice(this.unfinished.indexOf(dump), 1)
    if (failure !== null && (dump ?? line.text.startsWith('coredump')))
      this.sink.addRemark('dump-failed', failure, line)
    else if (dump) this.sink.addRemark('dump-written', dump.path, dump.line)
  }

  private addReport({ head, details, tangle }: Gathered): void {
    const event = newEvent('driver', EXCEPTION.exec(head.text)![1]!, head.line)
    const stack = []
    for (const { text } of details) {
      const errorPc = ERROR_PC.exec(text)?.[1]
      const [, index, pc, name] = FRAME.exec(text) ?? []
      if (errorPc) event.errorPc = BigInt(errorPc)
      else if (text.includes('after the warp has exited')) event.details = ['The warp had already exited']
      else if (pc && Number(index) === stack.length)
        stack.push(logFrame({ pc: BigInt(pc), function: /^(?:_Z\w+|[\w$].*)/.exec(name!)?.[0] ?? null }))
      event.device = DEVICE.exec(text)?.[1] ?? event.device
    }
    // The stack trace starts at the warp's current PC, not at the faulting instruction, and names only kernels. It is
    // therefore not used as the fault's frames.
    event.currentPc = stack[0]?.pc ?? null
    if (!tangle?.unassigned.some(({ text }) => FRAME.test(text)))
      event.kernel = stack.findLast((frame) => frame.function)?.function ?? null
    // For an assert, the driver prints the warp's PC in the place of an error PC.
    if (event.what.includes('ASSERT')) [event.currentPc, event.errorPc] = [event.currentPc ?? event.errorPc, null]
    this.sink.addEvent({ ...event, doubt: tangle && 'interleaved' })
  }
}

function roleOf(text: string): ReportLine['role'] | null {
  if (EXCEPTION.test(text)) return 'head'
  const place = ONCE.findIndex((pattern) => pattern.test(text))
  if (place >= 0) return place
  return FRAME.test(text) || text.includes('after the warp has exited') ? 'more' : null
}
