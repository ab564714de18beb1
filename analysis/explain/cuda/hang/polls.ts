import { viewOf } from '../../../../parsers/bytes/cursor'
import { hex, littleEndian } from '../../../../parsers/bytes/hex'
import type { Lane } from '../../../../parsers/cuda-core/threads'
import { nextInstructions } from '../../../flow/paths'
import { reachableFrom } from '../../../flow/solver'
import { SHARED_OFFSET_MASK } from '../../../isa/abi'
import { type CodePoint, instructionOf } from '../../../isa/address-terms'
import { testsMbarrier } from '../../../isa/barriers'
import { effectsOf } from '../../../isa/effects'
import { awaitedParityIn, readMbarrier } from '../../../isa/mbarrier'
import { type MemoryUse, memoryUsesOf } from '../../../isa/memory-uses'
import { isPredicate, registerRun } from '../../../isa/registers'
import { programAt } from '../../../machine/dump/arguments/program'
import { joinWords } from '../../../machine/dump/lane-values'
import { runOnward } from '../../../machine/dump/onward'
import { accessAt, pointOf, type Recovery } from '../../../machine/dump/recovery'
import { dumpedBytes, registersOf, resolveGeneric } from '../../../machine/dump/snapshot'
import { hasLane } from '../../../machine/executor/vector'
import { placeText, type ValuePlace } from '../../../model/causes'
import type { PolledValue } from '../../../model/facts/hangs'
import type { Mbarrier, Poll } from '../../../model/waits'
import type { OpenedDump } from '../../../workspace/opened-dump'
import { elementOf } from '../element-names'
import { pointerArgument } from '../pointer-argument'
import { awaitedBy, exitTest, onlyStaying } from './exit-test'
import type { SpinLoop } from './spin-loops'

/**
 * This many steps cover two rounds of the longest spin loop, since a value can be tested at the top of the next round.
 */
const MOST_STEPS = 600

/** What a spinning thread reads, and what it waits to read. */
export interface Polling {
  lane: Lane
  /** The index of the instruction that polls. */
  index: number
  /** True if the dump's memory shows that the thread will find what it waits for. */
  isOver: boolean
  poll: Poll | null
  mbarrier: Mbarrier | null
  place: ValuePlace | null
  isShared: boolean
  /** True if any value larger than the awaited one would end the wait too. */
  isLeast: boolean
  /** True if the thread tries to take a lock: it swaps a word until it finds 0 there, and not at system scope. */
  isLock: boolean
}

export const polledValue = ({ poll, place, isShared, isLeast }: Polling): PolledValue | null =>
  poll && { ...poll, place, isShared, isLeast }

/** What a lane's last read gave, if nothing in the loop has overwritten that on the way to where it stands. */
function lastRead(
  { sass, index: stop }: CodePoint,
  poll: number,
  { indices, polls }: SpinLoop,
  lane: Lane,
): bigint | null {
  const results = effectsOf(sass, poll).writes.filter((id) => !isPredicate(id))
  const step = (at: number): number[] => nextInstructions(sass, at)
  const since = reachableFrom(step(poll), step, (at) => at === stop || at === poll || !indices.has(at))
  const isLost = [...since].some(
    (at) => !polls.includes(at) && effectsOf(sass, at).writes.some((id) => results.includes(id)),
  )
  return isLost || results.length === 0 ? null : (joinWords(results.map(registersOf(lane)))?.value ?? null)
}

function mbarrierAt(dump: OpenedDump, lane: Lane, address: bigint, parity: number | null): Mbarrier {
  const bytes = dumpedBytes(dump, lane, 'shared', address, 8)
  const unknown = { phase: null, expectedArrivals: null, pendingArrivals: null, pendingBytes: null }
  return {
    address: hex(address & SHARED_OFFSET_MASK),
    awaitedParity: parity,
    ...(bytes ? readMbarrier(viewOf(bytes).getInt32(0, true), viewOf(bytes).getInt32(4, true)) : unknown),
  }
}

