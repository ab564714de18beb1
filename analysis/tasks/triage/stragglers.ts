import { groupBy } from '../../../parsers/lazy'
import { ascending } from '../../../parsers/sorted'
import type { Claim } from '../../model/claims'
import { grouped, listed } from '../../model/format'
import type { TriageGroup, TriageMember } from '../../model/triage'

const MOST_NAMED = 4
/** No job has more ranks than this, so a larger number in a file's name is no rank. */
const MOST_RANKS = 1 << 17

const suspected = (text: string): Claim => ({ text, confidence: 'suspected', evidence: [] })
const few = (names: readonly string[]): string =>
  listed([
    ...names.slice(0, MOST_NAMED),
    ...(names.length > MOST_NAMED ? [`${grouped(names.length - MOST_NAMED)} more`] : []),
  ])

/**
 * Names the ranks that wait for a lower counter value than the rest, which means that they have done fewer collectives.
 */
function behind(members: readonly TriageMember[]): Claim[] {
  const counting = members.filter(({ poll }) => /^\d+$/.test(poll?.awaited ?? ''))
  const [least, ...later] = groupBy(counting, ({ poll }) => poll!.awaited).sort(([a], [b]) =>
    ascending(BigInt(a!.poll!.awaited!), BigInt(b!.poll!.awaited!)),
  )
  if (!least || later.length === 0) return []
  const steps = few(later.map(([first]) => grouped(first!.poll!.awaited!)))
  const [is, waits] = least.length === 1 ? ['is', 'it waits'] : ['are', 'they wait']
  return [
    suspected(
      `${few(least.map(({ input }) => input))} ${is} behind: ${waits} for a counter to reach ${grouped(least[0]!.poll!.awaited!)}, and the others for ${steps}.`,
    ),
  ]
}

/** Names a peer if each peer has a flag of its own, and all ranks wait for that peer's flag. */
function awaitedPeer(members: readonly TriageMember[]): Claim[] {
  const [{ poll }] = members as [TriageMember]
  const isSame = members.length > 1 && poll?.element && members.every((each) => each.poll?.name === poll.name)
  return isSame
    ? [
        suspected(
          `All wait for ${poll.name}. If each rank has a flag there, rank ${poll.element} is the one that has not come.`,
        ),
      ]
    : []
}

/** If files are named for their ranks, names the ranks that left no file. */
function absent(all: readonly TriageMember[]): Claim[] {
  const numbers = all.map(({ input }) => Number(/^.*rank[-_.]?(\d+)/i.exec(input)?.[1]))
  if (!numbers.every((number) => number < MOST_RANKS)) return []
  const known = new Set(numbers)
  const missing = [...Array(numbers.reduce((most, each) => Math.max(most, each))).keys()].filter(
    (rank) => !known.has(rank),
  )
  if (missing.length === 0 || missing.length > numbers.length) return []
  return [
    suspected(
      `By the files' names, ${missing.length === 1 ? 'rank' : 'ranks'} ${few(missing.map(String))} left no dump. Start there: the others may be waiting for ${missing.length === 1 ? 'it' : 'them'}.`,
    ),
  ]
}

/** If no rank faulted, names the ranks that seem to hold up the others. */
export function stragglers(groups: readonly TriageGroup[]): Claim[] {
  const hanging = groups.filter(({ kind, role }) => role !== 'no-crash' && (kind === null || kind === 'timeout'))
  if (hanging.length === 0 || groups.some(({ role }) => role === 'culprit')) return []
  return [
    ...hanging.flatMap(({ members }) => [...behind(members), ...awaitedPeer(members)]),
    ...absent(groups.flatMap(({ members }) => members)),
  ]
}
