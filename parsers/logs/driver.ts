import type { TextLine } from '../text/clean'
import { OpenReports } from './fields'
import { type DialectReader, type LogEvent, logFrame, type LogSink, newEvent } from './log'

const MOST_FRAMES = 64

/** What the CUDA driver prints while it writes a core dump. */
export class DriverReader implements DialectReader {
  private readonly reports: OpenReports

  constructor(private readonly sink: LogSink) {
    this.reports = new OpenReports(sink, complete)
  }

  addLine(line: TextLine): boolean {
    if (!line.text.startsWith('coredump: ')) return false
    const text = line.text.slice('coredump: '.length).trim()
    const exception = /^Detected an exception of type (\w+)/.exec(text)?.[1]
    const path = /^Writing ELF file to (.+)/.exec(text)?.[1]
    if (exception) this.reports.open(line.origin, newEvent('driver', exception, line))
    else if (path) this.sink.addRemark('dump-written', path, line)
    if (path || text.startsWith('Starting GPU coredump')) this.reports.close(line.origin)

    const event = this.reports.of(line.origin)
    if (!event) return true
    const errorPc = /^- (?:Error )?PC:? (0x[\da-f]{1,16})\b/i.exec(text)?.[1]
    const [, index, pc, name] = /^#(\d+)\s+(0x[\da-f]{1,16})\b\s*(.*)/i.exec(text) ?? []
    if (errorPc) event.errorPc = BigInt(errorPc)
    else if (text.includes('after the warp has exited')) event.details.splice(0, 1, 'The warp had already exited')
    else if (pc && Number(index) === event.frames.length && event.frames.length < MOST_FRAMES)
      event.frames.push(logFrame({ pc: BigInt(pc), function: /^(?:_Z\w+|[\w$].*)/.exec(name!)?.[0] ?? null }))
    event.device = /^- Device: (\d+)/.exec(text)?.[1] ?? event.device
    return true
  }

  finish(): void {
    this.reports.closeAll()
  }
}

/** The stack trace starts where the warp stood, and names only kernels, so it gives the fault no frames. */
function complete(event: LogEvent): boolean {
  event.currentPc = event.frames[0]?.pc ?? null
  event.kernel = event.frames.findLast((frame) => frame.function)?.function ?? null
  event.frames = []
  // For an assert, the driver prints the warp's PC in the place of an error PC.
  if (event.what.includes('ASSERT')) [event.currentPc, event.errorPc] = [event.currentPc ?? event.errorPc, null]
  return true
}
