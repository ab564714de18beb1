import { littleEndian } from '../../../parsers/bytes/hex'
import { present } from '../../../parsers/lazy'
import { PER_THREAD_STREAM, type RecordedEvent, type ValueEvent } from '../../../parsers/record/events'
import type { History } from '../../history/history'
import { writesInto } from '../../history/pointers'
import { issuerOf, type Step, streamOf } from '../../history/timeline'
import { bytesWritten, reaches } from '../../history/writers'
import { fact, type Fact } from '../../model/facts'
import type { StreamName } from '../../model/facts/record'
import { namedBuffer } from './story'

const MOST_WAITS = 64

function streamName({ timeline, stacks }: History, { stream, sequence }: RecordedEvent): StreamName {
  const made = timeline.events.findLast(
    (each) => each.kind === 'streamCreate' && each.stream === stream && each.sequence < sequence,
  )
  return {
    kind: stream <= PER_THREAD_STREAM ? 'default' : 'other',
    handle: stream,
    made: made ? stacks.siteOf(made) : null,
  }
}

function ends({ condition, value, size }: ValueEvent, held: bigint): boolean {
  const bits = 8 * size
  if (condition === 'atLeast') return BigInt.asIntN(bits, held - value) >= 0n
  if (condition === 'equal') return BigInt.asUintN(bits, held - value) === 0n
  return BigInt.asUintN(bits, condition === 'and' ? held & value : ~(held | value)) !== 0n
}

/**
 * Explains why a stream's wait for a value never ends. Null if it may be ended by a write that is not queued behind the
 * wait itself.
 */
async function explainWait(history: History, step: Step, wait: ValueEvent): Promise<Fact | null> {
  const span = { address: wait.address, size: wait.size }
  const buffer = history.buffers.ownerOf(wait.address, wait.sequence)?.buffer ?? null
  const writes: { step: Step; value: bigint }[] = []
  let isClosed = buffer !== null && ['device', 'pool', 'tensor'].includes(buffer.kind)
  let hasSeenAll = false
  for (const each of history.timeline.before()) {
    const { event } = each
    hasSeenAll = buffer !== null && issuerOf(each).sequence <= buffer.sequence
    if (hasSeenAll) break
    const isWriter =
      event.kind === 'launch' ? buffer && (await writesInto(history, event, buffer)) !== 'no' : reaches(event, span)
    const bytes = isWriter ? await bytesWritten(history, each, span) : null
    if (bytes) writes.push({ step: each, value: littleEndian(bytes) })
    else if (isWriter || history.timeline.isOpaque(event)) isClosed = false
  }
  const followers = history.followersOf(step)
  const enders = writes.filter(({ value }) => ends(wait, value)).reverse()
  if (enders.some((each) => each.step.index <= step.index || !followers.includes(each.step))) return null
  isClosed &&= hasSeenAll && writes.some((each) => each.step.index < step.index)
  const confidence = isClosed ? 'derived' : 'suspected'
  const [ender, last] = [enders[0], writes[0]]
  const about = {
    stream: streamName(history, issuerOf(step)),
    site: history.siteOf(step),
    buffer: buffer && namedBuffer(history, buffer, null),
    value: wait.value,
    condition: wait.condition,
  }
  if (ender) return fact('blockedWrite', confidence, { ...about, write: history.siteOf(ender.step) })
  const written = last ? { value: last.value, site: history.siteOf(last.step) } : null
  return fact('endlessWait', confidence, { ...about, written, isClosed })
}

/** Finds, for each stream, the first wait for a value that no recorded write can satisfy. */
export async function stuckStreams(history: History): Promise<Fact[]> {
  const stuck = new Map<string, Fact>()
  const waits = history.pendingSteps().filter(({ event }) => event.kind === 'valueWait')
  for (const step of waits.slice(-MOST_WAITS)) {
    const stream = streamOf(issuerOf(step))
    const found = stuck.has(stream) ? null : await explainWait(history, step, step.event as ValueEvent)
    if (found) stuck.set(stream, found)
  }
  return [...stuck.values()]
}

/** The calls that had not returned when the record ended, and a host function that may hold up its stream. */
export function hostWaits(history: History): Fact[] {
  const waiting = history.timeline.events.filter(
    ({ outcome, kind }) => outcome === 'pending' && (kind.startsWith('sync') || kind === 'copy'),
  )
  const called = history.pendingSteps().find(({ event }) => event.kind === 'hostFunction')
  return present([
    ...waiting.slice(-MOST_WAITS).map((event) => {
      const on =
        event.kind === 'syncEvent' ? 'event' : event.kind === 'syncDevice' ? 'device' : streamName(history, event)
      return fact('hostWaits', 'recorded', { on, site: history.stacks.siteOf(event) })
    }),
    called &&
      fact('hostFunction', 'suspected', {
        stream: streamName(history, issuerOf(called)),
        site: history.siteOf(called),
      }),
  ])
}
