import type { Lane, Warp } from '../../parsers/cuda-core/threads'
import { remember } from '../../parsers/lazy'
import { indexAtOffset } from '../../parsers/sass/instruction'
import { UNDECODED } from '../../parsers/sass/model'
import { nextInstructions, predecessorsFrom, waypointsTo } from '../flow/paths'
import { reachableFrom } from '../flow/solver'
import { controlOf } from '../isa/opcodes'
import type { CodeLocation } from '../workspace/code/catalog'
import { gridOf, type OpenedDump } from '../workspace/opened-dump'
import { callersOf, callStackOf, routineStart } from './call-stack'
import { exceptionOf } from './exceptions'
import { type Activation, type CodePoint, type History, historyAround, historyUpTo, mayHaveRepeated } from './history'
import { Replay } from './replay'
import { snapshotOf } from './snapshot'
import { allOf, isTaken, type Known, type LaneSnapshot, TRUE, truthOf } from './values'

/** The callers whose code is loaded with the fault's, for the replay. */
export const NEAREST_CALLERS = 6

const MOST_FORKS = 8

export interface LaneReplay {
  lane: Lane
  /** Where it stands, if that is in known code. */
  stop: CodePoint | null
  /** Null if the lane cannot have come to where it stands by way of the instruction. */
  replay: Replay | null
  /** Whether it executed the instruction, as 0 or 1. Null if that cannot be told. */
  executed: Known | null
  /** If so, the replay shows its last execution, which need not be the one that faulted. */
  mayHaveRepeated: boolean
}

/** What the lanes that stand at one place, with one call stack, have in common. */
interface SharedPath {
  history: History
  mayHaveRepeated: boolean
  detours: Detours
  /** By fork, a history that also holds for the lanes that went round. */
  forkHistories: (History | null)[]
}

async function activationAt({ workspace }: OpenedDump, location: CodeLocation): Promise<Activation | null> {
  const { sass } = await workspace.loader.load(location.fn)
  const index = indexAtOffset(sass, location.offset)
  const entry = indexAtOffset(sass, routineStart(location))
  return index < 0 || entry < 0 ? null : { sass, index, entry }
}

async function stopOf(dump: OpenedDump, lane: Lane): Promise<Activation | null> {
  const stopped = dump.locate(lane.pc, gridOf(lane.warp))
  return stopped && activationAt(dump, stopped)
}

async function pathOf(
  dump: OpenedDump,
  lane: Lane,
  location: CodeLocation,
  focus: Activation,
  stop: Activation | null,
  hasJumped: boolean,
): Promise<SharedPath | null> {
  const stopped = dump.locate(lane.pc, gridOf(lane.warp))
  if (!stop) return null
  const callers: Activation[] = []
  for (const call of callersOf(location, stopped, callStackOf(dump, lane)).calls.slice(0, NEAREST_CALLERS)) {
    const caller = await activationAt(dump, call)
    if (!caller) break
    callers.push(caller)
  }
  const history = hasJumped ? historyUpTo(focus, callers) : historyAround(focus, callers, stop)
  if (!history) return null
  const { forks, hasOthers } = detoursAround(focus, stop)
  const detours = { forks: forks.slice(-MOST_FORKS), hasOthers: hasOthers || forks.length > MOST_FORKS }
  const forkHistories = detours.forks.map(({ index }) => historyAround({ ...focus, index }, callers, stop))
  return { history, mayHaveRepeated: mayHaveRepeated(focus, stop), detours, forkHistories }
}

function didExecute({ detours, forkHistories }: SharedPath, replay: Replay, snapshot: LaneSnapshot): Known | null {
  const passed = detours.forks.map(({ passesIfTaken }, at) => {
    const history = forkHistories[at]
    const fork = history && new Replay(history, snapshot)
    const taken = fork ? isTaken(fork.instructionAt(history.focus)!, fork.before(history.focus)) : null
    return taken && { ...taken, value: Number(taken.value === Number(passesIfTaken)) }
  })
  const { focus } = replay.history
  const guard = truthOf(replay.instructionAt(focus)!.guard, replay.before(focus))
  return allOf([...passed, guard, detours.hasOthers ? null : TRUE])
}

