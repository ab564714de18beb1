import type { CallSite, RecordedBuffer } from '../../../parsers/record/events'
import { elementTypeOf, trueSize } from '../../history/buffers'
import type { History } from '../../history/history'
import type { Pointer } from '../../history/pointers'
import { isLaunch, type Step } from '../../history/timeline'
import type { Argument } from '../../model/arguments'
import type { ValuePlace } from '../../model/causes'
import type { Deed, NamedBuffer } from '../../model/facts/record'
import type { HostStep } from '../../model/faults'
import type { HostFrame } from '../../model/frames'
import { distinctLines, type HostSite, keptFrames, namedFrames } from '../../model/host-frames'

/** Formats a tensor's type and shape, such as `int64[4, 64]`. */
export function tensorText(buffer: RecordedBuffer): string | null {
  const type = elementTypeOf(buffer)
  return type && `${type.name}[${buffer.tensor!.shape.join(', ')}]`
}

export function placeOf({ argument, byte }: Pick<Pointer, 'argument' | 'byte'>, all: readonly Argument[]): ValuePlace {
  const { name = null, fields = [] } = all[argument] ?? {}
  const field = fields.find((each) => each.byte === byte)?.name
  const fullName = byte === null ? name : name && field ? `${name}.${field}` : null
  return { argument, byte, name: fullName, elements: [] }
}

export function namedBuffer(history: History, buffer: RecordedBuffer, place: ValuePlace | null): NamedBuffer {
  return { place, size: trueSize(buffer), tensor: tensorText(buffer), made: history.stacks.siteOf(buffer) }
}

/** Collects the host's actions that an explanation refers to. Nothing else from a record gets into a report. */
export class Story {
  private readonly told: { order: number; step: HostStep }[] = []

  constructor(readonly history: History) {}

  /** Adds an action. `order` is its sequence number in the record, by which the actions are sorted. */
  add(deed: HostStep['deed'], order: number, { frames }: HostSite, kernel: string | null = null): void {
    const step = {
      deed,
      kernel: kernel === null ? null : this.history.workspace.kernelName(kernel),
      frames: keptFrames(frames),
    }
    if (step.frames.length > 0) this.told.push({ order, step })
  }

  site(deed: HostStep['deed'], call: CallSite & { sequence: number }): HostSite {
    const site = this.history.stacks.siteOf(call)
    this.add(deed, call.sequence, site)
    return site
  }

  buffer(buffer: RecordedBuffer, place: ValuePlace | null): NamedBuffer {
    this.site('allocated', buffer)
    return namedBuffer(this.history, buffer, place)
  }

  writer(step: Step): Deed {
    const { history } = this
    const { event, replay } = step
    const site = history.siteOf(step)
    this.add('written', (replay ?? event).sequence, site, isLaunch(step) ? history.kernelOf(step.event) : null)
    const isFromHost = event.kind === 'copy' && (event.isFromHost || history.record.copiedBytes().has(event.sequence))
    const kind = isLaunch(step) ? 'launch' : isFromHost ? 'hostCopy' : event.kind === 'copy' ? 'copy' : 'fill'
    return { kind, kernel: isLaunch(step) ? history.nameOf(step) : null, site, isInGraph: replay !== null }
  }

  /** Lists the actions in the order in which they happened, without duplicates. */
  steps(): HostStep[] {
    const distinct = new Map(this.told.map((each) => [`${each.step.deed} ${each.order}`, each]))
    return [...distinct.values()].sort((a, b) => a.order - b.order).map(({ step }) => step)
  }
}

/** The lines to look at, in the order of the sites. */
export const linesOf = (...sites: (HostSite | null)[]): HostFrame[] =>
  distinctLines(sites.flatMap((site) => (site ? namedFrames(site.frames) : [])))
