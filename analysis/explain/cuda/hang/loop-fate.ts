import type { Lane } from '../../../../parsers/cuda-core/threads'
import { present } from '../../../../parsers/lazy'
import { indexAtOffset } from '../../../../parsers/sass/instruction'
import { REGISTER_COUNT, type RegisterId, registerLabel } from '../../../isa/registers'
import { floatOf } from '../../../isa/values/float-formats'
import { programAt } from '../../../machine/dump/arguments/program'
import { callStackOf, routineStart } from '../../../machine/dump/call-stack'
import { settingOf } from '../../../machine/dump/guided-run'
import { type Activation, historyUpTo } from '../../../machine/dump/history'
import { runOnward } from '../../../machine/dump/onward'
import { outcomeAt, type Recovery } from '../../../machine/dump/recovery'
import { runHistory } from '../../../machine/dump/replay'
import type { Step } from '../../../machine/executor/step'
import type { Dependence } from '../../../machine/trace/dependence'
import type { Term } from '../../../machine/trace/slice'
import { inLane } from '../../../machine/trace/trace'
import { type Fact, fact } from '../../../model/facts'
import type { Subject } from '../../../model/facts/causes'
import type { OpenedDump } from '../../../workspace/opened-dump'
import { isLoaded, Origins } from '../cause/origins'
import type { Party } from './parties'

/** This many steps cover a few rounds of a loop that calls the slow path of a division. */
const MOST_STEPS = 4000
/**
 * A loop is run for this many rounds, since a value can take a round to spread through the registers, and the state
 * must then repeat.
 */
const ROUNDS = 4
const WORD_RANGE = 2 ** 32

/** One lane's run on from the dump, with the positions at which it came back to where it stood. */
interface Rounds {
  recovery: Recovery
  lane: Lane
  starts: number[]
  /** Where the lane stood, and then the calls of local functions that led there. */
  places: Activation[]
}

const testsIn = ({ recovery, lane }: Rounds, from: number, to: number): { step: Step; test: Dependence }[] =>
  recovery.log.steps.slice(from, to).flatMap((step) => {
    const outcome = step.action?.control && outcomeAt(step, lane.id)
    return outcome ? { step, test: recovery.plainDependence(outcome) } : []
  })

const isClock = (test: Dependence): boolean =>
  test.sources.some(({ leaf }) => leaf.kind === 'special' && /CLOCK|TIMER/.test(leaf.name))

/** Lists the registers from before the run that a test reads, each with its term in the test's slice. */
function registersRead({ recovery: { log } }: Rounds, test: Dependence): [RegisterId, Term][] {
  const ids = Array.from({ length: REGISTER_COUNT }, (_, id) => id).filter((id) => log.warp.registers[id])
  return ids.flatMap((id) =>
    present([test.slice.terms.find(({ vector }) => vector === log.before(0, id))]).map((term): [RegisterId, Term] => [
      id,
      term,
    ]),
  )
}

/**
 * Finds the infinite or NaN floats that a loop's tests rest on. One that was loaded before the loop gets a name, and
 * comes first.
 */
function wildFloats(
  dump: OpenedDump,
  rounds: Rounds,
  tests: readonly Dependence[],
): (Subject & { register: string })[] {
  const { lane, places } = rounds
  const history = historyUpTo(places[0]!, places.slice(1))
  const { recovery } = runHistory(settingOf(dump, lane.warp, places[0]!.sass), history, [lane])
  const origins = new Origins(programAt(dump, lane.warp), recovery, lane.id)
  const found = tests.flatMap((test) =>
    registersRead(rounds, test).flatMap(([id, term]) => {
      const value = floatOf(term.value ?? 0)
      if (
        Number.isFinite(value) ||
        !test.slice.terms.some(({ operation, inputs }) => operation?.isFloat && inputs.includes(term))
      )
        return []
      const { sources, results } = recovery.plainDependence(inLane(lane.id, recovery.log.before(history.end, id)))
      const loaded = sources.find((source) => isLoaded(source) && source.terms[0] === results[0])
      return { register: registerLabel(id), value: String(value), place: loaded ? origins.of(loaded).place : null }
    }),
  )
  return found.sort((a, b) => Number(b.place !== null) - Number(a.place !== null))
}

