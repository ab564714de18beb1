import type { TextLine } from '../text/clean'
import { readAssertion, readRuntimeError } from './application'
import { CudaGdbReader } from './cuda-gdb'
import { DriverReader } from './driver'
import { readMtgpu, readXid } from './kernel-log'
import type { DialectReader, Log, LogEvent, LogRemark, LogSink, LogStop, PythonStack } from './log'
import { PythonStackReader } from './python-stack'
import { SanitizerReader } from './sanitizer'

const MOST_SITES = 256
const MOST_STOPS = 1024
const MOST_ORIGINS = 64
const MOST_REMARKS_OF_A_KIND = 16

/** What makes two reports the same site. The thread, the address and the time do not. */
function siteOf({ reporter, what, kernel, frames, errorPc, errorSymbol, currentPc, device, access }: LogEvent): string {
  const [frame] = frames
  const place = errorSymbol?.offset ?? frame?.offset ?? errorPc ?? currentPc
  const where = reporter === 'xid' ? [device, access?.direction] : []
  return [reporter, what, kernel, place, frame?.file, frame?.line, ...where].join('\n')
}

/** Reads the reports of all tools from among any other text, and folds repeats, so that its memory is bounded. */
export class LogReader implements LogSink {
  private readonly sites = new Map<string, LogEvent>()
  private readonly sitesByReporter = new Map<string, number>()
  private readonly stops: LogStop[] = []
  private readonly remarks: LogRemark[] = []
  private readonly stacks: PythonStack[] = []
  private omitted = 0
  private readonly dialects: DialectReader[] = [
    new PythonStackReader(this),
    new DriverReader(this),
    new CudaGdbReader(this),
    new SanitizerReader(this),
  ]

  addLine(line: TextLine): void {
    // The header of a .mudmp record names its error too, and has a reader of its own.
    if (line.text === '' || line.text.includes(', Application: ')) return
    if (this.dialects.some((dialect) => dialect.addLine(line))) return
    void [readXid, readMtgpu, readAssertion, readRuntimeError].some((read) => read(line, this))
  }

  /** Null if the text holds no log. */
  finish(): Log | null {
    for (const dialect of this.dialects) dialect.finish()
    const all = [...this.sites.values()].sort((a, b) => a.line - b.line)
    const explained = new Set(all.filter((event) => !event.isSecondary).map(gpuOf))
    const events = all.filter((event) => !event.isSecondary || !explained.has(gpuOf(event)))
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
      known.count++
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

function gpuOf({ reporter, device }: LogEvent): string {
  return `${reporter} ${device}`
}
