import { hex, hexOrNull } from '../../../parsers/bytes/hex'
import type { Log, LogEvent, LogRemark, LogStop, Reporter } from '../../../parsers/logs/log'
import { instructionAt } from '../../../parsers/sass/instruction'
import { UNDECODED } from '../../../parsers/sass/model'
import { type ExplainedFault, fact, type Fact, gap, type Outcome } from '../../model/facts'
import { counted } from '../../model/format'
import { newWait, type Wait } from '../../model/waits'
import { framesAt } from '../../workspace/code/frames'
import { hasTrueOffsets } from '../../workspace/code/names'
import type { Input } from '../../workspace/inputs/input'
import type { Workspace } from '../../workspace/workspace'
import { type Explanation, type InspectOptions, MOST_SITES } from '../explanation'
import { explainEvent, loggedFrames, loggedKernel, sectionOffset } from './explain-event'
import { hostStackIn } from './host-stack'
import { joinPlace } from './join'

/** The reporters, ordered from the most informative to the least. */
const REPORTERS: Reporter[] = ['sanitizer', 'cuda-gdb', 'assert', 'driver', 'printf', 'xid', 'mtgpu', 'runtime']

const MOST_STOPS = 256
/** The kinds of remark that are still shown if this log also has a fault. */
const TOLD_WITH_FAULT: LogRemark['kind'][] = ['dump-written', 'dump-begun', 'dump-failed', 'innocent']
/** These remarks are shown with a fault from any input, because the Linux kernel's log comes as a separate file. */
const TOLD_WITH_ANY_FAULT: LogRemark['kind'][] = ['recovery', 'unknown-xid']

export async function explainLog(
  { log, name }: Input,
  workspace: Workspace,
  options: InspectOptions,
): Promise<Explanation | null> {
  if (!log) return null
  const rank = ({ reporter, isSecondary }: LogEvent): number => REPORTERS.indexOf(reporter) + (isSecondary ? 100 : 0)
  const events = [...log.events].sort((a, b) => rank(a) - rank(b))
  const faults: ExplainedFault[] = []
  for (const event of events.slice(0, MOST_SITES)) faults.push(await explainEvent(workspace, name, event, options))

  const hasDump = workspace.inputs.some(({ dump }) => dump)
  const remarks = log.remarks.filter(({ kind }) => !hasDump || (kind !== 'dump-written' && kind !== 'dump-begun'))
  const factOf = (remark: LogRemark): Fact =>
    fact('remark', 'recorded', remark, { kind: 'line', input: name, line: remark.line })
  faults[0]?.facts.push(...remarks.filter(({ kind }) => TOLD_WITH_FAULT.includes(kind)).map(factOf))

  const waits: Wait[] = []
  const shown = log.stops.filter(({ isBesideFault }) => isBesideFault || faults.length === 0).slice(0, MOST_STOPS)
  // A dump holds every thread, so the few that a transcript shows add nothing to it.
  const stops = hasDump ? [] : shown
  for (const stop of stops) waits.push(await explainStop(workspace, name, stop, options))
  const registers = stops
    .filter((stop) => Object.keys(stop.registers).length > 0)
    .map(({ sample, registers: values, line }) =>
      fact(
        'shownRegisters',
        'recorded',
        { thread: sample?.thread ?? null, registers: values },
        { kind: 'line', input: name, line },
      ),
    )
  faults[0]?.facts.push(...registers)
  if (faults.length === 0) {
    for (const { kind, text } of remarks)
      if (kind === 'collective-timeout') waits.push({ ...newWait(name), state: 'blocked', waitingOn: text })
  }
  const omitted = log.omitted + Math.max(0, events.length - MOST_SITES)
  return {
    faults,
    waits,
    context: hostStackIn(log, name),
    besideFault: remarks.filter(({ kind }) => TOLD_WITH_ANY_FAULT.includes(kind)).map(factOf),
    environment: { time: events[0]?.time },
    outcome: faults.length > 0 ? null : outcomeWithoutFault(log, waits, [...registers, ...remarks.map(factOf)]),
    hostSignal: remarks.find(({ kind }) => kind === 'host-signal')?.text,
    warnings: omitted > 0 ? [`${name} has ${counted(omitted, 'more report')} at other sites, which are left out`] : [],
  }
}

async function explainStop(workspace: Workspace, input: string, stop: LogStop, options: InspectOptions): Promise<Wait> {
  const { pc, symbol, kernel, frames, threads, warps, sample } = stop
  const wait: Wait = {
    ...newWait(input),
    kernel: loggedKernel(workspace, kernel),
    pc: hexOrNull(pc),
    offset: hexOrNull(sectionOffset(symbol, frames)),
    threads,
    warps,
    frames: loggedFrames(workspace, frames),
    sample: sample && { ...sample, warpId: null, lane: null },
  }
  const clues = { pc, symbol, offset: null, frames, kernel, accessesMemory: false }
  const { location, doubt } = await joinPlace(workspace, clues, options)
  if (!location || doubt) return wait
  const instruction = instructionAt((await workspace.loader.load(location.fn)).sass, location.offset)
  if (instruction?.opcode !== UNDECODED) wait.waitingOn = instruction?.text ?? null
  if (!hasTrueOffsets(location.fn)) return wait
  if (wait.frames.length === 0) wait.frames = framesAt(workspace, location)
  return { ...wait, functionId: location.fn.id, offset: hex(location.offset) }
}

function outcomeWithoutFault({ stops, remarks }: Log, waits: readonly Wait[], facts: Fact[]): Outcome {
  const has = (kind: LogRemark['kind']): boolean => remarks.some((remark) => remark.kind === kind)
  if (has('error-pc'))
    return { headline: { kind: 'errorPcOnly', data: null }, facts, gaps: [gap('unnamedException', null)] }
  if (stops.length > 0) {
    const kernels = [...new Set(waits.flatMap(({ kernel }) => kernel?.name ?? []))]
    const places = stops.filter(({ pc, symbol, frames }) => pc !== null || symbol !== null || frames.length > 0).length
    const processes = new Set(stops.map(({ process }) => process)).size
    const evidence = waits.length > 0 ? ({ kind: 'wait', index: 0 } as const) : null
    return {
      headline: { kind: 'stops', data: { places, processes, kernels } },
      facts: [fact('onlyStops', 'recorded', { hasPlaces: places > 0, processes }, evidence), ...facts],
      gaps: [gap('fewThreads', { hasPlaces: places > 0 })],
    }
  }
  if (has('collective-timeout'))
    return { headline: { kind: 'collectiveTimeout', data: null }, facts, gaps: [gap('otherRank', null)] }
  const isExplained =
    has('api-error') || has('unknown-error') || has('library-error') || has('dump-written') || has('dump-begun')
  if (has('host-signal') && !isExplained)
    return { headline: { kind: 'noFault', data: null }, facts, gaps: [gap('hostSignal', null)] }
  if (has('unknown-error') || has('unknown-xid') || has('xid'))
    return {
      headline: { kind: 'noFault', data: null },
      facts,
      gaps: [gap('machineState', { hasXid: !has('unknown-error') })],
    }
  const isDoubtful = has('library-error') || has('run-cut-short')
  const isAnswered =
    has('dump-written') ||
    has('dump-begun') ||
    (!isDoubtful && (has('api-error') || has('clean-run') || has('sanitizer-remark')))
  return { headline: { kind: 'noFault', data: null }, facts, gaps: isAnswered ? [] : [gap('noException', null)] }
}
