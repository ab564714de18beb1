import type { History } from '../../history/history'
import { pointersOf } from '../../history/pointers'
import { isLaunch, type Step } from '../../history/timeline'
import { lastWrite, type Span, wholeOf } from '../../history/writers'
import { isSameLine, namedFrames } from '../../model/host-frames'
import type { RecordedBuffer } from '../../../parsers/record/events'
import type { HostFrame } from '../../model/frames'

const MOST_FOLLOWED = 24
const MOST_FOUND = 3

async function inputsOf(history: History, step: Step): Promise<{ buffer: RecordedBuffer; span: Span }[]> {
  if (isLaunch(step)) {
    const read = (await pointersOf(history, step)).filter(({ isRead }) => isRead !== 'no')
    return read.map(({ owner: { buffer } }) => ({ buffer, span: wholeOf(buffer) }))
  }
  const { event } = step
  if (event.kind !== 'copy' || event.isFromHost) return []
  const owner = history.buffers.ownerOf(event.source, event.sequence)
  return owner ? [{ buffer: owner.buffer, span: { address: event.source, size: Number(event.size) } }] : []
}

/**
 * Finds the nearest earlier steps whose results flowed into `writer`, and that come from other lines of the user's
 * code. A library reshapes and converts a tensor on its way to a kernel, so the last writer's line is often just the
 * call into that library.
 */
export async function earlierSteps(history: History, writer: Step, reader: Step): Promise<Step[]> {
  const lineOf = (step: Step): HostFrame | undefined => namedFrames(history.siteOf(step).frames)[0]
  const known = [lineOf(writer), lineOf(reader)]
  const [queue, found]: [Step[], Step[]] = [[writer], []]
  const seen = new Set<string>()
  for (const step of queue) {
    if (seen.size >= MOST_FOLLOWED || found.length >= MOST_FOUND) break
    for (const { buffer, span } of await inputsOf(history, step)) {
      const earlier = (await lastWrite(history, step, buffer, span)).writer?.step
      const line = earlier && lineOf(earlier)
      if (!line || seen.has(`${earlier.index} ${earlier.node}`)) continue
      seen.add(`${earlier.index} ${earlier.node}`)
      queue.push(earlier)
      if (known.some((each) => each && isSameLine(each, line))) continue
      known.push(line)
      found.push(earlier)
    }
  }
  return found.slice(0, MOST_FOUND)
}
