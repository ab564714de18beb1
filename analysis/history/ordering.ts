import { LEGACY_STREAM, type RecordedEvent } from '../../parsers/record/events'
import { issuerOf, type Step, streamOf, type Timeline } from './timeline'

/** Whether the host's call returned only once all earlier work of its stream was done. */
function drainsStream(event: RecordedEvent): boolean {
  const isBlockingCopy = event.kind === 'copy' && event.isToHost && !event.isAsync
  return event.outcome === 'succeeded' && (event.kind === 'syncStream' || isBlockingCopy)
}

const isOnStream = (event: RecordedEvent): boolean =>
  event.stream !== 0n && !event.kind.startsWith('sync') && event.kind !== 'streamCreate'

/** The indices of the events on streams that the host never saw finish. */
export function unfinishedEvents({ events }: Timeline): Set<number> {
  const [doneStreams, doneMarkers, doneDevices] = [new Set<string>(), new Set<bigint>(), new Set<number>()]
  const unfinished = new Set<number>()
  for (let index = events.length - 1; index >= 0; index--) {
    const event = events[index]!
    const stream = streamOf(event)
    if (drainsStream(event)) doneStreams.add(stream)
    if (event.kind === 'syncDevice' && event.outcome === 'succeeded') doneDevices.add(event.device)
    if (event.kind === 'syncEvent' && event.outcome === 'succeeded') doneMarkers.add(event.handle)
    if (event.kind === 'eventRecord' && doneMarkers.delete(event.handle)) doneStreams.add(stream)
    const isDone = doneStreams.has(stream) || doneDevices.has(event.device)
    if (event.kind === 'eventWait' && isDone) doneMarkers.add(event.handle)
    if (!isDone && isOnStream(event)) unfinished.add(index)
  }
  return unfinished
}

/**
 * Tracks which later steps are ordered after the step `first`, through stream order, CUDA events or a synchronisation
 * on the host.
 */
export class Followers {
  private readonly streams: Set<string>
  private readonly markers = new Set<bigint>()
  private readonly device: number
  private hasBlockingStream = false
  private hasHostWaited = false
  private next: number

  constructor(
    private readonly timeline: Timeline,
    /** Streams that are known not to synchronise with the legacy default stream. */
    private readonly nonBlocking: ReadonlySet<bigint>,
    first: Step,
  ) {
    const issuer = issuerOf(first)
    this.device = issuer.device
    this.streams = new Set()
    this.join(issuer)
    // A blocking copy has finished when it returns, or so nearly that programs rely on it.
    this.hasHostWaited = issuer.kind === 'copy' && !issuer.isAsync
    this.next = first.index + 1
  }

  /**
   * Whether `step` is ordered after the first step. It is false only if nothing in the record orders them. Calls must
   * come in timeline order, because the scan only moves forwards.
   */
  includes(step: Step): boolean {
    for (; this.next <= step.index; this.next++) this.pass(this.timeline.events[this.next]!)
    return this.hasHostWaited || this.streams.has(streamOf(issuerOf(step)))
  }

  private join(event: RecordedEvent): void {
    this.streams.add(streamOf(event))
    this.hasBlockingStream ||= !this.nonBlocking.has(event.stream)
  }

  private pass(event: RecordedEvent): void {
    const followsByDefault =
      event.stream === LEGACY_STREAM
        ? this.hasBlockingStream && event.device === this.device
        : this.streams.has(`legacy ${event.device}`) && !this.nonBlocking.has(event.stream)
    // A stream that waits for a value in memory could be waiting for any other work, so it is assumed to be ordered.
    const waits = event.kind === 'valueWait' || (event.kind === 'eventWait' && this.markers.has(event.handle))
    if (event.stream !== 0n && (followsByDefault || waits)) this.join(event)
    const follows = this.streams.has(streamOf(event))
    if (event.kind === 'eventRecord') this.markers[follows ? 'add' : 'delete'](event.handle)
    if (event.outcome !== 'succeeded') return
    this.hasHostWaited ||=
      (follows && drainsStream(event)) ||
      (event.kind === 'syncDevice' && event.device === this.device) ||
      (event.kind === 'syncEvent' && this.markers.has(event.handle))
  }
}
