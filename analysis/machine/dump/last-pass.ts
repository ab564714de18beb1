import type { Lane, Warp } from '../../../parsers/cuda-core/threads'
import { groupBy } from '../../../parsers/lazy'
import { indexAtOffset } from '../../../parsers/sass/instruction'
import { UNDECODED } from '../../../parsers/sass/model'
import { type CodePoint, instructionOf } from '../../isa/address-terms'
import type { CodeLocation } from '../../workspace/code/catalog'
import { gridOf, type OpenedDump } from '../../workspace/opened-dump'
import { callersOf, callStackOf, routineStart } from './call-stack'
import { type Detours, detoursAround } from './detours'
import { exceptionAt } from './exceptions'
import { type Setting, settingOf } from './guided-run'
import { type Activation, type History, historyAround, historyUpTo, mayHaveRepeated } from './history'
import { allOf, isSurely, isTaken, type Known, TRUE, truthOf } from './lane-values'
import { Replay, runHistory } from './replay'

/** The code of this many callers is loaded with the faulting function's, so that the replay can start in them. */
export const NEAREST_CALLERS = 6

const MOST_FORKS = 8

export interface LaneReplay {
  lane: Lane
  /** The instruction at which the lane stands, or null if that is outside the known code. */
  stop: CodePoint | null
  /** Null if the lane did not come to where it stands by way of the instruction. */
  replay: Replay | null
  /** Whether the lane executed the instruction, as 0 or 1. Null if that cannot be told. */
  executed: Known | null
  /**
   * True if the lane may have executed the instruction again. The replay shows the last execution, which then need not
   * be the one that faulted.
   */
  mayHaveRepeated: boolean
}

/** What the lanes that stand at one place, with one call stack, have in common. */
interface SharedPath {
  history: History
  mayHaveRepeated: boolean
  detours: Detours
  /** For each fork, a history up to that branch, which holds also for the lanes that went round the instruction. */
  forkHistories: (History | null)[]
}

async function activationAt({ workspace }: OpenedDump, location: CodeLocation): Promise<Activation | null> {
  const { sass } = await workspace.loader.load(location.fn)
  const index = indexAtOffset(sass, location.offset)
  const entry = indexAtOffset(sass, routineStart(location))
  return index < 0 || entry < 0 ? null : { sass, index, entry }
}

/**
 * `calls` are the call sites that led to `focus`. If the lane jumped from there to an invalid PC or into the assert
 * handler, its stop is outside the program, and `focus` itself is passed as `stop`.
 */
async function pathOf(
  dump: OpenedDump,
  calls: readonly CodeLocation[],
  focus: Activation,
  stop: Activation,
  isUnmapped: boolean,
): Promise<SharedPath | null> {
  const callers: Activation[] = []
  for (const call of calls.slice(0, NEAREST_CALLERS)) {
    const caller = await activationAt(dump, call)
    if (!caller) break
    callers.push(caller)
  }
  const history = stop === focus ? historyUpTo(focus, callers) : historyAround(focus, callers, stop)
  if (!history) return null
  const { forks, hasOthers } = detoursAround(focus, stop)
  const detours = { forks: forks.slice(-MOST_FORKS), hasOthers: hasOthers || forks.length > MOST_FORKS }
  const forkHistories = detours.forks.map(({ index }) => historyAround({ ...focus, index }, callers, stop))
  return { history, mayHaveRepeated: mayHaveRepeated(focus, stop, isUnmapped), detours, forkHistories }
}

/** Whether each lane took the way to the instruction, at every branch that could have led it round. */
function passedForks(
  setting: Setting,
  { detours, forkHistories }: SharedPath,
  lanes: readonly Lane[],
): (Known | null)[] {
  const byFork = detours.forks.map(({ passesIfTaken }, at) => {
    const history = forkHistories[at]
    const run = history && runHistory(setting, history, lanes)
    return lanes.map((lane) => {
      const fork = run && new Replay(history, run, lane)
      const taken = fork && isTaken(fork.instructionAt(history!.focus)!, fork.before(history!.focus))
      return taken ? { ...taken, value: Number(taken.value === Number(passesIfTaken)) } : null
    })
  })
  return lanes.map((_, nth) => allOf([...byFork.map((each) => each[nth]!), detours.hasOthers ? null : TRUE]))
}

function replayLanes(setting: Setting, path: SharedPath, lanes: readonly Lane[], stop: CodePoint): LaneReplay[] {
  const { history, mayHaveRepeated } = path
  const passed = passedForks(setting, path, lanes)
  // The registers of a lane that went round the instruction say nothing of this history.
  const onPath = lanes.filter((_, nth) => !isSurely(passed[nth], 0))
  const run = onPath.length > 0 && runHistory(setting, history, onPath)
  return lanes.map((lane, nth) => {
    const replay = run && onPath.includes(lane) ? new Replay(history, run, lane) : null
    const guard = replay && truthOf(replay.instructionAt(history.focus)!.guard, replay.before(history.focus))
    const executed = allOf([passed[nth]!, guard])
    // A lane that waits elsewhere in a loop may not have reached the instruction yet.
    const isBehind = executed?.value && !lane.isActive && history.items.some(({ repeatsFocus }) => repeatsFocus)
    return { lane, stop, replay, executed: isBehind ? null : executed, mayHaveRepeated }
  })
}

/**
 * Replays the last time that a warp's lanes passed an instruction. With `onlyWith`, only the lanes that stand with that
 * lane are replayed. Null if the instruction is not decoded.
 */
export async function replayWarp(
  dump: OpenedDump,
  warp: Warp,
  location: CodeLocation,
  onlyWith: number | null = null,
): Promise<{ focus: Activation; lanes: LaneReplay[] } | null> {
  const focus = await activationAt(dump, location)
  if (!focus || instructionOf(focus).opcode === UNDECODED) return null
  const setting = settingOf(dump, warp, focus.sass)
  const lanes: LaneReplay[] = []
  for (const group of groupBy(warp.lanes(), (lane) => [lane.pc, lane.isActive, ...lane.returnAddresses()].join())) {
    const [lane] = group as [Lane]
    if (onlyWith !== null && !group.some(({ id }) => id === onlyWith)) continue
    // A lane that called a bad PC or the assert handler has executed none of the program since, wherever it is said to stand.
    const kind = lane.exception === 0 ? null : exceptionAt(lane.exception, warp.errorPc).kind
    const hasJumped = lane.isActive && (kind === 'invalid-pc' || kind === 'assert')
    const stopped = dump.locate(lane.pc, gridOf(warp))
    const stop = hasJumped ? focus : stopped && (await activationAt(dump, stopped))
    const { calls } = callersOf(location, stopped, callStackOf(dump, lane))
    const path = stop && (await pathOf(dump, calls, focus, stop, kind === 'illegal-address'))
    const executed = stop ? { ...TRUE, value: 0 } : null
    lanes.push(
      ...(path
        ? replayLanes(setting, path, group, stop)
        : group.map((each) => ({ lane: each, stop, replay: null, executed, mayHaveRepeated: false }))),
    )
  }
  return { focus, lanes: lanes.sort((a, b) => a.lane.id - b.lane.id) }
}
