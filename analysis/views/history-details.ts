import { type Hex, hex } from '../../parsers/bytes/hex'
import { InputError } from '../../parsers/errors'
import type { RecordedBuffer, RecordedEvent } from '../../parsers/record/events'
import { isStale } from '../explain/record/faulted-launch'
import { placeOf, tensorText } from '../explain/record/story'
import { holds, isLiveAt, type Lifetime, trueSize, wasFreedBefore } from '../history/buffers'
import type { History } from '../history/history'
import { findOverrun } from '../history/overruns'
import { isGiven, pointersOf } from '../history/pointers'
import { isLaunch, issuerOf, type Step } from '../history/timeline'
import { lastWrite, reaches, wholeOf } from '../history/writers'
import { placeText } from '../model/causes'
import { frameText, type HostSite, namedFrames } from '../model/host-frames'
import type { Workspace } from '../workspace/workspace'
import { deedText, historyNamed, siteText, type StepRef } from './history'

const MOST_IN_LIFE = 40
const NEIGHBOURS_EACH_SIDE = 1

export interface BufferRef {
  address: Hex
  /** The sequence number of the buffer's allocation, which distinguishes it from other buffers at the same address. */
  sequence: number
}

export interface BufferSummary extends BufferRef {
  size: number
  tensor: string | null
  /** The source line that allocated the buffer. */
  madeAt: string | null
}

export interface StepDetails {
  site: HostSite
  /** The buffers that the launch, copy or fill was given, each with the name that it has there. */
  buffers: (BufferSummary & { name: string; isFreed: boolean })[]
}

export interface BufferLife {
  /** The latest steps that allocated, received, wrote, read or freed the buffer, earliest first. */
  steps: (StepRef & { deed: string; site: string })[]
  /** How many earlier ones are left out. */
  omitted: number
  /** The buffer and its neighbours in memory at the time of the requested step, sorted by address. */
  row: BufferSummary[]
}

/** The range of bytes outside its own buffer that a launch's stores reached. */
export interface OverrunView {
  step: StepRef
  /** Mangled. */
  kernel: string | null
  /** The address of the buffer that the launch was meant to write. */
  own: Hex
  from: Hex
  size: number
}

function summaryOf(history: History, buffer: RecordedBuffer): BufferSummary {
  const [made] = namedFrames(history.stacks.siteOf(buffer).frames)
  return {
    address: hex(buffer.address),
    sequence: buffer.sequence,
    size: Number(trueSize(buffer)),
    tensor: tensorText(buffer),
    madeAt: made ? frameText(made) : null,
  }
}

function addressesIn(event: RecordedEvent): Record<string, bigint> {
  if (event.kind === 'copy') return { to: event.destination, from: event.source }
  if (event.kind === 'fill') return { to: event.destination }
  return event.kind === 'valueWrite' || event.kind === 'valueWait' ? { word: event.address } : {}
}

async function buffersOf(history: History, step: Step): Promise<StepDetails['buffers']> {
  const { event } = step
  if (event.kind === 'allocate' || event.kind === 'free')
    return [{ ...summaryOf(history, event.buffer), name: 'buffer', isFreed: false }]
  if (!isLaunch(step))
    return Object.entries(addressesIn(event)).flatMap(([name, address]) => {
      const owner = history.buffers.ownerOf(address, event.sequence)
      // A CUDA graph keeps the memory that was allocated for it, even after the program has released it.
      return owner
        ? { ...summaryOf(history, owner.buffer), name, isFreed: !step.replay && wasFreedBefore(owner, step) }
        : []
    })
  const all = history.argumentsOf(step.event)
  return (await pointersOf(history, step)).map((pointer) => ({
    ...summaryOf(history, pointer.owner.buffer),
    name: placeText(placeOf(pointer, all)),
    isFreed: isStale(history, step, pointer),
  }))
}

export async function stepDetails(workspace: Workspace, { input, index, node }: StepRef): Promise<StepDetails> {
  const history = historyNamed(workspace, input)
  const step = history.timeline.stepAt(index, node)
  return { site: history.siteOf(step), buffers: await buffersOf(history, step) }
}

function lifetimeOf({ buffers }: History, { address, sequence }: BufferRef): Lifetime {
  const found = buffers.at(BigInt(address)).find(({ buffer }) => buffer.sequence === sequence)
  if (!found) throw new InputError('mismatch', `the record has no buffer at ${address}`)
  return found
}

function touches(buffer: RecordedBuffer, { event }: Step): boolean {
  if (event.kind === 'allocate' || event.kind === 'free') return event.buffer.sequence === buffer.sequence
  return event.kind === 'launch'
    ? isGiven(event, buffer)
    : reaches(event, wholeOf(buffer)) || Object.values(addressesIn(event)).some((at) => holds(buffer, at))
}

export function bufferLife(workspace: Workspace, { input, index }: StepRef, ref: BufferRef): BufferLife {
  const history = historyNamed(workspace, input)
  const { buffer, free } = lifetimeOf(history, ref)
  // Once another buffer is allocated at the same address, later steps that use the address belong to that buffer.
  const successor = history.buffers.at(buffer.address).find((each) => free && each.buffer.sequence > free.sequence)
    ?.buffer.sequence
  const steps = [...history.timeline.before()].filter(
    (step) =>
      step.event.sequence >= buffer.sequence && step.event.sequence < (successor ?? Infinity) && touches(buffer, step),
  )
  const now = history.timeline.stepAt(index).event.sequence
  const others = history.buffers
    .neighboursOf(buffer, now)
    .flatMap((each) => (isLiveAt(each, now) && each.buffer.kind === buffer.kind ? each.buffer : []))
  const [below, above] = [true, false].map((isBelow) =>
    others.filter(({ address }) => address < buffer.address === isBelow).slice(0, NEIGHBOURS_EACH_SIDE),
  )
  return {
    steps: steps
      .slice(0, MOST_IN_LIFE)
      .reverse()
      .map((step) => ({
        input,
        index: step.index,
        node: step.node,
        deed: deedText(history, step.event),
        site: siteText(history, step),
      })),
    omitted: Math.max(0, steps.length - MOST_IN_LIFE),
    row: [...below!.reverse(), buffer, ...above!].map((each) => summaryOf(history, each)),
  }
}

/** Runs earlier launches again, to find the one that stored into the buffer at an address before a launch read it. */
export async function overrunView(workspace: Workspace, ref: StepRef, address: Hex): Promise<OverrunView | null> {
  const history = historyNamed(workspace, ref.input)
  const reader = history.timeline.stepAt(ref.index, ref.node)
  const victim = history.buffers.ownerOf(BigInt(address), issuerOf(reader).sequence)?.buffer
  if (!victim || !isLaunch(reader)) return null
  const { writer } = await lastWrite(history, reader, victim, wholeOf(victim))
  const found = await findOverrun(history, reader, victim, wholeOf(victim), writer?.step ?? null)
  if (!found) return null
  const { rerun, hit, excess } = found
  const own = hit.pointer.owner.buffer
  return {
    step: { input: ref.input, index: rerun.step.index, node: rerun.step.node },
    kernel: history.kernelOf(rerun.step.event),
    own: hex(own.address),
    from: hex(own.address + (excess < 0n ? excess : trueSize(own))),
    size: Math.abs(Number(excess)),
  }
}