/** The element of an argument's array that lies at an address. */
function placeOf(dump: OpenedDump, lane: Lane, point: CodePoint, use: MemoryUse, address: bigint): ValuePlace | null {
  const program = programAt(dump, lane.warp)
  const array = pointerArgument(point, use, program.arguments)
  const read = { size: use.size, isIndexed: true }
  return array?.value ? elementOf(program, array, { ...read, offset: address - array.value }).place : null
}

/** Runs lanes on from the dump for a few rounds of their spin loop. */
export function roundsOnward(
  dump: OpenedDump,
  lanes: readonly Lane[],
  from: CodePoint,
  { indices }: SpinLoop,
): Recovery {
  const mostSteps = Math.min(MOST_STEPS, 3 * indices.size)
  return runOnward(dump, lanes, from, from.index, (index, steps) => steps < mostSteps && indices.has(index))
}

/** Runs lanes on round their loop, to see which place they poll and what would let them out. Null if none of them polls. */
export function pollingOf(dump: OpenedDump, lanes: readonly Lane[], from: CodePoint, loop: SpinLoop): Polling | null {
  const run = roundsOnward(dump, lanes, from, loop)
  const polls = loop.polls.flatMap((index) => run.log.steps.find((each) => each.index === index && each.action) ?? [])
  const step = polls.find(({ executing }) => executing !== 0)
  if (!step) return null
  const instruction = instructionOf(pointOf(step))
  const [use] = memoryUsesOf(instruction)
  const readings: Polling[] = []
  for (const lane of lanes.filter(({ id }) => hasLane(step.executing, id))) {
    const address = use ? step.addressOf(accessAt(step, use), lane.id) : null
    if (!use || address === null) return null
    const placed = use.space === 'generic' ? resolveGeneric(lane.warp, address) : { space: use.space, address }
    const isShared = placed.space === 'shared'
    const common = {
      lane,
      index: step.index,
      isShared,
      isLock: false,
      poll: null,
      mbarrier: null,
      place: null,
      isLeast: false,
    }
    if (testsMbarrier(instruction)) {
      const last = instruction.operands.at(-1)!
      const [id] = last.kind === 'register' ? registerRun(last, 1) : []
      const word = id === undefined ? 0 : run.log.before(step.position, id).valueIn(lane.id)
      const mbarrier = mbarrierAt(dump, lane, address, word === null ? null : awaitedParityIn(word))
      const { phase, awaitedParity } = mbarrier
      return { ...common, mbarrier, isOver: phase !== null && awaitedParity !== null && phase !== awaitedParity }
    }
    const bytes = dumpedBytes(dump, lane, use.space, address, use.size)
    const test = exitTest(run, step, lane.id)
    const read = use.size > 8 ? null : bytes ? littleEndian(bytes) : lastRead(from, step.index, loop, lane)
    const seen = read ?? (test && onlyStaying(test))
    const { awaited = null, isLeast = false } = (test && awaitedBy(test, seen ?? 0n, use.direction === 'atomic')) ?? {}
    const isOver = test !== null && seen !== null && test.leaves(seen)
    const place = isShared ? null : placeOf(dump, lane, pointOf(step), use, address)
    const text = (value: bigint | null): string | null =>
      value === null ? null : String(isLeast ? value : BigInt.asIntN(Math.max(32, 8 * use.size), value))
    const poll = {
      address: hex(placed.address),
      argument: place?.argument ?? null,
      element: place?.elements[0] ?? null,
      name: place && placeText(place),
      seen: text(seen),
      awaited: text(awaited),
    }
    const swaps = instruction.modifiers.some((each) => ['CAS', 'CAST', 'EXCH'].includes(each))
    const isLock = swaps && awaited === 0n && !instruction.modifiers.includes('SYS')
    readings.push({ ...common, poll, place, isLeast, isOver, isLock })
    // Lanes that vote stay in the loop together, so the lane whose own wait is not over is the one to report.
    if (!isOver) return readings.at(-1)!
  }
  return readings[0] ?? null
}
