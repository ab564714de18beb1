import { present } from '../../../parsers/lazy'
import type { LaunchEvent, RecordedEvent } from '../../../parsers/record/events'
import type { HostSite } from '../../model/host-frames'
import type { CodeFunction } from '../../workspace/code/catalog'
import { sourceStatement } from '../../workspace/code/frames'
import { parseName } from '../../workspace/code/parse-name'
import type { Workspace } from '../../workspace/workspace'

/** What the search needs to know of the recorded program. */
interface Program {
  workspace: Workspace
  ownFiles(): string[]
  nameOf(launch: { event: LaunchEvent }): string | null
  functionOf(launch: LaunchEvent): CodeFunction | null
}

const CALLS: Partial<Record<RecordedEvent['kind'], RegExp>> = {
  valueWrite: /\bcuStreamWriteValue\w*\s*\(/,
  valueWait: /\bcuStreamWaitValue\w*\s*\(/,
}

function callOf(program: Program, event: RecordedEvent): RegExp | null {
  if (event.kind !== 'launch') return CALLS[event.kind] ?? null
  const name = parseName(program.nameOf({ event }) ?? '').path.at(-1) ?? ''
  return /^\w+$/.test(name) ? new RegExp(String.raw`\b${name}\s*(?:<[^;]{0,200}>\s*)?<<<`) : null
}

/**
 * Guesses the source line of a call whose host code has no debug info, as with `-lineinfo`, which covers only kernels.
 * If the user's files contain exactly one such call, that is probably the line.
 */
export function siteInSource(program: Program, event: RecordedEvent, recorded: HostSite): HostSite {
  const { workspace } = program
  const own = recorded.frames.find(({ isOwn }) => isOwn)
  const call = own?.file === null && callOf(program, event)
  if (!call) return recorded
  // The file that defines the kernel is searched too. Without a dump, only the record leads to the kernel's code.
  const home = event.kind === 'launch' ? program.functionOf(event)?.frames(0).at(-1)?.file : null
  const [place, other] = [...new Set([...program.ownFiles(), ...present([home])])].flatMap((file) =>
    (workspace.services.findSource(file)?.lines ?? []).flatMap((text, nth) =>
      call.test(text) ? { file, line: nth + 1 } : [],
    ),
  )
  if (!place || other) return recorded
  const frame = { ...own, ...place, text: sourceStatement(workspace, place.file, place.line) }
  return { ...recorded, isGuessed: true, frames: recorded.frames.map((each) => (each === own ? frame : each)) }
}
