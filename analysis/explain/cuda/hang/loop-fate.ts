import type { Lane } from '../../../../parsers/cuda-core/threads'
import { indexAtOffset } from '../../../../parsers/sass/instruction'
import { ALL_REGISTERS, type RegisterId, registerLabel } from '../../../isa/registers'
import { floatOf } from '../../../isa/values/float-formats'
import { programAt } from '../../../machine/dump/arguments/program'
import { callStackOf, routineStart } from '../../../machine/dump/call-stack'
import { settingOf } from '../../../machine/dump/guided-run'
import { type Activation, historyUpTo } from '../../../machine/dump/history'
import { runOnward } from '../../../machine/dump/onward'
import { outcomeAt, pointOf, type Recovery } from '../../../machine/dump/recovery'
import { runHistory } from '../../../machine/dump/replay'
import { routeFrom } from '../../../machine/dump/routes'
import type { Step } from '../../../machine/executor/step'
import type { Dependence } from '../../../machine/trace/dependence'
import type { Term } from '../../../machine/trace/slice'
import { inLane } from '../../../machine/trace/trace'
import type { Trial } from '../../../machine/trace/trial'
import { type Fact, fact } from '../../../model/facts'
import type { Subject } from '../../../model/facts/causes'
import type { OpenedDump } from '../../../workspace/opened-dump'
import { isLoaded, Origins } from '../cause/origins'
import type { Party } from './parties'

/** This many steps cover a few rounds of a loop that calls the slow path of a division. */
const MOST_STEPS = 4000
/** A loop is run for this many rounds, since a value can take a round to spread through the registers. */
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

/** Gives each branch of one round, with what its direction depends on. */
const testsIn = ({ recovery, lane, starts }: Rounds, round: number): { step: Step; test: Dependence }[] =>
  recovery.log.steps.slice(starts[round], starts[round + 1]).flatMap((step) => {
    const outcome = step.action?.control && outcomeAt(step, lane.id)
    return outcome ? { step, test: recovery.plainDependence(outcome) } : []
  })

const isClock = (test: Dependence): boolean =>
  test.sources.some(({ leaf }) => leaf.kind === 'special' && /CLOCK|TIMER/.test(leaf.name))

/**
 * Whether a loop's exit condition may depend on a warp or block vote, such as `__any_sync`. Only one lane is simulated
 * here, so the simulated vote can differ from the real one.
 */
const isVoted = ({ recovery: { log } }: Rounds, test: Dependence): boolean =>
  test.slice.terms.some(({ isReduction }) => isReduction) ||
  log.steps.some(({ action }) => action?.control?.kind === 'barrier' && action.control.vote)

/**
 * Lists the registers whose values in the dump went into a result. Each comes with its node in that result's data-flow
 * slice.
 */
function registersRead({ recovery: { log } }: Rounds, { slice }: Dependence): [RegisterId, Term][] {
  return ALL_REGISTERS.flatMap((id): [RegisterId, Term][] => {
    const term = log.warp.registers[id] && slice.terms.find(({ vector }) => vector === log.before(0, id))
    return term ? [[id, term]] : []
  })
}

/** Finds an infinite or NaN float that a loop's tests rest on. One that was loaded before the loop has a name, and is preferred. */
function wildFloat(dump: OpenedDump, rounds: Rounds, tests: Dependence[]): (Subject & { register: string }) | null {
  const { lane, places } = rounds
  const history = historyUpTo(places[0]!, places.slice(1))
  const { recovery } = runHistory(settingOf(dump, lane.warp, places[0]!.sass), history, [lane])
  const origins = new Origins(programAt(dump, lane.warp), recovery, lane.id)
  const found = tests.flatMap((test) =>
    registersRead(rounds, test).flatMap(([id, term]) => {
      const value = floatOf(term.value ?? 0)
      const isFloat = test.slice.terms.some(({ operation, inputs }) => operation?.isFloat && inputs.includes(term))
      if (Number.isFinite(value) || !isFloat) return []
      const { sources, results } = recovery.plainDependence(inLane(lane.id, recovery.log.before(history.end, id)))
      const loaded = sources.find((source) => isLoaded(source) && source.terms[0] === results[0])
      return { register: registerLabel(id), value: String(value), place: loaded ? origins.of(loaded).place : null }
    }),
  )
  return found.find(({ place }) => place) ?? found[0] ?? null
}

