import type { TextLine } from '../text/clean'
import { readAssertion } from './assertion'
import { CudaGdbReader } from './cuda-gdb'
import { DriverReader } from './driver'
import { readHostSignal } from './host-signal'
import { JuliaReader } from './julia'
import { readMtgpu, readSxid, readXid } from './kernel-log'
import type { DialectReader, Log, LogEvent, LogRemark, LogSink, LogStop, PythonStack } from './log'
import { readPrintedAssert, readPrintedTimeout } from './printed'
import { PythonStackReader } from './python-stack'
import { RuntimeErrorReader } from './runtime-errors'
import { SanitizerReader } from './sanitizer'
import { SanitizerCopyReader } from './sanitizer-copies'

const MOST_SITES = 256
const MOST_STOPS = 1024
const MOST_ORIGINS = 64
const MOST_REMARKS_OF_A_KIND = 16
/** Each of these reads a report that takes one line. */
const LINE_READERS = [readXid, readSxid, readMtgpu, readAssertion, readPrintedAssert, readPrintedTimeout]

/**
 * Gives the key by which repeated reports of one fault site are merged. It leaves out the thread, the accessed address
 * and the time.
 */
function siteOf(event: LogEvent): string {
  const { reporter, what, kernel, frames, errorPc, errorSymbol, currentPc, device, access } = event
  const [frame] = frames
  const place = errorSymbol?.offset ?? frame?.offset ?? errorPc ?? currentPc
  const where = reporter === 'xid' ? [device, access?.direction, event.isSecondary] : []
  // A printed stack starts in library code that many sites share, so the whole stack goes into the key.
  const stack = reporter === 'printf' ? frames : [frame, reporter === 'sanitizer' ? event.hostFrames[0] : undefined]
  return [reporter, what, kernel, place, ...stack.flatMap((each) => [each?.file, each?.line]), ...where].join('\n')
}

/**
 * Picks the reports of all supported tools out of any text. Repeated reports are merged, so that memory use is bounded.
 */
export class LogReader implements LogSink {
  private readonly sites = new Map<string, LogEvent>()
  private readonly sitesByReporter = new Map<string, number>()
  private readonly stops: LogStop[] = []
  private readonly remarks: LogRemark[] = []
  private readonly stacks: PythonStack[] = []
  private omitted = 0
  private readonly runtimeErrors = new RuntimeErrorReader(this)
  private readonly dialects: DialectReader[] = [
    new PythonStackReader(this),
    new DriverReader(this),
    new CudaGdbReader(this),
    new JuliaReader(this),
    new SanitizerCopyReader(this),
    new SanitizerReader(this),
  ]

  /** Returns true if one of the readers recognised the line as part of a report. */
  addLine(line: TextLine): boolean {
    // The header line of a .mudmp record also names an error, but it is skipped here because `MudmpReader` reads it.
    if (line.text === '' || line.text.includes(', Application: ')) return false
    readHostSignal(line, this)
    if (this.dialects.some((dialect) => dialect.addLine(line))) return true
    return LINE_READERS.some((read) => read(line, this)) || this.runtimeErrors.addLine(line)
  }

  /** Null if the text holds no log. */
  finish(): Log | null {
    for (const dialect of this.dialects) dialect.finish()
    const all = [...this.sites.values()].sort((a, b) => a.line - b.line)
    const best = new Map<string, number>()
    for (const event of all) best.set(gpuOf(event), Math.max(best.get(gpuOf(event)) ?? 0, weightOf(event)))
    const events = all.filter((event) => weightOf(event) === best.get(gpuOf(event)))
    const { stops, remarks, stacks, omitted } = this
    const hasAbort = stacks.some(({ kind }) => kind === 'abort')
    return events.length + stops.length + remarks.length > 0 || hasAbort
      ? { events, stops, remarks, stacks, omitted }
      : null
  }

  addEvent(event: LogEvent): void {
    const site = siteOf(event)
    const known = this.sites.get(site)
    const count = this.sitesByReporter.get(event.reporter) ?? 0
    if (known) {
      known.count += event.count
      // A report that was read intact replaces an earlier one that was only a guess.
      if (known.doubt && !event.doubt) Object.assign(known, { ...event, count: known.count, origins: known.origins })
      if (known.origins.length < MOST_ORIGINS) known.origins = [...new Set([...known.origins, ...event.origins])]
    } else if (count >= MOST_SITES) this.omitted++
    else {
      this.sites.set(site, event)
      this.sitesByReporter.set(event.reporter, count + 1)
    }
  }

  addStop(stop: LogStop): void {
    if (this.stops.length < MOST_STOPS) this.stops.push(stop)
  }

  addStack(stack: PythonStack): void {
    if (this.stacks.length < MOST_ORIGINS) this.stacks.push(stack)
  }

  addRemark(kind: LogRemark['kind'], text: string, line: TextLine): void {
    const alike = this.remarks.filter((remark) => remark.kind === kind)
    if (alike.length < MOST_REMARKS_OF_A_KIND && alike.every((remark) => remark.text !== text))
      this.remarks.push({ kind, text, line: line.number })
  }
}

/**
 * Ranks a report by how informative it is. For each reporter and GPU, only the reports of the highest rank are kept.
 */
function weightOf({ isSecondary, doubt, blame }: LogEvent): number {
  return !isSecondary ? 2 : (doubt ?? blame) ? 1 : 0
}

function gpuOf({ reporter, device }: LogEvent): string {
  return `${reporter} ${device}`
}
