import type { Hex } from '../../parsers/bytes/hex'
import { InputError } from '../../parsers/errors'
import { Origins } from '../explain/cuda/cause/origins'
import { SHARED_OFFSET_MASK } from '../isa/abi'
import { instructionOf } from '../isa/address-terms'
import { opcodeOf } from '../isa/opcodes'
import { argumentsOf } from '../machine/dump/arguments'
import { type Program, programOf } from '../machine/dump/arguments/program'
import { callStackOf } from '../machine/dump/call-stack'
import { settingOf } from '../machine/dump/guided-run'
import { type Activation, historyUpTo } from '../machine/dump/history'
import { type LaneReplay, replayWarp } from '../machine/dump/last-pass'
import { addressAt, type Recovery } from '../machine/dump/recovery'
import { Replay, runHistory } from '../machine/dump/replay'
import { Reruns } from '../machine/dump/reruns'
import { resolveGeneric } from '../machine/dump/snapshot'
import type { Step } from '../machine/executor/step'
import { hasLane } from '../machine/executor/vector'
import { type Quantity, valueOf } from '../machine/trace/trace'
import type { FunctionId, WarpId } from '../model/claims'
import type { CodeFunction } from '../workspace/code/catalog'
import { findWarp, gridOf, type OpenedDump } from '../workspace/opened-dump'
import type { Workspace } from '../workspace/workspace'

/** One thread of one dump. A warp's id names its input too. */
export interface ThreadRef {
  warpId: WarpId
  lane: number
}

/** A lane, and the instruction up to which it is to be replayed. */
export interface RunRequest extends ThreadRef {
  /** The fault's place or, for a warp that raised none, where the lane stopped. */
  functionId: FunctionId
  offset: Hex
  isToFault: boolean
  /** The address that the lane accessed there, if it is known. In a loop, it identifies the iteration. */
  address: Hex | null
}

/** A replay in which the lane reaches the requested instruction. */
export interface LaneRun {
  recovery: Recovery
  /** The requested execution of that instruction. */
  focus: Step
  /**
   * True if the replay started at the kernel's entry. False if it was reconstructed backwards from where the lane
   * stopped, along the instructions that it must have executed.
   */
  isFromEntry: boolean
  /**
   * The addresses that the instruction accesses. The values that they depend on have been solved for where possible.
   */
  addresses: Quantity[]
  origins: Origins
}

export interface RunSetting {
  dump: OpenedDump
  program: Program
  own: LaneReplay
  reruns: Reruns
  /** The functions that a run can pass through. */
  functions: CodeFunction[]
}

/**
 * Rebuilds the replays so that they stop just before `focus`, for the lanes at the same PC as the chosen lane. This is
 * needed if those lanes may never have completed that instruction: it is a trap, or the instruction at which they were
 * stopped.
 */
function endingAt(focus: Activation, lanes: LaneReplay[], chosen: number, dump: OpenedDump): LaneReplay[] {
  const { pc, warp } = lanes.find(({ lane }) => lane.id === chosen)?.lane ?? {}
  const together = lanes.flatMap(({ lane }) => (lane.pc === pc ? lane : []))
  const history = historyUpTo(focus, [])
  const run = warp && runHistory(settingOf(dump, warp, focus.sass), history, together)
  return lanes.map((each) =>
    together.includes(each.lane) ? { ...each, stop: focus, replay: new Replay(history, run!, each.lane) } : each,
  )
}

/** Prepares what the replays of a lane need. Null if the instruction was not decoded. */
export async function prepareRuns(workspace: Workspace, request: RunRequest): Promise<RunSetting | null> {
  const { dump, warp } = findWarp(workspace, request.warpId)
  const fn = workspace.catalog.function(request.functionId)
  const replayed = await replayWarp(dump, warp, { fn, offset: Number(request.offset) })
  if (!replayed) return null
  const { focus } = replayed
  const lanes =
    request.isToFault && opcodeOf(instructionOf(focus)).raises !== 'trap'
      ? replayed.lanes
      : endingAt(focus, replayed.lanes, request.lane, dump)
  const own = lanes.find(({ lane }) => lane.id === request.lane)
  if (!own) throw new InputError('mismatch', `lane ${request.lane} of that warp had exited, or was never launched`)
  const grid = gridOf(warp)
  const kernel = dump.kernelOf(grid)
  const stack = [dump.locate(own.lane.pc, grid) ?? [], callStackOf(dump, own.lane).calls].flat()
  const reruns = await Reruns.of(dump, focus, lanes)
  return {
    dump,
    program: programOf(workspace, kernel, kernel && grid ? argumentsOf(workspace, kernel, grid) : []),
    own,
    reruns,
    functions: [fn, ...stack.map((place) => place.fn), ...reruns.code.keys()],
  }
}

const addressesAt = (step: Step, lane: number): Quantity[] =>
  step.action?.accesses.map((access) => addressAt(step, access, lane)) ?? []

function runIn(
  recovery: Recovery,
  { own, program }: RunSetting,
  wanted: Hex | null,
  isFromEntry: boolean,
): LaneRun | null {
  const { id, warp } = own.lane
  const executions = recovery.executions.filter(({ lanes }) => hasLane(lanes, id))
  const last = recovery.stops.has(id) ? executions.at(-1) : undefined
  const isWanted = (address: bigint | null): boolean =>
    address !== null &&
    [address, resolveGeneric(warp, address).address, address >> 32n ? null : address & SHARED_OFFSET_MASK].includes(
      BigInt(wanted!),
    )
  const accessesIt = (step: Step): boolean => addressesAt(step, id).some((address) => isWanted(valueOf(address)))
  // If no address identifies the execution, the last one is used, since it is the only one that the dump confirms.
  const hasAddress = wanted !== null && executions[0] !== undefined && addressesAt(executions[0], id).length > 0
  const focus = hasAddress ? executions.find(accessesIt) : last
  if (!focus) return null
  const origins = new Origins(program, recovery, id)
  const addresses = addressesAt(focus, id)
  for (const address of addresses) recovery.dependence(address)
  return { recovery, focus, isFromEntry, addresses, origins }
}

/** Yields the replays of a lane, the most reliable first. Each is computed only when it is asked for. */
export function* runsOf(setting: RunSetting, { address }: RunRequest): Generator<LaneRun> {
  const { reruns, own } = setting
  function* among(recoveries: Iterable<Recovery>, isFromEntry: boolean): Generator<LaneRun> {
    for (const recovery of recoveries) {
      const run = runIn(recovery, setting, address, isFromEntry)
      if (run) yield run
    }
  }
  yield* among(reruns.fromEntry(), true)
  yield* among(own.replay ? [own.replay.recovery] : [], false)
  yield* among(reruns.fromEntry(true), true)
}
