import type { TextLine } from '../text/clean'
import { DIM3, dim3, groupedNumber, NO_ACCESS, splitClone } from './fields'
import {
  type DialectReader,
  type LogAccess,
  type LogEvent,
  type LogFrame,
  logFrame,
  type LogSink,
  newEvent,
} from './log'
import { type Gathered, type ReportLine, ReportLines } from './report-lines'

export const XML_ROOT = 'ComputeSanitizerOutput'
/** sanitizer-xml.ts writes these for a record with no place in device code, and for a file with no records. */
export const UNPLACED_RECORD = 'Record: '
export const NO_RECORDS = 'its XML has no records'

export const MARGIN = /^={5,12}(?!=)\s*/
const SEVERITY = /^(?:error|warn(?:ing)?|info|fatal) ?: ?(?:\([\w ]+\) ?)?/i
const ACCESS =
  /^(?:Potential invalid|Invalid|Uninitialized) _*(global|shared|local|constant)?_* ?(?:memory )?(read|write|atomic|access|(?:\?|\w+)(?= of size))(?: of size (\d+))?/i
/** Headlines that are a fault even when the rest of the report was left out. */
const FAULT_HEADLINE =
  /^(?:(?:Warp |Lane |Device )?(?:illegal (?:instruction|address)|misaligned (?:shared|address|pc)|out.of.range|invalid (?:pc|address space)|(?:user |hardware |api )?stack overflow)|hardware exception|barrier error detected|cluster target block|trace\/breakpoint trap|deadlock detected|race reported|potential \w+ hazard)/i
