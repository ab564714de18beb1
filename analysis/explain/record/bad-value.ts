import { issuerOf } from '../../history/timeline'
import { bytesWritten, lastWrite, racingWriter, wholeOf, type Writer } from '../../history/writers'
import type { Cause } from '../../model/causes'
import { type Confidence, weakest } from '../../model/claims'
import { fact, type Fact, gap } from '../../model/facts'
import type { RecordFacts } from '../../model/facts/record'
import { type BadCell, badCellOf, isBad, valueText } from './bad-cell'
import { type Addition, bufferOf, captureOf, type FaultedLaunch, isStale } from './faulted-launch'
import { garbageFact } from './garbage'
import { earlierSteps } from './lineage'
import { explainOverrun } from './overrun'
import { linesOf } from './story'

interface Value {
  text: string | null
  isBad: boolean | null
}

async function valueFrom(faulted: FaultedLaunch, writer: Writer | null, cell: BadCell): Promise<Value | null> {
  const bytes = writer && cell.span && (await bytesWritten(faulted.history, writer.step, cell.span))
  return bytes && { text: valueText(faulted, cell, bytes), isBad: isBad(faulted, bytes) }
}

/** What the record adds about the value itself: the value, if the dump lacks it, and what it looks like. */
function withValue(
  { fault }: FaultedLaunch,
  { span }: BadCell,
  value: Value | null,
  more: Partial<Cause> | null,
): Pick<Addition, 'cause' | 'replaces' | 'facts'> {
  const text = fault.cause!.value ?? (value?.isBad ? value.text : null)
  // An earlier event is the cause only if this really is the bad value, so the confidence is the weaker of the two.
  const confidence = weakest(fault.cause!.confidence, more?.confidence ?? 'derived')
  const isNew = text !== fault.cause!.value
  const isDescribed = fault.facts.some(({ kind }) => kind === 'looksLike')
  return {
    cause: isNew || more ? { ...fault.cause!, ...more, value: text, confidence } : undefined,
    facts: [text !== null && span && !isDescribed ? garbageFact(text, span.size) : null],
    replaces: isNew ? ['causePart'] : [],
  }
}

/**
 * Explains a bad value as a use after free: the buffer was freed, its memory was reused for another buffer, and the
 * kernel read that buffer's data.
 */
async function explainReuse(faulted: FaultedLaunch, cell: BadCell, racer: Writer | null): Promise<Addition | null> {
  const { history, launch, story } = faulted
  const { pointer, span } = cell
  const { owner, address } = pointer
  const isEarly = isStale(history, launch, pointer)
  const time = issuerOf(isEarly ? launch : (racer?.step ?? launch)).sequence
  const tenant = history.buffers.ownerOf(span?.address ?? address, time)
  if (!owner.free || !tenant || tenant.buffer.sequence < owner.free.sequence) return null
  if (!isEarly && (!racer || owner.free.sequence < issuerOf(launch).sequence)) return null
  const writer = isEarly
    ? (await lastWrite(history, launch, tenant.buffer, span ?? wholeOf(tenant.buffer))).writer
    : racer
  const value = await valueFrom(faulted, writer, cell)
  if (!writer || value?.isBad === false) return null
  const confidence: Confidence = value?.isBad ? 'derived' : 'suspected'
  const buffer = bufferOf(faulted, pointer)
  const [freed, reused] = [story.site('freed', owner.free), story.site('reused', tenant.buffer)]
  const data = {
    buffer,
    freed,
    reused,
    writer: story.writer(writer.step),
    captured: captureOf(faulted),
    isRace: !isEarly,
  }
  const valued = withValue(faulted, cell, value, { kind: 'freed', confidence })
  return {
    ...valued,
    facts: [fact('reusedBuffer', confidence, data), ...valued.facts],
    frames: linesOf(freed, buffer.made, data.writer.site),
    freed: owner,
    replaces: ['soundFromHost', ...valued.replaces!],
  }
}

/**
 * Makes the fact about the last write to the bad value. A written value that the dump does not confirm is only
 * suspected, since an out-of-bounds store may have replaced it.
 */
function writerFact(
  { fault }: FaultedLaunch,
  value: Value | null,
  written: RecordFacts['lastWriter'],
  isSure: boolean,
): Fact {
  const { buffer, writer } = written
  const isTold = fault.cause!.value !== null
  if (value?.isBad) return fact('hostValue', 'derived', { value: isTold ? null : value.text, buffer, writer })
  if (value?.isBad === false) return fact('changedValue', 'suspected', { value: value.text, buffer, writer })
  if (value?.text && !isTold) return fact('hostValue', 'suspected', { value: value.text, buffer, writer })
  return fact('lastWriter', isSure ? 'derived' : 'suspected', written)
}

async function explainWriter(faulted: FaultedLaunch, cell: BadCell, racer: Writer | null): Promise<Addition> {
  const { history, launch, story } = faulted
  const { pointer, span } = cell
  const { writer, isComplete } = await lastWrite(
    history,
    launch,
    pointer.owner.buffer,
    span ?? wholeOf(pointer.owner.buffer),
  )
  const value = await valueFrom(faulted, writer, cell)
  const overrun = await explainOverrun(faulted, cell, writer, value?.isBad === true)
  if (overrun) {
    const { confidence, facts, frames } = overrun
    const valued = withValue(faulted, cell, value, { kind: 'overrun', confidence })
    return { ...valued, facts: [...facts, ...valued.facts], frames, replaces: ['soundFromHost', 'causePart'] }
  }
  const buffer = bufferOf(faulted, pointer)
  const valued = withValue(faulted, cell, value, null)
  const others = [
    ...valued.facts,
    racer && !value?.isBad
      ? fact('unorderedWriter', 'suspected', { writer: story.writer(racer.step), isEarlier: false })
      : null,
    isStale(history, launch, pointer)
      ? fact('freedEarly', 'derived', { buffer, freed: story.site('freed', pointer.owner.free!) })
      : null,
  ]
  if (!writer)
    return {
      facts: [
        isComplete ? fact('neverWritten', 'suspected', { buffer }) : fact('madeAt', 'derived', { buffer }),
        ...others,
      ],
      gaps: isComplete ? [] : [gap('earlierWriter', { buffer })],
      frames: linesOf(buffer.made),
    }
  const deed = story.writer(writer.step)
  const isSure = isComplete && writer.use === 'yes' && (span !== null || writer.step.event.kind === 'launch')
  const told = writerFact(faulted, value, { buffer, writer: deed, isSeenToWrite: writer.use === 'yes' }, isSure)
  const isUnordered =
    !value?.isBad && !history.followersOf(writer.step).includes(launch) && history.mayBeRunning(writer.step)
  const sites = (await earlierSteps(history, writer.step, launch)).map((step) => story.writer(step).site)
  return {
    ...valued,
    facts: [
      told,
      isUnordered ? fact('unorderedWriter', 'suspected', { writer: deed, isEarlier: true }) : null,
      sites.length > 0 ? fact('computedFrom', 'suspected', { sites }) : null,
      ...others,
    ],
    frames: linesOf(deed.site, buffer.made, ...sites),
  }
}

/** If the cause's value was loaded from a buffer, explains how the value got there. */
export async function explainBadValue(faulted: FaultedLaunch): Promise<Addition | null> {
  const cell = badCellOf(faulted)
  if (!cell) return null
  const { history, launch } = faulted
  const racer = await racingWriter(history, launch, cell.span ?? { address: cell.pointer.address, size: 1 })
  return (await explainReuse(faulted, cell, racer)) ?? explainWriter(faulted, cell, racer)
}
