import type { Lane, Warp } from '../../parsers/cuda-core/threads'
import { remember } from '../../parsers/lazy'
import { indexAtOffset } from '../../parsers/sass/instruction'
import { UNDECODED } from '../../parsers/sass/model'
import { NEAREST_CALLERS } from '../explain/cuda/fault/sites'
import type { CodeLocation } from '../workspace/code/catalog'
import { gridOf, type OpenedDump } from '../workspace/opened-dump'
import { callersOf, callStackOf, routineStart } from './call-stack'
import { type Detours, detoursAround } from './detours'
import { isTaken, truthOf } from './execute'
import { type Activation, mayHaveRepeated, type Trace, traceAround } from './history'
import { Replay } from './replay'
import { snapshotOf } from './snapshot'
import type { LaneSnapshot } from './values'

const MOST_FORKS = 8

export interface LaneReplay {
  lane: Lane
  /** Null if the lane cannot have come to where it stands by way of the instruction. */
  replay: Replay | null
  /** Whether it executed the instruction. Null if that cannot be told. */
  executed: boolean | null
  /** If so, the replay shows its last execution, which need not be the one that faulted. */
  mayHaveRepeated: boolean
}

/** What the lanes that stand at one place, with one call stack, have in common. */
interface Route {
  trace: Trace
  mayHaveRepeated: boolean
  detours: Detours
  /** By fork, a trace that also holds for the lanes that went round. */
  forkTraces: (Trace | null)[]
}

async function activationAt({ workspace }: OpenedDump, location: CodeLocation): Promise<Activation | null> {
  const { sass } = await workspace.loader.load(location.fn)
  const index = indexAtOffset(sass, location.offset)
  const entry = indexAtOffset(sass, routineStart(location))
  return index < 0 || entry < 0 ? null : { sass, index, entry }
}

async function routeOf(dump: OpenedDump, lane: Lane, location: CodeLocation, focus: Activation): Promise<Route | null> {
  const stopped = dump.locate(lane.pc, gridOf(lane.warp))
  const stop = stopped && (await activationAt(dump, stopped))
  if (!stop) return null
  const callers: Activation[] = []
  for (const call of callersOf(location, stopped, callStackOf(dump, lane)).calls.slice(0, NEAREST_CALLERS)) {
    const caller = await activationAt(dump, call)
    if (!caller) break
    callers.push(caller)
  }
  const trace = traceAround(focus, callers, stop)
  if (!trace) return null
  const { forks, hasOthers } = detoursAround(focus, stop)
  const detours = { forks: forks.slice(-MOST_FORKS), hasOthers: hasOthers || forks.length > MOST_FORKS }
  const forkTraces = detours.forks.map(({ index }) => traceAround({ ...focus, index }, callers, stop))
  return { trace, mayHaveRepeated: mayHaveRepeated(focus, stop), detours, forkTraces }
}

function didExecute({ detours, forkTraces }: Route, replay: Replay, snapshot: LaneSnapshot): boolean | null {
  const answers = detours.forks.map(({ passesIfTaken }, at) => {
    const trace = forkTraces[at]
    const fork = trace && new Replay(trace, snapshot)
    const taken = fork ? isTaken(fork.instructionAt(trace.focus)!, fork.before(trace.focus)) : null
    return taken === null ? null : taken === passesIfTaken
  })
  const { focus } = replay.trace
  const guard = truthOf(replay.instructionAt(focus)!.guard, replay.before(focus))
  answers.push(guard && guard.value === 1)
  if (answers.includes(false)) return false
  return answers.includes(null) || detours.hasOthers ? null : true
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
  const routes = new Map<string, Promise<Route | null>>()
  const lanes: LaneReplay[] = []
  for (const lane of wanted) {
    const route = await remember(routes, [lane.pc, ...lane.returnAddresses()].join(), () =>
      routeOf(dump, lane, location, focus),
    )
    if (!route) {
      lanes.push({
        lane,
        replay: null,
        executed: dump.locate(lane.pc, gridOf(warp)) ? false : null,
        mayHaveRepeated: false,
      })
      continue
    }
    const snapshot = snapshotOf(dump, lane)
    const replay = new Replay(route.trace, snapshot)
    const executed = didExecute(route, replay, snapshot)
    // A lane that waits elsewhere in a loop may not have reached the instruction yet.
    const isBehind = executed && !lane.isActive && route.trace.items.some(({ repeatsFocus }) => repeatsFocus)
    lanes.push({ lane, replay, executed: isBehind ? null : executed, mayHaveRepeated: route.mayHaveRepeated })
  }
  return { focus, lanes }
}
