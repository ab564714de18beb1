import type { TextLine } from '../text/clean'
import { NO_ACCESS } from './fields'
import { type DialectReader, type LogEvent, type LogSink, newEvent } from './log'
import { MARGIN, readPlace } from './sanitizer'

/** The `what` of an event from this reader is this text, followed by the name of the copying call. */
export const UNINITIALISED_COPY = 'Uninitialized memory read by '

const UNINITIALISED = /^Uninitialized access (?:at|to|between) (0x[\da-f]{1,16})\b.{0,40}? on access by (\w+)/
const HOST_FRAME = /^Host Frame: ?(.+?)(?: \[0x[\da-f]+\](?: in \S+)?)?$/
const MOST_FRAMES = 64

/** Reads initcheck's report that the host copied memory which nothing had written. It has no place in device code. */
export class SanitizerCopyReader implements DialectReader {
  private readonly open = new Map<string | null, LogEvent>()

  constructor(private readonly sink: LogSink) {}

  addLine(line: TextLine): boolean {
    if (this.open.size === 0 && !line.text.includes(' on access by ')) return false
    const text = line.text.replace(MARGIN, '')
    const [, address, call] = UNINITIALISED.exec(text) ?? []
    const event = this.open.get(line.origin)
    const place = event && HOST_FRAME.exec(text)?.[1]
    if (place) {
      const { function: name, file, line: number } = readPlace(place)
      if (file && event.hostFrames.length < MOST_FRAMES) event.hostFrames.push({ function: name, file, line: number })
    } else if (event && !/^(?:Saved host backtrace|in \S+$)/.test(text)) {
      this.open.delete(line.origin)
      this.sink.addEvent(event)
    }
    if (address)
      this.open.set(line.origin, {
        ...newEvent('sanitizer', UNINITIALISED_COPY + call!, line),
        access: { ...NO_ACCESS, address: BigInt(address), space: 'global', direction: 'read' },
      })
    return false
  }

  finish(): void {
    for (const event of this.open.values()) this.sink.addEvent(event)
  }
}
