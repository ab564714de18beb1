import { type FunctionId, renumber, withFirstNumber } from '../../analysis/model/claims'
import type { Fault } from '../../analysis/model/faults'
import type { Report } from '../../analysis/model/report'
import type { ThreadRef } from '../../analysis/views/recovered-runs'
import type { InputLayout } from '../../src-main/engine/view-api'
import { type Place, useCode } from './code'
import { findingKey, useFindings } from './findings'
import { type TabId, useFrame } from './frame'
import { useNotes } from './notes'
import { faultOf, useSession } from './session'
import { type Sharing, useSharing, withNewInput } from './sharing'
import { type MemoryPlace, useThread } from './thread'
import { useVerifying } from './verifying'
import { useViews, type Views } from './views'

/**
 * A snapshot of the user's position and settings, as plain data. It is taken before the inputs change or the page
 * unloads, and is restored afterwards. `tab`, `code` and `thread` are null if the user has not moved from where the
 * verdict led, so that they follow a new verdict.
 */
export interface Workplace {
  /** The inputs that the ids in this workplace refer to. */
  layout: InputLayout[]
  /** The fingerprint of the input that the title and the summary belong to. */
  subject: string | null
  /** The fingerprints of the logs that describe the same crash as the subject. */
  ownLogs: string[]
  tab: TabId | null
  cited: { input: string; line: number } | null
  fault: string | null
  finding: string | null
  code: (Place & { input: string; name: string | null; arch: string | null }) | null
  frame: { file: string; line: number } | null
  thread: ThreadRef | null
  memory: MemoryPlace | null
  step: number | null
  past: Place[]
  /** The functions that the user has chosen where a log fits several. */
  choices: { functionId: FunctionId }[]
  checked: { functionId: FunctionId }[] | 'all'
  /** The kernels that have been verified, or are waiting to be. */
  verified: { functionId: FunctionId }[]
  views: Views
  sharing: Sharing
}

export const NEW_WORKPLACE: Workplace = {
  layout: [],
  subject: null,
  ownLogs: [],
  tab: null,
  cited: null,
  fault: null,
  finding: null,
  code: null,
  frame: null,
  thread: null,
  memory: null,
  step: null,
  past: [],
  choices: [],
  checked: [],
  verified: [],
  views: useViews.getInitialState(),
  sharing: useSharing.getInitialState(),
}

const MOST_HISTORY = 50

export const faultKey = ({ input, kind, offset, kernel, exception }: Fault): string =>
  JSON.stringify([input, kind, offset, kernel?.name, exception])

/**
 * Whether a report is about a single crash. A log's fault is merged into a dump's if both are from the same crash, so
 * all faults then have the same input.
 */
const tellsOfOneCrash = ({ faults, waits }: Report): boolean =>
  new Set((faults.length > 0 ? faults : waits).map(({ input }) => input)).size <= 1

const logsIn = ({ inputs }: Report, layout: InputLayout[]): string[] =>
  layout.filter((_, nth) => inputs[nth]?.formats.includes('GPU error log')).map(({ fingerprint }) => fingerprint)

/**
 * Whether the earlier title and summary also apply to the new subject. They do if a dump of the same crash was added to
 * their input, or if their dump was closed and its log remains.
 */
export function isSameCrash(earlier: Workplace, subject: string, report: Report, layout: InputLayout[]): boolean {
  const isStillOpen = layout.some(({ fingerprint }) => fingerprint === earlier.subject)
  return isStillOpen ? tellsOfOneCrash(report) : earlier.ownLogs.includes(subject)
}

type Position = Pick<Workplace, 'tab' | 'code' | 'thread'>

function position(): Position {
  const { listing, index } = useCode.getState()
  const { warp, lane } = useThread.getState()
  const { layout } = useSession.getState()
  const input = listing && layout[inputOfModule(layout, parseInt(listing.functionId))]
  return {
    tab: useFrame.getState().tab,
    code: input
      ? { functionId: listing.functionId, index, input: input.name, name: listing.function, arch: listing.arch }
      : null,
    thread: warp && { warpId: warp.id, lane },
  }
}

let landing: Position = NEW_WORKPLACE
/** The workplace that is being restored, until the stores have it. */
let awaited: Workplace | null = null