/** A loop is endless if a round leaves every register as it found it, and no value from memory decides its branches. */
function endlessLoop(dump: OpenedDump, { role }: Party, rounds: Rounds): Fact | null {
  const { recovery, lane, starts } = rounds
  const { log } = recovery
  const [from, to] = starts.slice(-2) as [number, number]
  const all = testsIn(rounds, ROUNDS - 1).map(({ test }) => test)
  const tests = all.filter((test) => test.value !== null)
  const isSame = (id: RegisterId): boolean =>
    log.before(from, id).valueIn(lane.id) === log.before(to, id).valueIn(lane.id)
  const isClosed = all.every(
    (test) => (test.value !== null || isClock(test)) && !test.slice.terms.some(({ leaf }) => leaf?.kind === 'memory'),
  )
  if (!isClosed || !log.written().every(isSame) || log.steps.slice(from, to).some(({ action }) => !action?.isExact))
    return null
  const wild = wildFloat(dump, rounds, tests)
  const hasVote = tests.some((test) => isVoted(rounds, test))
  if (hasVote && !wild) return null
  // With finite numbers, the hardware's approximate results may keep changing where this run's stand still.
  const isRough = !wild && tests.some(({ isSure }) => !isSure)
  const data = { role, thread: lane.thread, block: lane.warp.block.index, wild, hasTimeout: all.length > tests.length }
  const evidence = { kind: 'lane', warpId: dump.warpId(lane.warp), lane: lane.id } as const
  return fact('endlessLoop', isRough || hasVote ? 'suspected' : 'derived', data, evidence)
}

/**
 * Finds after how many more iterations a branch goes the other way, if its registers keep changing by the same amounts.
 * Each guess is tried, and the iteration just before it is run to check that those amounts still hold.
 */
function roundsUntilTurn(rounds: Rounds, test: Dependence): number | null {
  const { recovery, lane, starts } = rounds
  if (test.value === null || test.sources.some(isLoaded) || isVoted(rounds, test)) return null
  const at = (id: RegisterId, round: number): number => recovery.log.before(starts[round]!, id).get(lane.id)
  const expected = (id: RegisterId, round: number): number => (at(id, 0) + Math.imul(round, at(id, 1) - at(id, 0))) | 0
  const inRound = (round: number, value = test): Trial =>
    value.asRun.with(registersRead(rounds, value).map(([id, term]) => [term, expected(id, round)]))
  const keepsPace = (round: number): boolean =>
    registersRead(rounds, test).every(([id]) => {
      const next = recovery.plainDependence(inLane(lane.id, recovery.log.before(starts[1]!, id)))
      const isPlain = next.slice.terms.every(({ choice, leaf }) => !choice && leaf?.kind !== 'memory')
      return isPlain && (Number(inRound(round, next).valueOf(next.results)) | 0) === expected(id, round + 1)
    })
  const hasTurned = (round: number): boolean => inRound(round).valueOf(test.results) !== test.value
  const guesses = test.terms.flatMap(({ inputs: [a, b], operation }) => {
    if (!a || !b || operation?.linearIn || operation?.isFloat) return []
    const gapIn = (trial: Trial): number => Number(trial.valueOf([a]) - trial.valueOf([b])) | 0
    const gap = gapIn(inRound(0))
    const pace = (gap - gapIn(inRound(1))) | 0
    const whole = pace === 0 ? [] : [gap, gap + Math.sign(pace) * WORD_RANGE].map((way) => Math.ceil(way / pace))
    return whole.flatMap((count) => [count, count + 1]).filter((count) => count > 0)
  })
  const isFirstTurn = (count: number): boolean =>
    hasTurned(count) && [count - 1, count >>> 1].every((earlier) => !hasTurned(earlier) && keepsPace(earlier))
  return guesses.sort((a, b) => a - b).find(isFirstTurn) ?? null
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
  const tests = testsIn(rounds, 0)
  const ends = tests.flatMap(({ step, test }) => {
    const count = leaves(step) ? roundsUntilTurn(rounds, test) : null
    return count === null ? [] : { step, count, read: registersRead(rounds, test) }
  })
  const [end] = ends.sort((a, b) => a.count - b.count)
  if (!end) return null
  // If another branch decides whether the counter is written, later iterations may step the counter differently. The
  // number of iterations left is then only suspected.
  const changesPace = ({ step }: { step: Step }): boolean => {
    const detour = leaves(step) ? null : routeFrom(pointOf(step).sass, step.index, end.step.index)?.detour
    return end.read.some(([id]) => detour?.effects.changes.includes(id))
  }
  const data = { role, thread: lane.thread, block: lane.warp.block.index, rounds: end.count }
  return fact('roundsLeft', tests.some(changesPace) ? 'suspected' : 'derived', data, { kind: 'wait', index })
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
