import { remember } from '../../parsers/lazy'
import { hex } from '../../parsers/bytes/hex'
import { InputError } from '../../parsers/errors'
import { LEGACY_STREAM, PER_THREAD_STREAM, type RecordedEvent } from '../../parsers/record/events'
import { tensorText } from '../explain/record/story'
import { trueSize } from '../history/buffers'
import { findLaunch, isOfSameProcess } from '../history/find-launch'
import { type History, historyOf } from '../history/history'
import { issuerOf, type Step, streamOf } from '../history/timeline'
import type { Confidence, WarpId } from '../model/claims'
import { counted } from '../model/format'
import { frameText, namedFrames } from '../model/host-frames'
import { findWarp, gridOf } from '../workspace/opened-dump'
import type { Workspace } from '../workspace/workspace'

/** Names a step of the record in an input. */
export interface StepRef extends Pick<Step, 'index' | 'node'> {
  input: string
}

/**
 * A record's steps, earliest first. It has one array for each column, indexed by row, since that is much cheaper to
 * send than an object for each row.
 */
export interface HistoryView {
  indices: number[]
  nodes: number[]
  /** These three are indices into `texts`. */
  deeds: number[]
  streams: number[]
  sites: number[]
  texts: string[]
  /** The rows that the host did not see finish. */
  unfinished: number[]
  /** The launch that the fault is in. */
  failed: { row: number; confidence: Confidence } | null
}

export function historyNamed(workspace: Workspace, name: string): History {
  const input = workspace.inputs.find((each) => each.name === name)
  const history = input && historyOf(workspace, input)
  if (!history) throw new InputError('mismatch', `${name} is not an open record`)
  return history
}

const PLAIN_DEEDS = {
  graphLaunch: 'replay a graph',
  valueWrite: 'write a value',
  valueWait: 'wait for a value',
  eventRecord: 'record an event',
  eventWait: 'wait for an event',
  syncStream: 'synchronise the stream',
  syncEvent: 'synchronise with an event',
  syncDevice: 'synchronise the device',
  streamCreate: 'create the stream',
  hostFunction: 'call a host function',
  otherWork: 'other work',
}

export function deedText(history: History, event: RecordedEvent): string {
  switch (event.kind) {
    case 'launch':
      return `launch ${history.nameOf({ event }) ?? 'an unnamed kernel'}`
    case 'allocate':
    case 'free':
      return `${event.kind} ${tensorText(event.buffer) ?? counted(Number(trueSize(event.buffer)), 'byte')}`
    case 'copy':
    case 'fill': {
      const way =
        event.kind === 'fill' ? '' : event.isFromHost ? ' from the host' : event.isToHost ? ' to the host' : ''
      return `${event.kind} ${counted(Number(event.size * event.rows), 'byte')}${way}`
    }
    default:
      return PLAIN_DEEDS[event.kind]
  }
}

function streamText({ stream, device, thread }: RecordedEvent): string {
  if (stream === 0n) return 'no stream'
  if (stream === LEGACY_STREAM) return `default, GPU ${device}`
  return stream === PER_THREAD_STREAM ? `thread ${thread}, GPU ${device}` : hex(stream)
}

export function siteText(history: History, step: Step): string {
  const [frame] = namedFrames(history.siteOf(step).frames)
  return frame ? `${frameText(frame)} ${frame.text ?? ''}`.trim() : ''
}

function failedAmong(steps: Step[], history: History, warpId: WarpId): HistoryView['failed'] {
  const { dump, warp } = findWarp(history.workspace, warpId)
  const grid = gridOf(warp)
  const match = grid && isOfSameProcess(dump.input, history) !== false && findLaunch(history, dump.input, grid)
  if (!match) return null
  const row = steps.findIndex(({ index, node }) => index === match.launch.index && node === match.launch.node)
  return row < 0 ? null : { row, confidence: match.confidence }
}

/** Lists a record's steps. If `warpId` names the faulting warp of a dump, the row of its launch is marked. */
export function historyView(workspace: Workspace, input: string, warpId: WarpId | null): HistoryView {
  const history = historyNamed(workspace, input)
  const steps = [...history.timeline.before()].reverse()
  const texts = new Map<string, number>()
  /**
   * Builds a column of indices into `texts`. Each key's text is made only once, since most steps repeat an earlier one.
   */
  function column(keyOf: (step: Step) => unknown, textOf: (step: Step) => string): number[] {
    const known = new Map<unknown, number>()
    return steps.map((step) => remember(known, keyOf(step), () => remember(texts, textOf(step), () => texts.size)))
  }
  const isWork = ({ event }: Step): boolean => ['launch', 'copy', 'fill', 'valueWait'].includes(event.kind)
  return {
    indices: steps.map(({ index }) => index),
    nodes: steps.map(({ node }) => node),
    deeds: column(
      ({ event }) => (event.kind === 'launch' ? event.kernel : event),
      ({ event }) => deedText(history, event),
    ),
    streams: column(
      (step) => streamOf(issuerOf(step)),
      (step) => streamText(issuerOf(step)),
    ),
    sites: column(
      ({ event }) => `${event.stack} ${event.backward} ${event.kind === 'launch' ? event.kernel : ''}`,
      (step) => siteText(history, step),
    ),
    texts: [...texts.keys()],
    unfinished: steps.flatMap((step, row) => (isWork(step) && history.mayBeRunning(step) ? row : [])),
    failed: warpId === null ? null : failedAmong(steps, history, warpId),
  }
}
