import { briefName } from '../model/brief-name'
import type { Unknown } from '../model/claims'
import type { HangFacts, HangGaps, PolledValue, Role, WatchdogFacts } from '../model/facts/hangs'
import { counted, dim3Text, grouped, listed, listingOffset } from '../model/format'
import type { Mbarrier } from '../model/waits'
import { leadWords, placeWords } from './causes'
import { cannotTell, type Phrasebook, threadText } from './phrasebook'

const MOST_BLOCKS = 4

function roleText({ offset, pc, source, function: name }: Role): string {
  const at = offset === null ? pc : listingOffset(offset)
  return `${source ? `${source} (${at})` : at}${name ? ` in ${briefName(name)}` : ''}`
}

/** Lists lanes as runs, such as `0 to 2 and 7`. */
function laneRuns(lanes: readonly number[]): string {
  const starts = lanes.filter((lane) => !lanes.includes(lane - 1))
  const ends = lanes.filter((lane) => !lanes.includes(lane + 1))
  return listed(starts.map((start, nth) => (start === ends[nth] ? `${start}` : `${start} to ${ends[nth]}`)))
}

/** Gives two phrases about a polled value: what it is now, as in `flags[5] is 41`, and what the threads wait for. */
function pollParts({ place, address, isShared, seen, awaited, isLeast }: PolledValue): [string, string] {
  const where = leadWords(place, `${isShared ? 'shared address' : 'the word at'} ${address}`)
  const wanted = awaited === null ? 'to change' : `to ${isLeast ? 'reach' : 'be'} ${grouped(awaited)}`
  return seen === null
    ? ['', `for ${place ? placeWords(place) : where.toLowerCase()} ${wanted}`]
    : [`${where} is ${grouped(seen)}. `, `for it ${wanted}`]
}

function allWaitingWords(lock: HangFacts['awaitedValue']['lock']): string {
  const lead = ' All threads on this GPU are waiting, so'
  if (!lock) return `${lead} only the host, a peer or a later kernel can still set it.`
  const { other } = lock
  return other
    ? `${lead} the holder of that lock waits too, or has never freed it. Others spin on ${other.place ? placeWords(other.place) : `the lock at ${other.address}`}. If a thread takes both, check the order.`
    : `${lead} the holder of that lock waits too, or has never freed it.`
}

function mbarrierText({
  address,
  awaitedParity,
  phase,
  pendingArrivals,
  expectedArrivals,
  pendingBytes,
}: Mbarrier): string {
  const parity = awaitedParity === null ? '' : ` for parity ${awaitedParity}`
  const bytes = pendingBytes ? `, ${counted(pendingBytes, 'byte')} outstanding` : ''
  const state =
    phase === null
      ? ''
      : ` (phase ${phase}, ${expectedArrivals! - pendingArrivals!} of ${counted(expectedArrivals!, 'arrival')}${bytes})`
  return `the mbarrier at ${address}${parity}${state}`
}

function phaseFault({ expectedArrivals, pendingArrivals, pendingBytes }: Mbarrier): string {
  if (pendingArrivals! > 0 && pendingArrivals !== expectedArrivals)
    return `expects ${counted(expectedArrivals!, 'arrival')}, and only ${grouped(expectedArrivals! - pendingArrivals!)} came. Its count is too high, or some threads do not arrive`
  const arrivals = pendingArrivals === 0 ? 'has all its arrivals' : 'has had no arrival'
  return pendingBytes! > 0
    ? `${arrivals}, and ${grouped(pendingBytes!)} of the expected bytes never came. expect_tx counts more than the copies bring`
    : `${arrivals}, and got ${counted(-pendingBytes!, 'byte')} more than it expected. expect_tx counts less than the copies bring`
}

export const WATCHDOG_SENTENCES: Phrasebook<WatchdogFacts> = {
  gaveUp: ({ role, poll, mbarrier }) =>
    poll
      ? `${pollParts(poll)[0]}The loop at ${roleText(role)} waited ${pollParts(poll)[1]}, and gave up with this trap.`
      : `The loop at ${roleText(role)} waited on ${mbarrierText(mbarrier!)}, and gave up with this trap.`,
}