/** A loop is endless if a round leaves every register as it found it, and no value from memory decides its branches. */
function endlessLoop(dump: OpenedDump, party: Party, rounds: Rounds): Fact | null {
  const {
    recovery: { log },
    lane,
    starts,
  } = rounds
  const [from, to] = starts.slice(-2) as [number, number]
  const all = testsIn(rounds, from, to).map(({ test }) => test)
  const tests = all.filter((test) => test.value !== null)
  const isSame = (id: RegisterId): boolean =>
    log.before(from, id).valueIn(lane.id) === log.before(to, id).valueIn(lane.id)
  const isClosed = all.every(
    (test) => (test.value !== null || isClock(test)) && !test.slice.terms.some(({ leaf }) => leaf?.kind === 'memory'),
  )
  if (!isClosed || !log.written().every(isSame) || log.steps.slice(from, to).some(({ action }) => !action?.isExact))
    return null
  const [wild = null] = wildFloats(dump, rounds, tests)
  // With finite numbers, the hardware's approximate results may keep changing where this run's stand still.
  const isRough = !wild && tests.some(({ isSure }) => !isSure)
  const data = {
    role: party.role,
    thread: lane.thread,
    block: lane.warp.block.index,
    wild,
    hasTimeout: all.length > tests.length,
  }
  return fact('endlessLoop', isRough ? 'suspected' : 'derived', data, {
    kind: 'lane',
    warpId: dump.warpId(lane.warp),
    lane: lane.id,
  })
}

/**
 * Finds after how many more rounds a test gives the other outcome, if its registers keep changing by the same steps.
 * Each guess is checked by trying it.
 */
function roundsUntilTurn(rounds: Rounds, test: Dependence): number | null {
  const {
    recovery: { log },
    lane,
    starts,
  } = rounds
  const at = (id: RegisterId, round: number): number => log.before(starts[round]!, id).get(lane.id)
  const read = registersRead(rounds, test)
  if (
    test.value === null ||
    test.sources.some(isLoaded) ||
    read.some(([id]) => (at(id, 2) - 2 * at(id, 1) + at(id, 0)) | 0)
  )
    return null
  const after = (count: number): ReturnType<Dependence['asRun']['with']> =>
    test.asRun.with(read.map(([id, term]) => [term, (at(id, 0) + Math.imul(count, at(id, 1) - at(id, 0))) | 0]))
  const hasTurned = (count: number): boolean => after(count).valueOf(test.results) !== test.value
  const guesses = test.terms.flatMap(({ inputs: [a, b], operation }) => {
    if (!a || !b || operation?.linearIn || operation?.isFloat) return []
    const [gap, next] = [0, 1].map((count) => Number(after(count).valueOf([a]) - after(count).valueOf([b])) | 0) as [
      number,
      number,
    ]
    const pace = (gap - next) | 0
    const whole =
      pace === 0 ? [] : [gap, gap + Math.sign(pace) * WORD_RANGE].map((distance) => Math.ceil(distance / pace))
    return whole.flatMap((count) => [count, count + 1]).filter((count) => count > 0)
  })
  return (
    guesses
      .sort((a, b) => a - b)
      .find((count) => hasTurned(count) && !hasTurned(count - 1) && !hasTurned(count >>> 1)) ?? null
  )
}

function loopProgress({ role, index }: Party, rounds: Rounds): Fact | null {
  const { recovery, lane, starts } = rounds
  const inLoop = new Set(recovery.log.steps.slice(0, starts[1]).map((step) => step.index))
  const leaves = ({ action, index: at }: Step): boolean => {
    const { control } = action!
    const target = control?.kind === 'branch' && control.target.kind === 'number' ? control.target.value : -1
    // A branch can end the loop if it goes past the loop's end, or if it is the backward branch at that end.
    return (
      control?.kind === 'exit' || (target >= 0 && (target <= at ? !inLoop.has(at + 1) : target > Math.max(...inLoop)))
    )
  }
  const counts = testsIn(rounds, 0, starts[1]!).flatMap(({ step, test }) =>
    leaves(step) ? (roundsUntilTurn(rounds, test) ?? []) : [],
  )
  const data = { role, thread: lane.thread, block: lane.warp.block.index, rounds: Math.min(...counts) }
  return counts.length > 0 ? fact('roundsLeft', 'derived', data, { kind: 'wait', index }) : null
}

/**
 * Tells of threads that are running in a loop that it can never end, or how many rounds it has left. Null if neither
 * can be told.
 */
export function loopFate(dump: OpenedDump, party: Party): Fact | null {
  const { point, location, sample: lane } = party
  const starts: number[] = []
  // A lane that stands in a local function, such as a division's slow path, comes back there by way of the call.
  const { sass } = point!
  const calls = callStackOf(dump, lane).calls.filter(({ fn }) => fn === location!.fn)
  const places = [location!, ...calls].map((place) => ({
    sass,
    index: indexAtOffset(sass, place.offset),
    entry: indexAtOffset(sass, routineStart(place)),
  }))
  const recovery = runOnward(dump, [lane], point!, places.at(-1)!.index, (index, steps) => {
    if (index === point!.index) starts.push(steps)
    return starts.length <= ROUNDS && steps < MOST_STEPS
  })
  const rounds = { recovery, lane, starts, places }
  return starts.length <= ROUNDS ? null : (endlessLoop(dump, party, rounds) ?? loopProgress(party, rounds))
}
