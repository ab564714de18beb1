import type { Dim3 } from '../cuda-core/row'
import type { TextLine } from '../text/clean'
import { DIM3, dim3 } from './fields'
import { type DialectReader, type LogEvent, logFrame, type LogSink, newEvent } from './log'
import { isProse } from './prose'

const THROWN = new RegExp(
  String.raw`ERROR: an? ([\w. -]{1,60}?) was thrown during kernel execution(?: on thread (${DIM3})(?: in block (${DIM3}))?)?`,
)
/** The host raises this after a kernel's exception. At debug level 0, nothing else is printed. */
const NOTICED = /\bKernelException: exception thrown during kernel execution/
/** Matches a stack frame. Its number, such as `[1]`, has already been removed with the line's other prefixes. */
const FRAME = /^(.{1,400}?) at (\S.{0,400}):(\d{1,9})$/
const ADVICE = /^(?:Stacktrace not available|Run Julia on debug level)/
const MOST_FRAMES = 64

/** Julia counts threads and blocks from 1. */
function fromZero(text: string | undefined): Dim3 | null {
  const place = dim3(text)
  return place?.every((each) => each > 0) ? (place.map((each) => each - 1) as Dim3) : null
}

/** The exceptions that CUDA.jl's kernels print: the type, perhaps a reason, and at debug level 2 the device's stack. */
export class JuliaReader implements DialectReader {
  private open: { event: LogEvent; origin: string | null; isInStack: boolean } | null = null

  constructor(private readonly sink: LogSink) {}

  addLine(line: TextLine): boolean {
    if (line.text.includes(' thrown during kernel execution')) return this.readHeadline(line)
    const { open } = this
    if (!open || line.origin !== open.origin) return false
    const { event } = open
    const [, name, file, number] = (open.isInStack && FRAME.exec(line.text)) || []
    if (name) {
      // In older versions of CUDA.jl, all threads print their stacks at the same time, so repeated frames are dropped.
      const frame = logFrame({ function: name, ...(file !== 'unknown' && { file, line: Number(number) }) })
      const isRepeat = event.frames.some((each) => JSON.stringify(each) === JSON.stringify(frame))
      if (!isRepeat && event.frames.length < MOST_FRAMES) event.frames.push(frame)
    } else if (line.text === 'Stacktrace:') open.isInStack = true
    else if (ADVICE.test(line.text)) this.finish()
    else if (!open.isInStack && event.details.length === 0 && line.number === event.line + 1)
      event.details = [line.text]
    else {
      this.finish()
      return false
    }
    // The line after the exception's headline is kept as its detail, but may be unrelated output. It is left
    // unclaimed, so that the other log readers see it too.
    return event.details[0] !== line.text
  }

  finish(): void {
    const { open } = this
    this.open = null
    if (open) this.sink.addEvent(open.event)
  }

  private readHeadline(line: TextLine): boolean {
    const thrown = THROWN.exec(line.text)
    const found = thrown ?? NOTICED.exec(line.text)
    if (!found || isProse(line.text.slice(0, found.index + found[0].length), found)) return false
    const { event: earlier } = this.open ?? {}
    if (thrown && earlier && earlier.what === thrown[1] && earlier.frames.length === 0) {
      earlier.count++
      return true
    }
    this.finish()
    const event: LogEvent = { ...newEvent('printf', thrown?.[1] ?? 'exception', line), printed: 'exception' }
    if (!thrown) this.sink.addEvent({ ...event, what: 'KernelException', isSecondary: true })
    else {
      Object.assign(event, { thread: fromZero(thrown[2]), block: fromZero(thrown[3]) })
      this.open = { event, origin: line.origin, isInStack: false }
    }
    return true
  }
}
