import { present } from '../../../parsers/lazy'
import type { RecordedEvent } from '../../../parsers/record/events'
import type { HostSite } from '../../model/host-frames'
import { sourceStatement } from '../../workspace/code/frames'
import { parseName } from '../../workspace/code/names'
import type { History } from '../history'

const CALLS: Partial<Record<RecordedEvent['kind'], RegExp>> = {
  valueWrite: /\bcuStreamWriteValue\w*\s*\(/,
  valueWait: /\bcuStreamWaitValue\w*\s*\(/,
}

function callOf(history: History, event: RecordedEvent): RegExp | null {
  if (event.kind !== 'launch') return CALLS[event.kind] ?? null
  const name = parseName(history.nameOf({ event }) ?? '').path.at(-1) ?? ''
  return /^\w+$/.test(name) ? new RegExp(String.raw`\b${name}\s*(?:<[^;]{0,200}>\s*)?<<<`) : null
}

/**
 * `-lineinfo` gives lines to a program's kernels and none to its host code. If the user's files make such a call in
 * just one place, that is likely the line.
 */
export function siteInSource(history: History, event: RecordedEvent, recorded: HostSite): HostSite {
  const { workspace } = history
  const own = recorded.frames.find(({ isOwn }) => isOwn)
  const call = own?.file === null && callOf(history, event)
  if (!call) return recorded
  // With no dump, only the record knows the kernel's code.
  const home = event.kind === 'launch' ? history.functionOf(event)?.frames(0).at(-1)?.file : null
  const [place, other] = [...new Set([...history.ownFiles(), ...present([home])])].flatMap((file) =>
    (workspace.services.findSource(file)?.lines ?? []).flatMap((text, nth) =>
      call.test(text) ? { file, line: nth + 1 } : [],
    ),
  )
  if (!place || other) return recorded
  const frame = { ...own, ...place, text: sourceStatement(workspace, place.file, place.line) }
  return { ...recorded, isGuessed: true, frames: recorded.frames.map((each) => (each === own ? frame : each)) }
}
