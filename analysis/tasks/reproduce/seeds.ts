import type { Warp } from '../../../parsers/cuda-core/threads'
import { groupBy, present } from '../../../parsers/lazy'
import { magnitude } from '../../../parsers/sorted'
import { isLoaded, type Origin, Origins } from '../../explain/cuda/cause/origins'
import { isFloatSource } from '../../explain/cuda/cause/readings'
import { anyFails, TestCollector } from '../../explain/cuda/cause/tests-passed'
import { addressBits } from '../../isa/address-terms'
import { effectsOf } from '../../isa/effects'
import { isPredicate } from '../../isa/registers'
import { bitsOfFloat } from '../../isa/values/float-formats'
import { lowestLane } from '../../isa/values/words'
import type { Program } from '../../machine/dump/arguments/program'
import { type LaneReplay, replayWarp } from '../../machine/dump/last-pass'
import { addressAt, type Recovery } from '../../machine/dump/recovery'
import { Reruns } from '../../machine/dump/reruns'
import { threadNumber } from '../../machine/dump/snapshot'
import type { Step } from '../../machine/executor/step'
import { hasLane } from '../../machine/executor/vector'
import type { Dependence, Source } from '../../machine/trace/dependence'
import { inLane, type Quantity } from '../../machine/trace/trace'
import { type Cause, liesInMemory, placeText } from '../../model/causes'
import type { Fault } from '../../model/faults'
import type { Doubt } from '../../model/reproducer'
import type { OpenedDump } from '../../workspace/opened-dump'
import { keyOf, SeededMemory } from './path-values'

const MOST_TRIED = 256
const MOST_ACCESSES = 200
/**
 * If the dump has lost a bad index, it is replaced by the first power of two that moves the address at least this far.
 */
const ASTRAY = 1n << 33n

export interface Seed {
  address: bigint
  size: number
  value: bigint
}

/** The few values in memory that a fault needs. */
export interface Seeds {
  values: Seed[]
  /** The value that causes the fault, if the cause is a value in memory. */
  bad: Seed | null
  /** Arrays of pointers that the kernel follows. They cannot be left as zeros. */
  tables: bigint[]
  /** Where the faulting access goes with these values. */
  address: bigint | null
  doubts: Doubt[]
}

export const NO_SEEDS: Seeds = { values: [], bad: null, tables: [], address: null, doubts: [] }

/**
 * A step of a replay at which the fault can happen. `quantity` decides whether it does: the address of an access, or
 * the condition of an assert or a trap.
 */
interface Chance {
  step: Step
  quantity: Quantity
  /** For an assert's or a trap's condition, gives 1 if the check fails. */
  read?: (words: bigint) => bigint
}

function chancesOf(
  fault: Fault,
  reruns: Reruns,
  { lane, replay }: LaneReplay,
): { recovery: Recovery; chances: Chance[] } | null {
  const [focus, setting] = [reruns.focus, reruns.setting()]
  const { id } = lane
  if (fault.kind === 'assert' || fault.kind === 'trap') {
    const collector =
      setting && new TestCollector(setting, focus, threadNumber(lane), { guesses: true, hasBlock: false })
    const chances = collector?.tests.map((test) => ({
      step: test.step,
      quantity: [test.outcome],
      read: anyFails([test]),
    }))
    return collector && { recovery: collector.run.recovery, chances: chances! }
  }
  const ownSteps = ({ executions }: Recovery): Step[] => executions.filter(({ lanes }) => hasLane(lanes, id))
  // Use the last replay that reached the instruction. The replay of the whole block comes after that of the single
  // warp, and recovers more values.
  const passing = (guesses: boolean): Recovery | undefined =>
    [...reruns.fromEntry(guesses)].findLast((each) => ownSteps(each).length > 0)
  const recovery = passing(true) ?? passing(false) ?? replay?.recovery
  if (!recovery) return null
  const registers = effectsOf(focus.sass, focus.index).reads.filter((each) => !isPredicate(each))
  const chances = ownSteps(recovery).map((step) => {
    const accesses = step.action?.accesses ?? []
    const access = accesses.find(({ space }) => space === fault.access?.space) ?? accesses[0]
    const target = (): Quantity =>
      inLane(id, ...registers.slice(0, 2).map((each) => recovery.log.before(step.position, each)))
    return { step, quantity: access ? addressAt(step, access, id) : target() }
  })
  return { recovery, chances }
}

/**
 * Finds the load that read the bad value, and the step that used it. If that exact element is not found, it falls back
 * on another element of the same array.
 */