/** Records that the current position was chosen automatically from the verdict, and not by the user. */
export function markLanding(...parts: (keyof Position)[]): void {
  const now = position()
  landing = { ...landing, ...Object.fromEntries(parts.map((part) => [part, now[part]])) }
}

export function awaitWorkplace(workplace: Workplace | null): void {
  awaited = workplace
  if (workplace) landing = NEW_WORKPLACE
}

export function currentWorkplace(): Workplace {
  if (awaited) return awaited
  const { layout, report, reportId, faultIndex } = useSession.getState()
  const { wholeCheck, selected } = useFindings.getState()
  const { memory, step } = useThread.getState()
  const { options, checked = [], verified = [] } = reportId
  const now = position()
  const own = <Part extends keyof Position>(part: Part): Position[Part] | null =>
    JSON.stringify(now[part]) === JSON.stringify(landing[part]) && faultIndex === 0 ? null : now[part]
  const listed = (ids: readonly FunctionId[] = []): { functionId: FunctionId }[] =>
    ids.map((functionId) => ({ functionId }))
  return {
    layout,
    subject: useNotes.getState().openCase?.subject ?? null,
    ownLogs: report && tellsOfOneCrash(report) ? logsIn(report, layout) : [],
    tab: own('tab'),
    code: own('code'),
    frame: useCode.getState().frame,
    thread: own('thread'),
    cited: useFrame.getState().cited,
    fault: faultIndex > 0 ? faultKey(faultOf()!) : null,
    finding: selected && findingKey(selected).slice(selected.functionId.length),
    memory,
    step: step?.number ?? null,
    past: useCode.getState().past.slice(-MOST_HISTORY),
    choices: listed(options.choose),
    checked: checked === 'all' || wholeCheck !== 'no' ? 'all' : listed(checked),
    verified: listed([...verified, ...useVerifying.getState().waiting]),
    views: useViews.getState(),
    sharing: useSharing.getState(),
  }
}

const firstModule = (layout: InputLayout[], input: number): number =>
  layout.slice(0, input).reduce((sum, { modules }) => sum + modules, 0)

const inputOfModule = (layout: InputLayout[], module: number): number =>
  layout.findIndex((_, input) => module < firstModule(layout, input + 1))

/**
 * Translates a workplace's ids to a new list of inputs, and drops what referred to inputs that were closed. The id of
 * code that is gone becomes an empty string.
 */
export function carriedOver(workplace: Workplace, layout: InputLayout[]): Workplace {
  const old = workplace.layout
  const now = old.map(({ name, fingerprint }) =>
    layout.findIndex((each) => each.name === name && each.fingerprint === fingerprint),
  )
  const unlessClosed = (id: string, input: number, first: (given: number) => number): string =>
    (now[input] ?? -1) < 0 ? '' : withFirstNumber(id, first)
  const carried = renumber(workplace, {
    function(id) {
      const input = inputOfModule(old, parseInt(id))
      return unlessClosed(id, input, (module) => module - firstModule(old, input) + firstModule(layout, now[input]!))
    },
    warp: (id) => unlessClosed(id, parseInt(id), (input) => now[input]!),
  })
  const { thread, cited, past, choices, checked, verified, views, sharing } = carried
  const open = <T extends { functionId: FunctionId }>(all: T[]): T[] => all.filter(({ functionId }) => functionId)
  const hasSameThread = thread ? thread.warpId !== '' : !now.includes(-1)
  return {
    ...carried,
    ...(!hasSameThread && { thread: null, memory: null, step: null }),
    layout,
    cited: layout.some(({ name }) => name === cited?.input) ? cited : null,
    past: open(past),
    choices: open(choices),
    checked: checked === 'all' ? checked : open(checked),
    verified: open(verified),
    views: {
      ...views,
      witness: views.witness?.functionId ? views.witness : null,
      history: layout.some(({ name }, input) => name === views.history?.input && now.includes(input))
        ? views.history
        : null,
      comparisons: open(views.comparisons).filter(({ goodFunctionId }) => goodFunctionId),
    },
    sharing: layout.every((_, input) => now.includes(input)) ? sharing : withNewInput(sharing),
  }
}
