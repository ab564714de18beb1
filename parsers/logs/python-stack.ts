import type { TextLine } from '../text/clean'
import type { DialectReader, LogSink, PythonFrame, PythonStack } from './log'

const MOST_FRAMES = 200
const FRAME = /^File "([^"]{1,1000})", line (\d{1,9}),? in (.{1,200})$/
const THREAD = /^(Current thread|Thread|Stack) (?:0x[\da-f]+ )?(?:\[.*\] )?\(most recent call first\):$/
/** A thread whose innermost frame is in one of these files is only waiting for work. */
const IDLE = /(?:^|[/\\])(?:threading|selectors|queue|connection|subprocess|thread)\.py$/

/** The stacks that Python prints: those of its threads when the driver aborts it, and an exception's traceback. */
export class PythonStackReader implements DialectReader {
  /** The stacks that are still being printed, by the rank or process that prints each. */
  private readonly open = new Map<string | null, PythonStack>()
  private readonly aborted = new Set<string | null>()

  constructor(private readonly sink: LogSink) {}

  addLine({ text: given, origin, number }: TextLine): boolean {
    const text = given.trim()
    const stack = this.open.get(origin)
    const [, file, line, name] = (stack && FRAME.exec(text)) ?? []
    if (file && stack!.frames.length < MOST_FRAMES)
      stack!.frames.push({ function: name!, file, line: Number(line) } satisfies PythonFrame)
    if (file) return true
    if (text.endsWith('Fatal Python error: Aborted')) this.aborted.add(origin)
    const thread = this.aborted.has(origin) && THREAD.exec(text)
    // A traceback has source lines between its frames, and ends with the exception.
    const hasEnded =
      stack?.kind === 'abort' ||
      /^[\w.]*(?:Error|Exception|Interrupt|Exit)\b|^(?:During handling|The above exception)/.test(text)
    if (thread || text === 'Traceback (most recent call last):') {
      // If a stack starts before the previous one has ended, two processes are printing at once. The frames that follow
      // could belong to either, so they are not read.
      const isTangled = stack !== undefined && (stack.kind === 'exception' || stack.frames.length === 0)
      this.close(origin, text)
      if (isTangled) return false
      this.open.set(origin, { kind: thread ? 'abort' : 'exception', origin, line: number, frames: [] })
    } else if (hasEnded) this.close(origin, text)
    return false
  }

  finish(): void {
    for (const origin of this.open.keys()) this.close(origin, '')
  }

  private close(origin: string | null, next: string): void {
    const stack = this.open.get(origin)
    this.open.delete(origin)
    if (!stack?.frames[0]) return
    if (stack.kind === 'abort' && !IDLE.test(stack.frames[0].file)) this.sink.addStack(stack)
    if (stack.kind === 'exception' && /CUDA|cuda[A-Z]|CU[A-Z]+_STATUS/.test(next))
      this.sink.addStack({ ...stack, frames: stack.frames.reverse() })
  }
}