export const HANG_SENTENCES: Phrasebook<HangFacts> = {
  shortBarrier({ id, expected, arrived, role, threads, hasArrivers, elsewhere }) {
    const rest =
      expected > threads
        ? `The block has only ${grouped(threads)} left, so the count is too high or some have exited`
        : `The rest of the block waits at ${listed(elsewhere.map(roleText))}, so the count is too high, or those skip it or come to it later`
    return `Barrier ${id} at ${roleText(role)} expects ${counted(expected, 'thread')}, and ${grouped(arrived)} ${hasArrivers ? 'wait there' : 'have come'}. ${rest}.`
  },
  unfinishedPhase: ({ role, ...mbarrier }) =>
    `The mbarrier at ${mbarrier.address}, awaited at ${roleText(role)}, ${phaseFault(mbarrier)}.`,
  mutualWait: ({ roles, isFirstRound }) =>
    `The threads at ${listed(roles.map(roleText))} ${roles.length > 1 ? 'each ' : ''}wait on an mbarrier at which nobody has arrived in this phase. ` +
    (isFirstRound && roles.length > 1
      ? "It is their first round, and all wait for parity 0: a producer's first wait for an empty slot needs parity 1."
      : 'An arrival is missing, or a wait has the wrong parity or is one round too many.'),
  mbarrierSet: ({ what, role }) =>
    `${what === 'count' ? 'Its count is set' : 'Those bytes are announced'} at ${roleText(role)}.`,
  arriverLeft: ({ thread, arrival, exit }) =>
    `Run again, thread ${dim3Text(thread)} makes the last arrival there, at ${roleText(arrival)}. It leaves its loop at ${roleText(exit)} and exits, ` +
    'while they wait for one more. Compare the bounds of the two loops.',
  heldLock: ({ role, held, spinner, holder, block, scope, ...poll }) =>
    `${pollParts(poll)[0]}${threadText({ thread: spinner, block })} spins ${pollParts(poll)[1]} at ${roleText(role)}. ` +
    `Thread ${dim3Text(holder)} holds that lock, and before it frees it, waits at ${roleText(held)} for the rest of its ${scope}, the spinning thread among them. ` +
    'That is a deadlock: free the lock before that wait.',
  endlessLoop: ({ role, wild, hasTimeout, ...who }) =>
    (wild ? `${wild.place ? leadWords(wild.place, '') : wild.register} is ${wild.value}. ` : '') +
    `${threadText(who)} can never leave the loop at ${roleText(role)}${hasTimeout ? ', other than by its test of the clock' : ''}: each round leaves its registers as they were.`,
  roundsLeft: ({ role, rounds, ...who }) =>
    `${threadText(who)} is advancing, and has at most ${counted(rounds, 'round')} left of the innermost loop at ${roleText(role)}. If that loop was unrolled, a round is several of the source's iterations.`,
  lacksBlocks({ missing, areGone, resident, role }) {
    const names = missing.slice(0, MOST_BLOCKS).map(dim3Text)
    const blocks =
      missing.length > MOST_BLOCKS
        ? `${counted(missing.length, 'block')}${missing.length < 1024 ? '' : ' or more'}, from ${names[0]} on`
        : `block${missing.length > 1 ? 's' : ''} ${listed(names)}`
    const why =
      missing.length > MOST_BLOCKS
        ? ` They are not among the ${grouped(resident)} on the GPU: the grid is larger than fits at once, or they have exited.`
        : ` ${missing.length > 1 ? 'They are' : 'It is'} not on the GPU, and so exited without coming there, or never started.`
    return `The wait of the whole grid at ${roleText(role)} lacks ${blocks}.${areGone ? why : ''}`
  },
  awaitedValue({ role, isAlone, lock, ...poll }) {
    const [state, wanted] = pollParts(poll)
    const who = poll.isShared ? '' : isAlone ? allWaitingWords(lock) : ' Threads that are still running may yet set it.'
    return `${state}The loop at ${roleText(role)} waits ${wanted}.${who}`
  },
  deadlock: ({ block, blocks, links }) =>
    `Nothing can release block ${dim3Text(block)}${blocks > 1 ? `, or ${grouped(blocks - 1)} more like it` : ''}: ` +
    `${listed(links.map(({ role, threads }) => `${grouped(threads)} wait${threads === 1 ? 's' : ''} at ${roleText(role)}`))}, and no other thread is left to do it. That is a deadlock.`,
  activity({ wait: { state, waitingOn, barrier, mbarrier }, role, threads, scope, lanes, holdsUp }) {
    const [s, is, their] = threads === 1 ? ['s', 'is', 'its'] : ['', 'are', 'their']
    const awaited = barrier
      ? `on barrier ${barrier.id}${barrier.arrived < barrier.expected ? `, where ${grouped(barrier.arrived)} of ${grouped(barrier.expected)} have come` : ''}`
      : `for ${lanes.length > 0 ? `lane${lanes.length > 1 ? 's' : ''} ${laneRuns(lanes)}` : 'the rest'} of ${their} ${scope}`
    const doing = {
      blocked: `wait${s} at ${waitingOn}, ${roleText(role)}, ${awaited}`,
      spinning: `spin${s} on ${mbarrier ? mbarrierText(mbarrier) : waitingOn} at ${roleText(role)}`,
      running: `${is} still running at ${roleText(role)}`,
      unknown: `stand${s} at ${roleText(role)}`,
    }[state]
    return `${counted(threads, 'thread')} ${doing}${holdsUp === null ? '' : `, while ${counted(holdsUp, 'other')} cannot go on`}.`
  },
  driverBarrier: ({ scope, detail }) =>
    `The driver has the first of those warps at a ${scope} barrier${detail ? `: ${detail}` : '.'}`,
  splitBarrier: ({ id, roles }) =>
    `Threads of one block wait on barrier ${id} at ${listed(roles.map(roleText))}. ` +
    'Unless the kernel means to pair those, a barrier was skipped or passed once too often on one path.',
}

export const HANG_UNKNOWNS: Phrasebook<HangGaps, Unknown> = {
  waitUndecoded: ({ because, remedy }) => cannotTell('what the threads wait on', because, remedy),
  mbarrierState: () =>
    cannotTell(
      'the arrivals and bytes that the mbarriers lack',
      'the dump does not hold shared memory',
      'faultline capture keeps it; or leave skip_shared_memory out of the flags.',
    ),
  mbarrierLayout: ({ arch }) =>
    cannotTell(
      "whether the mbarriers' counts are read rightly",
      `their layout is inferred from sm_90, and this is sm_${arch}`,
    ),
  oneMoment: () =>
    cannotTell('whether the program is stuck or only slow', 'a dump shows one moment, and this one holds no exception'),
  noThreads: () =>
    cannotTell(
      'what went wrong',
      'no thread was on the GPU when the dump was taken',
      'If the program hangs, a stream may be waiting for an event, a copy or a word of memory, or the host may be: look at the record that capture keeps beside the dump, at the CPU threads, or at the dumps of the other ranks.',
    ),
  lostThreads: () =>
    cannotTell(
      'whether another thread faulted, or is being waited for',
      'some threads are in a part of the dump that is cut off or damaged',
      'Copy or capture it again.',
    ),
}
