import type { LogEvent } from '../../parsers/logs/log'
import { UNINITIALISED_COPY } from '../../parsers/logs/sanitizer-copies'
import type { Fact } from '../model/facts'
import type { FaultKind } from '../model/faults'

const capitalised = (text: string): string => text.charAt(0).toUpperCase() + text.slice(1)

const BARRIER_TITLES: [RegExp, string][] = [
  [/missing wait/i, 'Missing wait on an mbarrier'],
  [/missing init/i, 'Uninitialised mbarrier'],
  [/overflow/i, 'Barrier overflow'],
  [/invalid arg/i, 'Invalid mask for a warp barrier'],
]

/** Gives a title to a report that is no GPU exception, or whose meaning the general title of its kind would hide. */
export function titleOf(facts: readonly Fact[], kind: FaultKind): string | null {
  if (facts.some((each) => each.kind === 'guardrail')) return 'Failed tcgen05 guardrail'
  if (kind === 'illegal-instruction' && facts.some((each) => each.kind === 'genericInWindow'))
    return 'Bad address, raised as an illegal instruction'
  const logged = facts.find((each) => each.kind === 'logged')
  return logged ? loggedTitle(logged.data.event, kind) : null
}

function loggedTitle({ reporter, what, blame, printed }: LogEvent, kind: FaultKind): string | null {
  const [, xid, meaning = what] = /^(S?Xid \d+): (.*)/.exec(what) ?? []
  if (printed === 'exception') return `${capitalised(what)} in a Julia kernel`
  if (blame === 'machine-or-program') return `${capitalised(meaning)} (${xid})`
  if (kind !== 'other') return null
  if (blame === 'machine') return `Machine fault: ${meaning}${xid ? ` (${xid})` : ''}`
  if (blame === 'machine-or-peer') return `Hardware error or bad peer access${xid ? ` (${xid})` : ''}`
  if (/tensor memory (?:not completely|is not deallocated)/i.test(what)) return 'Tensor memory leak'
  if (reporter !== 'sanitizer' || what === 'An error' || /^hardware exception/i.test(what)) return null
  if (what.startsWith(UNINITIALISED_COPY))
    return `Uninitialised memory read by ${what.slice(UNINITIALISED_COPY.length)}`
  if (what.startsWith('Uninitialized')) return 'Read of uninitialised memory'
  const barrier = /^barrier error/i.test(what) && BARRIER_TITLES.find(([pattern]) => pattern.test(what))
  return barrier
    ? barrier[1]
    : capitalised(what.replace(/^Barrier error detected\./, 'Barrier error:').replace(/\.$/, ''))
}
