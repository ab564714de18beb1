import { hex, hexOrNull } from '../../../parsers/bytes/hex'
import type { Log, LogEvent, LogRemark, LogStop, Reporter } from '../../../parsers/logs/log'
import { instructionAt } from '../../../parsers/sass/instruction'
import { UNDECODED } from '../../../parsers/sass/model'
import { type Claim, claim } from '../../model/claims'
import type { Fault } from '../../model/faults'
import { counted } from '../../model/format'
import type { Verdict } from '../../model/report'
import { newWait, type Wait } from '../../model/waits'
import { CAPTURE_A_DUMP } from '../../wording/logs'
import { hasTrueOffsets } from '../../workspace/code/find-functions'
import type { Input } from '../../workspace/inputs/input'
import type { Workspace } from '../../workspace/workspace'
import type { Explanation, InspectOptions } from '../explanation'
import { framesAt } from '../site'
import { explainEvent, loggedFrames, loggedKernel, sectionOffset } from './explain-event'
import { joinPlace } from './join'

/** By how much their reports tell. */
const REPORTERS: Reporter[] = ['sanitizer', 'cuda-gdb', 'assert', 'driver', 'xid', 'mtgpu', 'runtime']
const MOST_FAULTS = 64
const MOST_STOPS = 256

const REMARKS: Record<LogRemark['kind'], (text: string) => string> = {
  'api-error': (text) => `A call failed with "${text}", which is not the error that a crashed kernel leaves.`,
  'library-error': (text) => `A library call failed with ${text}. That can be how an earlier kernel's crash shows.`,
  'clean-run': (text) => `The sanitizer found nothing in this run: ${text}.`,
  'run-cut-short': (text) => `The sanitizer did not see the program through: "${text}".`,
  'sanitizer-remark': (text) => `The sanitizer reports "${text}", and names no instruction.`,
  'collective-timeout': (text) => `The watchdog gave up on a collective, ${text}. Another rank may not have joined it.`,
  innocent: (text) => `The driver reset the work of ${text} as an "Innocent Lockup": other work had hung the GPU.`,
  'dump-written': (text) => `The driver wrote a dump to ${text}. Open it for the instruction, thread and address.`,
  'error-pc': (text) => `cuda-gdb shows an error PC, ${text}, but the text names no exception.`,
  kernel: (text) => `${text} was running.`,
  xid: (text) => `The kernel log has ${text}, which tells nothing of a kernel's code.`,
}

export async function explainLog(
  { log, name }: Input,
  workspace: Workspace,
  options: InspectOptions,
): Promise<Explanation | null> {
  if (!log) return null
  const rank = ({ reporter, isSecondary }: LogEvent): number => REPORTERS.indexOf(reporter) + (isSecondary ? 100 : 0)
  const events = [...log.events].sort((a, b) => rank(a) - rank(b))
  const faults: Fault[] = []
  for (const event of events.slice(0, MOST_FAULTS)) faults.push(await explainEvent(workspace, name, event, options))

  const hasDump = workspace.inputs.some(({ dump }) => dump)
  const remarks = log.remarks.filter(({ kind }) => kind !== 'dump-written' || !hasDump)
  const claimOf = ({ kind, text, line }: LogRemark): Claim =>
    claim('recorded', REMARKS[kind](text), { kind: 'line', input: name, line })
  faults[0]?.claims.push(...remarks.filter(({ kind }) => kind === 'dump-written' || kind === 'innocent').map(claimOf))

  const waits: Wait[] = []
  if (faults.length === 0) {
    // A dump holds every thread, of which a transcript shows a few.
    for (const stop of hasDump ? [] : log.stops.slice(0, MOST_STOPS))
      waits.push(await explainStop(workspace, name, stop, options))
    for (const { kind, text } of remarks)
      if (kind === 'collective-timeout') waits.push({ ...newWait(name), state: 'blocked', waitingOn: text })
  }
  const omitted = log.omitted + Math.max(0, events.length - MOST_FAULTS)
  return {
    faults,
    waits,
    environment: { time: events[0]?.time },
    verdict: faults.length > 0 ? null : verdictWithoutFault(log, waits, remarks.map(claimOf)),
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

function verdictWithoutFault({ stops, remarks }: Log, waits: readonly Wait[], claims: Claim[]): Verdict {
  const has = (kind: LogRemark['kind']): boolean => remarks.some((remark) => remark.kind === kind)
  if (has('error-pc')) {
    const remedy = 'Add the "CUDA Exception" line, or open the code beside it and give that place as --pc.'
    const unknown = { what: 'which exception it was', because: 'the text does not name it', remedy }
    return { headline: 'An error PC, but no exception is named', claims, unknowns: [unknown] }
  }
  if (stops.length > 0) {
    const kernels = [...new Set(waits.flatMap(({ kernel }) => kernel?.name ?? []))]
    const places = `${counted(stops.length, 'place')}${kernels.length === 1 ? ` in ${kernels[0]}` : ''}`
    const text = 'The text names no exception. It shows only where threads stood, so no instruction is to blame.'
    const remedy = 'If it hangs, open a dump of it, which shows what every thread waits for. If it crashed, paste more.'
    return {
      headline: `No exception; threads at ${places}`,
      claims: [claim('recorded', text, waits.length > 0 ? { kind: 'wait', index: 0 } : null), ...claims],
      unknowns: [{ what: 'why they stood there', because: 'a transcript shows a few threads, once', remedy }],
    }
  }
  if (has('collective-timeout')) {
    const remedy = 'Run "faultline triage" on the logs or dumps of all ranks.'
    const unknown = { what: 'the rank at fault', because: 'this one only waited', remedy }
    return { headline: 'A collective timed out', claims, unknowns: [unknown] }
  }
  const isDoubtful = has('library-error') || has('run-cut-short')
  const isAnswered =
    has('dump-written') || (!isDoubtful && (has('api-error') || has('clean-run') || has('sanitizer-remark')))
  return {
    headline: 'No GPU fault is named in this text',
    claims,
    unknowns: isAnswered
      ? []
      : [{ what: 'what went wrong', because: 'the text names no exception', remedy: CAPTURE_A_DUMP }],
  }
}
