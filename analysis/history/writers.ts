import type { Destination, RecordedBuffer, RecordedEvent } from '../../parsers/record/events'
import type { History } from './history'
import { type Use, writesInto } from './pointers'
import { issuerOf, type Step } from './timeline'

/** To find the bytes that a copy moved, at most this many earlier copies are followed back. */
const MOST_COPIES = 8

/** Some bytes of a buffer. */
export interface Span {
  address: bigint
  size: number
}

export interface Writer {
  step: Step
  use: Exclude<Use, 'no'>
}

export interface LastWrite {
  /** Null if no writer was found. */
  writer: Writer | null
  /** False if work that the record has lost, or does not describe, may have written later. */
  isComplete: boolean
}

export const wholeOf = ({ address, size }: RecordedBuffer): Span => ({ address, size: Number(size) })

function overlaps({ destination, size, rows, pitch }: Destination, span: Span): boolean {
  const [start, end] = [span.address - destination, span.address - destination + BigInt(span.size)]
  if (end <= 0n) return false
  const row = start < size || pitch === 0n ? 0n : (start - size) / pitch + 1n
  return row < rows && row * pitch < end && row * pitch + size > start
}

/** Whether a copy, a fill or a stream's write of a value touches a span. */
export function reaches(event: RecordedEvent, span: Span): boolean {
  if (event.kind === 'copy' || event.kind === 'fill') return overlaps(event, span)
  return (
    event.kind === 'valueWrite' &&
    overlaps({ destination: event.address, size: BigInt(event.size), rows: 1n, pitch: 0n }, span)
  )
}

/**
 * Whether a step writes to `span`. A copy's extent is known to the byte, but for a kernel it is only known whether it
 * writes somewhere in the buffer.
 */
async function writes(history: History, { event }: Step, buffer: RecordedBuffer, span: Span): Promise<Use> {
  return event.kind === 'launch' ? writesInto(history, event, buffer) : reaches(event, span) ? 'yes' : 'no'
}

/** Finds the last step before `reader` that could have written `span`, going back as far as the buffer's allocation. */
export async function lastWrite(
  history: History,
  reader: Step,
  buffer: RecordedBuffer,
  span: Span,
): Promise<LastWrite> {
  // The host and other processes can write these kinds of memory without a driver call, which the record would miss.
  let isComplete = !['pinned', 'managed', 'imported'].includes(buffer.kind) && !history.record.gaps.has('driverCalls')
  for (const step of history.timeline.before(reader)) {
    if (issuerOf(step).sequence <= buffer.sequence) return { writer: null, isComplete }
    const use = await writes(history, step, buffer, span)
    if (use !== 'no') return { writer: { step, use }, isComplete }
    isComplete &&= !history.timeline.isOpaque(step.event)
  }
  return { writer: null, isComplete: false }
}

/**
 * Finds the first step after `reader` that could write `span` and is not ordered after `reader`, and so races with it.
 */
export async function racingWriter(history: History, reader: Step, span: Span): Promise<Writer | null> {
  const followers = history.followersOf(reader)
  const owners = history.buffers.at(span.address)
  for (const step of history.timeline.after(reader)) {
    if (followers.includes(step)) continue
    const owner = owners.findLast(({ buffer }) => buffer.sequence < step.event.sequence)
    const use = owner ? await writes(history, step, owner.buffer, span) : 'no'
    if (use !== 'no') return { step, use }
  }
  return null
}

/** What a copy or a fill put into a span. Null unless it wrote all of it, with bytes that the record has. */
export async function bytesWritten(
  history: History,
  step: Step,
  span: Span,
  copies = MOST_COPIES,
): Promise<Uint8Array | null> {
  const { event } = step
  if (event.kind === 'valueWrite' && event.address === span.address && event.size >= span.size)
    return new Uint8Array(BigUint64Array.of(event.value).buffer, 0, span.size)
  if ((event.kind !== 'copy' && event.kind !== 'fill') || event.rows !== 1n) return null
  const start = span.address - event.destination
  if (start < 0n || start + BigInt(span.size) > event.size) return null
  if (event.kind === 'fill')
    return Uint8Array.from(
      { length: span.size },
      (_, at) => event.pattern[(Number(start) + at) % event.pattern.length]!,
    )
  const carried = history.record.copiedBytes().get(event.sequence)
  if (carried)
    return carried.length < Number(start) + span.size
      ? null
      : carried.subarray(Number(start), Number(start) + span.size)
  const source = { address: event.source + start, size: span.size }
  const owner = copies > 0 && !event.isFromHost && history.buffers.ownerOf(source.address, event.sequence)
  const earlier = owner ? await lastWrite(history, step, owner.buffer, source) : null
  return earlier?.writer && earlier.isComplete ? bytesWritten(history, earlier.writer.step, source, copies - 1) : null
}
