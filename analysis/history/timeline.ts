import { remember } from '../../parsers/lazy'
import { lastAtOrBefore } from '../../parsers/sorted'
import {
  type GraphLaunchEvent,
  type LaunchEvent,
  LEGACY_STREAM,
  PER_THREAD_STREAM,
  type RecordedEvent,
} from '../../parsers/record/events'
import type { ProcessRecord } from '../../parsers/record/record'

/** A search through a timeline looks at this many steps at most, since a graph's replays multiply its events. */
const MOST_STEPS = 500_000

/** One thing that the program did. An event that a graph captured is a step at each replay of that graph. */
export interface Step<Event extends RecordedEvent = RecordedEvent> {
  event: Event
  replay: GraphLaunchEvent | null
  /**
   * The event's position among the timeline's events. For a node of a graph, this is the position of the graph's
   * launch.
   */
  index: number
  /**
   * The event's position among the graph's nodes. It is -1 for an event outside a graph, and for the graph's launch.
   */
  node: number
}

export type LaunchStep = Step<LaunchEvent>

export const isLaunch = (step: Step): step is LaunchStep => step.event.kind === 'launch'

/**
 * Gives the host call that queued some work on its stream. For a node of a CUDA graph, that is the graph's launch, and
 * not the call that was captured.
 */
export const issuerOf = ({ event, replay }: Step): RecordedEvent => replay ?? event

/**
 * Gives a key that identifies an event's stream. The handle alone is not enough, because each device has its own
 * default stream, and each thread may have one too.
 */
export function streamOf({ stream, device, thread }: RecordedEvent): string {
  if (stream === LEGACY_STREAM) return `legacy ${device}`
  return stream === PER_THREAD_STREAM ? `thread ${thread} ${device}` : String(stream)
}

/** What took place in a process, in the order in which the host asked for it. */
export class Timeline {
  readonly events: readonly RecordedEvent[]
  private readonly captures = new Map<number, RecordedEvent[]>()

  constructor(record: ProcessRecord) {
    this.events = record.events().filter(({ outcome, capture }) => outcome !== 'failed' && capture === 0)
    for (const event of record.graphEvents())
      if (event.capture !== 0 && event.outcome !== 'failed')
        remember(this.captures, event.capture, () => []).push(event)
  }

  /** Lists the captured events that a graph launch runs, as far as the record still holds them. */
  nodesOf(event: RecordedEvent): readonly RecordedEvent[] {
    return (event.kind === 'graphLaunch' && this.captures.get(event.replayed)) || []
  }

  /** True for work whose writes the record does not describe. */
  isOpaque(event: RecordedEvent): boolean {
    if (event.kind === 'launch') return event.parameters.length === 0
    if (event.kind !== 'graphLaunch') return event.kind === 'otherWork'
    return event.replayed === 0 || event.isEdited || this.nodesOf(event).length < event.count
  }

  stepAt(index: number, node = -1): Step {
    const event = this.events[index]!
    return node < 0
      ? { event, replay: null, index, node }
      : { event: this.nodesOf(event)[node]!, replay: event as GraphLaunchEvent, index, node }
  }

  /** Finds the step of an event. Null if the event failed, or if the record holds it only as a node of a graph. */
  stepOf({ sequence }: RecordedEvent): Step | null {
    const index = this.indexAt(sequence)
    return this.events[index]?.sequence === sequence ? this.stepAt(index) : null
  }

  /** Whether the program did nothing but allocate and free between two times, as far as the record still tells. */
  isQuietBetween(start: number, end: number): boolean {
    const between = this.events.slice(this.indexAt(start) + 1, this.indexAt(end) + 1)
    return between.every(({ kind }) => kind === 'allocate' || kind === 'free') && between.length === end - start - 1
  }

  private indexAt(sequence: number): number {
    return lastAtOrBefore(this.events, sequence, (each) => each.sequence)
  }

  /** Yields the steps of the events at `indices`. A graph launch is followed by a step for each of its nodes. */
  *stepsOf(indices: Iterable<number>): Generator<Step> {
    let count = 0
    for (const index of indices)
      for (let node = -1; node < this.nodesOf(this.events[index]!).length; node++) {
        if (count++ === MOST_STEPS) return
        yield this.stepAt(index, node)
      }
  }

  /** Yields the steps before `step`, latest first. Without a `step`, it starts from the end of the record. */
  *before(step?: Step): Generator<Step> {
    let { index, node } = step ?? { index: this.events.length, node: -1 }
    for (let count = 0; count < MOST_STEPS && (index > 0 || node >= 0); count++) {
      node = node >= 0 ? node - 1 : this.nodesOf(this.events[--index]!).length - 1
      yield this.stepAt(index, node)
    }
  }

  /** Yields the steps after the given one, earliest first. */
  *after({ index, node }: Step): Generator<Step> {
    for (let count = 0; count < MOST_STEPS; count++) {
      if (++node === this.nodesOf(this.events[index]!).length) [index, node] = [index + 1, -1]
      if (index === this.events.length) return
      yield this.stepAt(index, node)
    }
  }
}
