import { holds, trueSize } from '../../history/buffers'
import { findOverrun } from '../../history/overruns'
import { wholeOf, type Writer } from '../../history/writers'
import type { Confidence } from '../../model/claims'
import { fact } from '../../model/facts'
import type { RecordCauseFacts } from '../../model/facts/record'
import { isLibraryPath } from '../../model/host-frames'
import { sourceStatement } from '../../workspace/code/frames'
import type { BadCell } from './bad-cell'
import { type Addition, bufferOf, type FaultedLaunch } from './faulted-launch'
import { linesOf, placeOf } from './story'

export type Overrun = Pick<Addition, 'facts' | 'frames'> & { confidence: Confidence }

function told(confidence: Confidence, data: RecordCauseFacts['overrunBy']): Overrun {
  const { store, writer, overrun, buffer } = data
  return {
    confidence,
    facts: [fact('overrunBy', confidence, data)],
    frames: [...(store?.isOwn ? [store] : []), ...linesOf(writer.site, overrun.made, buffer.made)],
  }
}

/** Detects an overrun by the last writer itself, if that is a copy or a fill that starts in another buffer. */
function byCopy(faulted: FaultedLaunch, { pointer, span }: BadCell, { step }: Writer): Overrun | null {
  const { history, story } = faulted
  const { event } = step
  if ((event.kind !== 'copy' && event.kind !== 'fill') || holds(pointer.owner.buffer, event.destination)) return null
  const owner = history.buffers.ownerOf(event.destination, event.sequence)
  // A copy or a fill of a whole allocator segment is meant for all the tensors in it, and so is not an overrun.
  if (!owner || holds(owner.buffer, pointer.address)) return null
  const excess =
    event.destination + (event.rows - 1n) * event.pitch + event.size - owner.buffer.address - trueSize(owner.buffer)
  const about = {
    buffer: bufferOf(faulted, pointer),
    writer: story.writer(step),
    overrun: story.buffer(owner.buffer, null),
  }
  return told(span ? 'derived' : 'suspected', { ...about, store: null, excess, isWhole: true })
}

/**
 * Looks for earlier work that wrote past the bounds of its own buffer and onto the bad value. `writer` is the last
 * known write to that value.
 */
export async function explainOverrun(
  faulted: FaultedLaunch,
  cell: BadCell,
  writer: Writer | null,
  isWritersValue: boolean,
): Promise<Overrun | null> {
  const { history, launch, story } = faulted
  const { pointer, span } = cell
  const victim = pointer.owner.buffer
  const found = isWritersValue
    ? null
    : await findOverrun(history, launch, victim, span ?? wholeOf(victim), writer?.step ?? null)
  if (!found) return writer && byCopy(faulted, cell, writer)
  const { rerun, hit, excess, isWhole } = found
  const places = rerun.fn.frames(hit.offset).filter(({ file, line }) => file !== null && line !== null)
  const place = places.find(({ file }) => !isLibraryPath(file!)) ?? places[0]
  const store = place
    ? {
        ...place,
        function: null,
        text: sourceStatement(history.workspace, place.file!, place.line!),
        isOwn: !isLibraryPath(place.file!),
      }
    : null
  const deed = story.writer(rerun.step)
  if (store)
    story.add('stored', (rerun.step.replay ?? rerun.step.event).sequence + 0.5, { frames: [store], isBackward: false })
  const isBefore = !history.mayBeRunning(rerun.step) || history.followersOf(rerun.step).includes(launch)
  const isHit = span !== null || faulted.fault.facts.some(({ kind }) => kind === 'soundFromHost')
  return told(isHit && isBefore ? 'derived' : 'suspected', {
    buffer: bufferOf(faulted, pointer),
    writer: deed,
    overrun: story.buffer(hit.pointer.owner.buffer, placeOf(hit.pointer, history.argumentsOf(rerun.step.event))),
    store,
    excess,
    isWhole,
  })
}
