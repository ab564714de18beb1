import type { Hex } from '../../parsers/bytes/hex'
import { ascending } from '../../parsers/sorted'
import { type CodePoint, instructionOf } from '../isa/address-terms'
import { effectsOf } from '../isa/effects'
import { fileOf, REGISTER_COUNT, type RegisterId, registerLabel, type ValueFile } from '../isa/registers'
import { pointOf } from '../machine/dump/recovery'
import { registersOf } from '../machine/dump/snapshot'
import { hasLane } from '../machine/executor/vector'
import { inLane, valueOf } from '../machine/trace/trace'
import { type Confidence, type FunctionId, weakest } from '../model/claims'
import type { Workspace } from '../workspace/workspace'
import { type LaneRun, type RunRequest, type RunSetting, prepareRuns, runsOf } from './recovered-runs'

export interface RunValue {
  name: string
  /** Null if it is unknown. */
  value: number | null
  confidence: Confidence | null
}

/** The state of a lane just before one step of its replay. */
export interface RunStep {
  /** Steps are numbered from 0. */
  number: number
  count: number
  /** The number of the step that executes the requested instruction. */
  focus: number
  functionId: FunctionId
  index: number
  /**
   * `unknown` means that the value of the guard predicate is not known. `passed` means that the lane continued from
   * here by an unknown path.
   */
  outcome: 'executed' | 'guarded-off' | 'unknown' | 'passed' | 'stopped'
  /** For each register file, the registers that the replay has written so far or that this step reads, in order. */
  registers: Record<ValueFile, RunValue[]>
  reads: RunValue[]
  results: RunValue[]
  isFromEntry: boolean
  /** How sure it is that the lane took this path. */
  confidence: Confidence
}

/** One execution of an instruction. */
export interface Execution {
  functionId: FunctionId
  offset: Hex
  /**
   * The execution's position among its warp's steps, which identifies the loop iteration. Null means the execution that
   * the replay leads to, or else the last iteration.
   */
  position: number | null
}

interface Walk {
  key: string
  setting: RunSetting
  run: LaneRun
  /** The steps that the lane took. If `endsAtStop` is set, the last one is where it stopped, and was not executed. */
  steps: (CodePoint & { position: number; isSkipped: boolean })[]
  endsAtStop: boolean
}

const lastWalks = new WeakMap<Workspace, Walk>()

async function walkOf(workspace: Workspace, request: RunRequest): Promise<Walk | string> {
  const key = JSON.stringify(request)
  if (lastWalks.get(workspace)?.key === key) return lastWalks.get(workspace)!
  const setting = await prepareRuns(workspace, request)
  if (!setting) return 'the instruction was not decoded'
  const [run] = runsOf(setting, request)
  if (!run) return 'no run that fits the dump comes to that instruction'
  const { recovery, focus } = run
  const { lane, stop } = setting.own
  const end = recovery.stops.get(lane.id) ?? 0
  const steps: Walk['steps'] = recovery.log.steps
    .slice(0, Math.max(end, focus.position + 1))
    .filter(({ lanes }) => hasLane(lanes, lane.id))
    .map((step) => ({ ...pointOf(step), position: step.position, isSkipped: !step.action }))
  const last = steps.at(-1)!
  const endsAtStop =
    request.isToFault && end > focus.position && stop !== null && (last.sass !== stop.sass || last.index !== stop.index)
  if (endsAtStop) steps.push({ sass: stop.sass, index: stop.index, position: end, isSkipped: false })
  const walk = { key, setting, run, steps, endsAtStop }
  lastWalks.set(workspace, walk)
  return walk
}

function valuesBefore({ run: { recovery }, setting }: Walk, position: number, ids: readonly RegisterId[]): RunValue[] {
  const { lane } = setting.own
  return ids.map((id): RunValue => {
    const word = inLane(lane.id, recovery.log.before(position, id))
    const [name, value] = [registerLabel(id), word[0]!.vector.valueIn(lane.id)]
    const dependence =
      value !== null && hasLane(word[0]!.vector.unsure, lane.id) ? recovery.plainDependence(word) : null
    // A value that depends on a placeholder for a constant which the dump lacks is not real, so it is shown as unknown.
    const standsIn = dependence?.sources.some(({ leaf, terms }) => leaf.kind === 'constant' && !terms[0]!.isSure)
    if (value === null || standsIn) return { name, value: null, confidence: null }
    const dumped = position === recovery.stops.get(lane.id) ? registersOf(lane)(id) : null
    if (dumped?.confidence === 'recorded') return { name, ...dumped }
    return {
      name,
      value,
      confidence: weakest(recovery.confidence, dependence?.isSure === false ? 'suspected' : 'derived'),
    }
  })
}

function stepOf(walk: Walk, request: RunRequest, wanted: number | null): RunStep {
  const { run, steps, setting } = walk
  const { log } = run.recovery
  const focus = steps.findIndex((step) => step.position === run.focus.position)
  const number = Math.max(0, Math.min(wanted ?? focus, steps.length - 1))
  const { sass, index, position, isSkipped } = steps[number]!
  const isStop = (walk.endsAtStop || !request.isToFault) && number === steps.length - 1
  const { reads, writes } = isSkipped ? { reads: [], writes: [] } : effectsOf(sass, index)
  const executes = !isStop && valueOf(inLane(request.lane, log.steps[position]!.vectorOfGuard()))
  const outcome = isStop
    ? 'stopped'
    : isSkipped
      ? 'passed'
      : executes
        ? 'executed'
        : executes === null
          ? 'unknown'
          : 'guarded-off'

  const read = valuesBefore(walk, position, reads)
  // No result is shown for the faulting instruction, since what it leaves in its destination is not a real value.
  const results = outcome === 'executed' && number !== focus ? valuesBefore(walk, position + 1, writes) : []
  const written = log.written().filter((id) => id < REGISTER_COUNT && log.writerOf(id, position) !== null)
  const ids = [...new Set([...written, ...reads])].sort(ascending)
  const registers: RunStep['registers'] = { R: [], P: [], UR: [], UP: [] }
  valuesBefore(walk, position, ids).forEach((each, nth) => registers[fileOf(ids[nth]!)].push(each))
  const fn = setting.functions.find(({ name }) => name === sass.name) ?? setting.functions[0]!
  return {
    number,
    count: steps.length,
    focus,
    functionId: fn.id,
    index,
    outcome,
    registers,
    reads: read,
    results,
    isFromEntry: run.isFromEntry,
    confidence: run.recovery.confidence,
  }
}

/** Gives one step of a run or, with no number, the step that the run leads to. A string says why there is no run. */
export async function runStep(
  workspace: Workspace,
  request: RunRequest,
  wanted: number | null,
): Promise<RunStep | string> {
  const walk = await walkOf(workspace, request)
  return typeof walk === 'string' ? walk : stepOf(walk, request, wanted)
}

/** Null if the lane's run has no such execution. */
export async function runStepAt(
  workspace: Workspace,
  request: RunRequest,
  { functionId, offset, position }: Execution,
): Promise<RunStep | null> {
  const walk = await walkOf(workspace, request)
  if (typeof walk === 'string') return null
  const { name } = workspace.catalog.function(functionId)
  const executed = walk.endsAtStop ? walk.steps.slice(0, -1) : walk.steps
  const rounds = executed.filter((step) => step.sass.name === name && instructionOf(step).offset === Number(offset))
  const found =
    rounds.find((step) => step.position === (position ?? walk.run.focus.position)) ??
    (position === null || rounds.length === 1 ? rounds.at(-1) : undefined)
  return found ? stepOf(walk, request, walk.steps.indexOf(found)) : null
}