function findCause(origins: Origins, chances: readonly Chance[], cause: Cause): (Chance & { source: Source }) | null {
  const arrayOf = (name: string): string => name.replace(/\[[\d?]+\](?=[^[]*$)/, '[]')
  let fallback = null
  for (const chance of chances.length > MOST_TRIED ? [chances[0]!, ...chances.slice(-MOST_TRIED)] : chances)
    for (const source of origins.recovery.plainDependence(chance.quantity, chance.read).sources.filter(isLoaded)) {
      const { place } = origins.of(source)
      if (place && placeText(place) === cause.name) return { ...chance, source }
      if (place && arrayOf(placeText(place)) === arrayOf(cause.name ?? '')) fallback ??= { ...chance, source }
    }
  return fallback
}

function badValue(
  memory: SeededMemory,
  test: Dependence,
  origin: Origin,
  { value, bound }: Cause,
  isTest: boolean,
): bigint {
  const { source } = origin
  if (value !== null && !(isFloatSource(test, origin) && !value.startsWith('0x'))) return BigInt(value)
  if (value !== null)
    return source.bits === 64
      ? new BigUint64Array(Float64Array.of(Number(value)).buffer)[0]!
      : BigInt(bitsOfFloat(Number(value)))
  const start = test.given([source, 0n])
  const powers = Array.from({ length: source.bits - 1 }, (_, bit) => 1n << BigInt(bit))
  const distance = (tried: bigint): bigint => magnitude(test.given([source, tried]) - start)
  if (isTest) return [BigInt(bound ?? 0), -1n, ...powers].find((tried) => test.given([source, tried]) === 1n) ?? 0n
  return (
    memory.realValue(source) ??
    powers.find((tried) => distance(tried) >= ASTRAY) ??
    powers.reduce((best, tried) => (distance(tried) > distance(best) ? tried : best))
  )
}

/** The starts of the arrays that a warp loads pointers from. */
function pointerTables(origins: Origins): bigint[] {
  const { recovery } = origins
  const firsts = groupBy(
    recovery.log.steps.filter(({ action }) => action),
    ({ index }) => index,
  ).map(([step]) => step!)
  const accesses = firsts.flatMap((step) =>
    step.action!.accesses.flatMap((access) => (addressBits(access) === 64 ? { step, access } : [])),
  )
  const starts = accesses.slice(0, MOST_ACCESSES).flatMap(({ step, access }) => {
    // In a lane where its guard is false, an access's address registers may hold something else, so an executing lane
    // is used.
    const lanes = step.lanesOf(access)
    const base =
      lanes === 0 ? null : origins.baseOf(recovery.plainDependence(addressAt(step, access, lowestLane(lanes))))
    const cell = base?.leaf.kind === 'memory' ? recovery.plainDependence(base.leaf.load.start) : null
    const table = cell && origins.baseOf(cell)
    return table && !isLoaded(table) ? (cell.valueOf(table) ?? []) : []
  })
  return [...new Set(starts)]
}

/** Works out what memory must hold, all else being zeros, for the faulting lane to fault again. */
export async function seedsFor(dump: OpenedDump, program: Program, fault: Fault, warp: Warp): Promise<Seeds> {
  const { functionId, offset, cause } = fault
  const replayed =
    functionId !== null &&
    (await replayWarp(dump, warp, { fn: dump.workspace.catalog.function(functionId), offset: Number(offset) }))
  const own =
    replayed &&
    (replayed.lanes.find(({ lane }) => lane.id === fault.lane) ?? replayed.lanes.find(({ lane }) => lane.isActive))
  const found = replayed && own && chancesOf(fault, await Reruns.of(dump, replayed.focus, replayed.lanes), own)
  if (!found || found.chances.length === 0)
    return { ...NO_SEEDS, doubts: cause && liesInMemory(cause) ? ['unplaced'] : [] }

  const { recovery, chances } = found
  const origins = new Origins(program, recovery, own.lane.id)
  const memory = new SeededMemory(origins)
  const isTest = fault.kind === 'assert' || fault.kind === 'trap'
  const isInMemory = cause !== null && liesInMemory(cause)
  const guilty = isInMemory ? findCause(origins, chances, cause!) : null
  const { step, quantity, read } = guilty ?? (recovery.stops.size > 0 ? chances.at(-1)! : chances[0]!)
  const doubts: Doubt[] = present([
    isInMemory && !guilty && 'unplaced',
    guilty && cause!.value === null && 'madeUp',
  ] as const)

  const loads = memory.loadsIn(quantity)
  // The other values that the address is made from go in as they were, where that is known.
  for (const source of isTest ? [] : loads) if (memory.realValue(source)) memory.set(source, memory.realValue(source)!)
  if (guilty)
    memory.set(
      guilty.source,
      badValue(memory, recovery.dependence(quantity, read), origins.of(guilty.source), cause!, isTest),
    )
  const steps = loads.flatMap(({ leaf }) =>
    leaf.kind === 'memory' && leaf.load.lane === own.lane.id && leaf.load.step.warp === step.warp ? leaf.load.step : [],
  )
  const isReached = memory.leadTo(step, isTest ? steps : [...steps, step])
  function seedOf({ source: { leaf, bits }, value }: { source: Source; value: bigint }): Seed[] {
    if (leaf.kind !== 'memory' || addressBits(leaf.load.value.access) !== 64) return []
    return [
      {
        address: memory.valueOf(leaf.load.start) + BigInt(leaf.load.byte),
        size: bits / 8,
        value: BigInt.asUintN(bits, value),
      },
    ]
  }
  const bad = guilty && memory.seeds.get(keyOf(guilty.source))
  return {
    values: [...memory.seeds.values()].filter((seed) => seed !== bad).flatMap(seedOf),
    bad: (bad && seedOf(bad)[0]) ?? null,
    address: isTest ? null : memory.valueOf(quantity),
    tables: pointerTables(origins),
    doubts: isReached ? doubts : [...doubts, 'noPath'],
  }
}