/** Replays lanes of a warp, by default all, back to an instruction. Null if that instruction's text is not known. */
export async function replayWarp(
  dump: OpenedDump,
  warp: Warp,
  location: CodeLocation,
  wanted: readonly Lane[] = warp.lanes(),
): Promise<{ focus: Activation; lanes: LaneReplay[] } | null> {
  const focus = await activationAt(dump, location)
  if (!focus || focus.sass.instructions[focus.index]!.opcode === UNDECODED) return null
  const paths = new Map<string, Promise<SharedPath | null>>()
  const lanes: LaneReplay[] = []
  for (const lane of wanted) {
    // A lane that called a bad PC or the assert handler has executed none of the program since, wherever it is said to stand.
    const hasJumped =
      lane.isActive && lane.exception !== 0 && ['invalid-pc', 'assert'].includes(exceptionOf(lane.exception).kind)
    const stop = hasJumped ? focus : await stopOf(dump, lane)
    const path = await remember(paths, [lane.pc, ...lane.returnAddresses()].join(), () =>
      pathOf(dump, lane, location, focus, stop, hasJumped),
    )
    if (!path) {
      lanes.push({ lane, stop, replay: null, executed: stop ? { ...TRUE, value: 0 } : null, mayHaveRepeated: false })
      continue
    }
    const snapshot = snapshotOf(dump, lane)
    const replay = new Replay(path.history, snapshot)
    const executed = didExecute(path, replay, snapshot)
    // A lane that waits elsewhere in a loop may not have reached the instruction yet.
    const isBehind = executed?.value && !lane.isActive && path.history.items.some(({ repeatsFocus }) => repeatsFocus)
    lanes.push({ lane, stop, replay, executed: isBehind ? null : executed, mayHaveRepeated: path.mayHaveRepeated })
  }
  return { focus, lanes }
}

/** A branch that decides whether a lane passes an instruction or goes round it. */
export interface Fork {
  index: number
  /** Whether the lanes that take the branch are the ones that pass. */
  passesIfTaken: boolean
}

export interface Detours {
  forks: Fork[]
  /** True if there is also a way round that no one branch decides. */
  hasOthers: boolean
}

/** The ways in which a lane can have come to `stop` without executing `focus`. */
function detoursAround(focus: Activation, stop: Activation): Detours {
  const { sass, index, entry } = focus
  const waypoints = stop.sass === sass && stop.entry === entry ? waypointsTo(sass, [entry], index) : null
  if (!waypoints) return { forks: [], hasOthers: true }

  const step = (at: number): number[] => nextInstructions(sass, at)
  const predecessors = predecessorsFrom(entry, step)
  const leadsToStop = reachableFrom(
    [stop.index],
    (at) => predecessors.get(at) ?? [],
    (at) => at === index,
  )

  const detours: Detours = { forks: [], hasOthers: false }
  waypoints.slice(0, -1).forEach(({ index: from }, position) => {
    const { index: to, between } = waypoints[position + 1]!
    const onTheWay = new Set([from, to, ...between])
    const escapes = (at: number): boolean => step(at).some((next) => !onTheWay.has(next) && leadsToStop.has(next))
    const inside = reachableFrom(step(from), step, (at) => at === from || at === to || !onTheWay.has(at))
    if ([...inside].some(escapes)) detours.hasOthers = true
    if (!escapes(from)) return

    const branch = sass.instructions[from]!
    const { targets, guard, operands } = branch
    const conditions = [guard, operands[0]].filter((operand) => operand?.kind === 'register')
    // A uniform predicate sends all lanes the same way, and one of them faulted.
    if (conditions.length > 0 && conditions.every(({ file }) => file === 'UP')) return
    if (controlOf(branch) !== 'branch' || targets?.length !== 1) detours.hasOthers = true
    else detours.forks.push({ index: from, passesIfTaken: onTheWay.has(indexAtOffset(sass, targets[0]!)) })
  })
  return detours
}
