import { hex } from '../../parsers/bytes/hex'
import type { Unknown } from '../model/claims'
import type { HangFacts, HangGaps } from '../model/facts/hangs'
import { counted, listed, listingOffset, sourcePlace } from '../model/format'
import type { Wait } from '../model/waits'
import { cannotTell, type Phrasebook, signedDistance, threadText } from './phrasebook'

function placeText({ waitingOnOffset, offset: own, frames, pc }: Wait): string {
  const offset = waitingOnOffset ?? own
  const frame = frames.find(({ file }) => file !== null)
  return `${offset === null ? pc : listingOffset(offset)}${frame ? ` (${sourcePlace(frame)})` : ''}`
}

export const HANG_SENTENCES: Phrasebook<HangFacts> = {
  deadlock: ({ offsets }) =>
    `Every thread is blocked (at ${listed(offsets.map(listingOffset))}), so none can release the others: a deadlock.`,
  activity({ wait, threads, scope, holdsUp }) {
    const [s, is, their] = threads === 1 ? ['s', 'is', 'its'] : ['', 'are', 'their']
    const doing = {
      blocked: `wait${s} at ${wait.waitingOn}, ${placeText(wait)}, for the rest of ${their} ${scope}`,
      spinning: `spin${s} on ${wait.waitingOn} at ${placeText(wait)}`,
      running: `${is} still running at ${placeText(wait)}`,
      unknown: `stand${s} at ${placeText(wait)}`,
    }[wait.state]
    return `${counted(threads, 'thread')} ${doing}${holdsUp === null ? '' : `, while ${counted(holdsUp, 'other')} cannot go on`}.`
  },
  driverBarrier: ({ scope, detail }) =>
    `The driver has the first of those warps at a ${scope} barrier${detail ? `: ${detail}` : '.'}`,
  polled({ address, isShared, isMbarrier, from, holds, ...who }) {
    const origin = from ? ` (argument ${from.argument}${from.distance ? ` ${signedDistance(from.distance)}` : ''})` : ''
    const place = `${isMbarrier ? 'the mbarrier at ' : ''}${isShared ? 'shared address ' : ''}${hex(address)}${origin}`
    const needs = isMbarrier
      ? ' Its phase ends only when all the arrivals, and all the bytes, that it expects have come.'
      : ''
    return `${threadText(who)} polls ${place}${holds === null ? '' : `, which holds ${hex(holds)}`}.${needs}`
  },
  splitBarrier: ({ id, waits }) =>
    `Threads of one block wait on barrier ${id} at ${listed(waits.map(placeText))}. ` +
    'Unless the kernel means to pair those, a barrier was skipped or passed once too often on one path.',
}

export const HANG_UNKNOWNS: Phrasebook<HangGaps, Unknown> = {
  waitUndecoded: ({ because, remedy }) => cannotTell('what the threads wait on', because, remedy),
  oneMoment: () =>
    cannotTell('whether the program is stuck or only slow', 'a dump shows one moment, and this one holds no exception'),
  noThreads: () =>
    cannotTell(
      'what went wrong',
      'no thread was on the GPU when the dump was taken',
      'If the program hangs, it waits on the host side: look at its CPU threads, or at the dumps of the other ranks.',
    ),
  lostThreads: () =>
    cannotTell(
      'whether another thread faulted, or is being waited for',
      'some threads are in a part of the dump that is cut off or damaged',
      'Copy or capture it again.',
    ),
}
