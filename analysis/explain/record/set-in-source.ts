import { assignmentsTo, assignmentsToMember, launchOperands } from '../../../parsers/source/host-program'
import { type Cause, liesInMemory } from '../../model/causes'
import { fact, type Fact } from '../../model/facts'
import type { RecordFacts } from '../../model/facts/record'
import { namedFrames } from '../../model/host-frames'
import { sourceStatement } from '../../workspace/code/frames'
import type { Addition, FaultedLaunch } from './faulted-launch'

/** If the source assigns the variable on more lines than this, listing them would not help the user. */
const MOST_LINES = 3

type Sought = Pick<RecordFacts['setAt'], 'what' | 'name'>

/**
 * Works out the name, in the host's source, of the grid, argument or struct member that a cause blames. Null if the
 * host did not set that value.
 */
export function soughtFor(
  { fault }: FaultedLaunch,
  cause: Cause | null,
  statement: string,
  isCopied: boolean,
): Sought | null {
  const operands = launchOperands(statement)
  // An access that runs past its buffer with no bounds test before it can come from a grid that is too large.
  if (!cause)
    return fault.facts.some((each) => each.kind === 'overran' && each.data.limits.length === 0)
      ? operands && { what: 'grid', name: operands.grid }
      : null
  // If the cause has a bound, the grid was rightly rounded up and the kernel lacks a test of that bound. So the grid is
  // not to blame.
  if (cause.kind === 'extent') return cause.bound === null ? operands && { what: 'grid', name: operands.grid } : null
  const member = /(?:\.|->)(\w+)$/.exec(cause.name ?? '')?.[1]
  if (liesInMemory(cause)) return member && isCopied ? { what: 'member', name: member } : null
  if (cause.argument === null || cause.kind === 'freed' || cause.kind === 'miscompile') return null
  if (cause.byte !== null) return member ? { what: 'member', name: member } : null
  const isWhole = operands?.arguments.length === fault.arguments.length
  return isWhole ? { what: 'argument', name: operands.arguments[cause.argument]! } : null
}

/**
 * A record has the calls that the host made, and not its assignments. So the lines that set a launch's grid, argument or
 * struct member are searched for above the launch, in its function. `facts` are those that the record has given so far.
 */
export function setInSource(faulted: FaultedLaunch, cause: Cause | null, facts: readonly (Fact | null)[]): Addition {
  const { history, launch, story } = faulted
  const [frame] = namedFrames(history.siteOf(launch).frames)
  const isCopied = facts.some(
    (each) => (each?.kind === 'hostValue' || each?.kind === 'lastWriter') && each.data.writer.kind === 'hostCopy',
  )
  const sought = frame?.isOwn && frame.text && soughtFor(faulted, cause, frame.text, isCopied)
  if (!sought) return { facts: [], frames: [] }
  const source = history.workspace.services.findSource(frame.file!)!
  const lines = (sought.what === 'member' ? assignmentsToMember : assignmentsTo)(source.lines, frame.line!, sought.name)
  if (lines.length === 0 || lines.length > MOST_LINES) return { facts: [], frames: [] }
  const frames = lines.map((line) => ({ ...frame, line, text: sourceStatement(history.workspace, frame.file!, line) }))
  // The record does not show when those lines ran, so they are listed just before the launch, in source order.
  for (const [nth, each] of frames.entries())
    story.add('set', launch.event.sequence - (nth + 1) / 10, { frames: [each], isBackward: false })
  return { facts: [fact('setAt', 'suspected', { ...sought, frames: frames.toReversed() })], frames }
}