const CUT_SHORT = /^(?:process didn't terminate successfully|Device not supported|Target application terminated before)/
/** Matches reports about the host's API calls, which have no location in device code. */
const PLACELESS = /^(?:Program hit |LEAK SUMMARY: [1-9]|Host API (?:uninitialized )?memory access|Unused memory in )/
const HOST_LINE = /^(?:Host Frame|Saved host backtrace|in \S+$)/
const THREAD = new RegExp(String.raw`^by thread (${DIM3})(?: in block (${DIM3}))?`, 'i')
const ADDRESS = /^(?:Address|Access (?:to|at)) (0x[\da-f]{1,16})\b ?(.*)/i
const ALLOCATION = /^and is .{0,60}?the nearest allocation at (0x[\da-f]{1,16}) of size (\d[\d,.' ]{0,30})/
const RACE = /^Race reported between (\w+) access at (.+)/
const HAZARD = new RegExp(String.raw`hazard detected.{0,60}? at __shared__ (0x[\da-f]{1,16}) in block (${DIM3})`)
const HAZARD_THREAD = new RegExp(String.raw`^(Read|Write) Thread (${DIM3})(?: \([^)]{0,40}\))? at (.+)`)
const REMARK = /^(?:and (?:is|\w+ access at) |Current Value|Barrier (?:is|at) |Sync mask)/
/** Matches lines about the host or the whole run, which do not start a report of a device fault. */
const NO_REPORT =
  /^(?:COMPUTE-SANITIZER|CUDA-MEMCHECK|Program hit|Leaked|CUDA API|Host API|Uninitialized access (?:at|to|between)|\w+ SUMMARY)/
const MOST_DETAILS = 6
const MOST_FRAMES = 64

/** Reads the text output of compute-sanitizer and cuda-memcheck, from any of their tools. */
export class SanitizerReader implements DialectReader {
  private readonly reports = new ReportLines((report) => this.addReport(report), true)

  constructor(private readonly sink: LogSink) {}

  addLine(line: TextLine): boolean {
    const margin = MARGIN.exec(line.text)?.[0]
    const text = line.text.slice(margin?.length ?? 0)
    const isOpen = Boolean(margin) || this.reports.isOpen(line.origin)
    if (isOpen && HOST_LINE.test(text)) return true
    const role = isOpen ? roleOfDetail(text, Boolean(margin)) : null
    // Pasted text can start at the "at 0x…" line, without its headline. That line then starts the report.
    const isOrphan = role === PLACE && /0x[\da-f]/.test(text) && !this.reports.hasBegun(line.origin)
    if (role !== null) this.reports.add({ line, text, role: isOrphan ? 'head' : role })
    if (role !== null) return true

    const headline = text.replace(SEVERITY, '')
    // Markdown can swallow the `=========` prefix. A line without it counts only if it has the sanitizer's exact
    // wording.
    if (!margin && !/^(?:Invalid|Uninitialized) _*\w+ (?:memory )?\w+ of size \d+(?: bytes)?$/.test(headline)) {
      if (FAULT_HEADLINE.test(headline) && headline.length <= 60)
        this.reports.add({ line, text: headline, role: 'head' })
      return false
    }
    const isUnplaced = text.startsWith(UNPLACED_RECORD)
    if (/^(?:ERROR SUMMARY: 0 errors|RACECHECK SUMMARY: 0 hazards)/.test(text) || text === NO_RECORDS)
      this.sink.addRemark('clean-run', text, line)
    else if (CUT_SHORT.test(headline)) this.sink.addRemark('run-cut-short', headline.split('. ')[0]!, line)
    else if (isUnplaced || PLACELESS.test(headline))
      this.sink.addRemark('sanitizer-remark', headline.replace(UNPLACED_RECORD, '').replace(/\.$/, ''), line)
    if (!isUnplaced && !NO_REPORT.test(headline))
      this.reports.add({ line, text: headline, role: text ? 'head' : 'end' })
    return false
  }

  finish(): void {
    this.reports.finish()
  }

  private addReport({ head, details, tangle }: Gathered): void {
    const event = eventOf(head)
    for (const { text } of details) addDetail(event, text)
    if (!complete(event)) return
    if (!tangle) return this.sink.addEvent(event)
    // Several processes printed at once, so a thread's coordinates could belong to another report, and they are
    // dropped. If some `Device Frame` lines could not be matched to a report, this stack may lack its callers, so its
    // outermost function is not taken for the kernel.
    const hasCallers = tangle.unassigned.some(({ text }) => text.startsWith('Device Frame'))
    const kernel = hasCallers ? (event.frames[0]?.cloneOf ?? null) : event.kernel
    this.sink.addEvent({ ...event, kernel, thread: null, block: null, doubt: 'interleaved' })
  }
}

const [PLACE, FIRST_THREAD, ACCESSED] = [0, 1, 2]

function roleOfDetail(text: string, hasMargin: boolean): ReportLine['role'] | null {
  // Each of these lines occurs once in a report, so a repeat shows that the output of several processes is interleaved.
  // Only lines with the `=========` prefix are used for that, since any other line may not be the sanitizer's.
  const once = (place: number): ReportLine['role'] => (hasMargin ? place : 'more')
  if (text.startsWith('at ')) return hasMargin || text.includes('0x') ? once(PLACE) : null
  if (THREAD.test(text)) return once(FIRST_THREAD)
  if (ADDRESS.test(text)) return once(ACCESSED)
  return text.startsWith('Device Frame') || HAZARD_THREAD.test(text) || REMARK.test(text) ? 'more' : null
}

function eventOf({ line, text: headline }: ReportLine): LogEvent {
  const event = newEvent('sanitizer', headline.replace(/ ?:$/, ''), line)
  const [, space, direction, size] = ACCESS.exec(headline) ?? []
  const [, raceDirection, racePlace] = RACE.exec(headline) ?? []
  const [, hazardAddress, block] = HAZARD.exec(headline) ?? []
  event.isSecondary = !direction && !(FAULT_HEADLINE.test(headline) && MARGIN.test(line.text))
  if (direction)
    event.access = {
      address: null,
      size: size ? Number(size) : null,
      space: (space?.toLowerCase() ?? null) as LogAccess['space'],
      direction: directionOf(direction),
    }
  else if (racePlace) {
    event.what = `Race on a ${raceDirection!.toLowerCase()}`
    event.access = { ...NO_ACCESS, space: 'shared', direction: directionOf(raceDirection!) }
    event.frames.push(readPlace(racePlace))
  } else if (hazardAddress) {
    event.what = headline.slice(0, headline.indexOf(' at __shared__'))
    event.access = { ...NO_ACCESS, space: 'shared', address: BigInt(hazardAddress) }
    event.block = dim3(block)
  } else if (headline.startsWith('at ')) {
    addDetail(event, headline)
    event.what = 'An error'
  }
  return event
}

function directionOf(word: string): LogAccess['direction'] {
  return (['read', 'write', 'atomic'] as const).find((each) => each === word.toLowerCase()) ?? null
}

/**
 * Finishes an event, and returns whether it is a fault. An unknown headline counts as one only if a code offset or a
 * thread follows it.
 */
function complete(event: LogEvent): boolean {
  const { frames } = event
  if (event.isSecondary && typeof frames[0]?.offset !== 'number' && event.thread === null) return false
  event.isSecondary = false
  // cuda-memcheck repeats the faulting function as its first device frame.
  const [first, second] = frames
  if (first && second && first.function === second.function && first.line === second.line) frames.splice(1, 1)
  event.kernel = frames.findLast(({ cloneOf }) => cloneOf)?.cloneOf ?? frames.at(-1)?.function ?? null
  return true
}

function addDetail(event: LogEvent, text: string): void {
  const { frames, details } = event
  const [, thread, block] = THREAD.exec(text) ?? []
  const [, address, verdict] = ADDRESS.exec(text) ?? []
  const [, base, size] = ALLOCATION.exec(text) ?? []
  const [, direction, hazardThread, hazardPlace] = HAZARD_THREAD.exec(text) ?? []
  if (text.startsWith('at ') && frames.length === 0) frames.push(readPlace(text.slice(3)))
  else if (text.startsWith('Device Frame')) {
    if (frames.length < MOST_FRAMES) frames.push(readPlace(text.replace(/^Device Frame ?: ?/, '')))
  } else if (thread && event.thread === null) Object.assign(event, { thread: dim3(thread), block: dim3(block) })
  else if (address && typeof event.access?.address !== 'bigint') {
    event.access = { ...(event.access ?? NO_ACCESS), address: BigInt(address) }
    if (verdict) details.push(text)
  } else if (hazardPlace && frames.length === 0) {
    frames.push(readPlace(hazardPlace))
    event.thread = dim3(hazardThread)
    if (event.access) event.access.direction = directionOf(direction!)
  } else if (hazardPlace || REMARK.test(text)) {
    if (base) event.allocation = { address: BigInt(base), size: groupedNumber(size!) }
    if (details.length < MOST_DETAILS) details.push(text)
  }
}

/**
 * Reads a code location in any of the sanitizer's formats, which are, oldest first: `0x9d8 in file:88:name`,
 * `file:9:name (name : 0x12e0)`, `file:9:name [0x12e0]` and `name+0x7c0 in file:74`. Any part can be missing.
 */
export function readPlace(whole: string): LogFrame {
  const text = whole.replace(/ \[\d[\d,]{0,20} hazards?\]$/, '')
  const plus = [...text.matchAll(/\+ ?(0x[\da-f]{1,12})(?= |$)/gi)].at(-1)
  if (plus) {
    const [, file, line] = /^ in (.+):(\d{1,9})/.exec(text.slice(plus.index + plus[0].length)) ?? []
    return placeOf(text.slice(0, plus.index), plus[1], file, line)
  }
  const leading = /^(0x[\da-f]{1,16})(?: in |$)/i.exec(text)
  const trailing = /(?: \[| : )(0x[\da-f]{1,16})[\])]$/i.exec(text)
  let rest = text.slice(leading?.[0].length ?? 0, trailing?.index)
  if (trailing?.[0].startsWith(' : ')) rest = rest.slice(0, Math.max(0, rest.indexOf(' (')) || undefined)
  const offset = (leading ?? trailing)?.[1]

  const prefixed = /^((?:[A-Za-z]:)?[^:]+):(\d{1,9})(?::|$)/.exec(rest)
  const split = rest.lastIndexOf(' in ')
  const suffixed = split < 0 ? null : /^(.+):(\d{1,9})$/.exec(rest.slice(split + 4))
  if (suffixed && !leading) return placeOf(rest.slice(0, split), offset, suffixed[1], suffixed[2])
  return placeOf(rest.slice(prefixed?.[0].length ?? 0), offset, prefixed?.[1], prefixed?.[2])
}

function placeOf(name: string, offset?: string, file?: string, line?: string): LogFrame {
  return logFrame({
    ...splitClone(name),
    offset: offset === undefined ? null : Number(offset),
    file: file ?? null,
    line: line === undefined ? null : Number(line),
  })
}
