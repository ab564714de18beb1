import { type ByteSource, readAll } from '../../../parsers/bytes/byte-source'
import { InputError } from '../../../parsers/errors'
import { decodeText } from '../../../parsers/text/lines'
import { ownFrame } from '../../explain/logs/host-stack'
import type { Confidence } from '../../model/claims'
import type { Fault } from '../../model/faults'
import { baseName } from '../../model/format'
import type { Report } from '../../model/report'
import { SCHEMA_VERSION } from '../../model/schema-version'
import type { TriageGroup, TriageReport } from '../../model/triage'
import { canonicalName } from '../../workspace/code/parse-name'

/** One input's crash, before it is grouped with the others. */
export type Crash = Omit<TriageGroup, 'members'>

/** The kernels in which a rank waits for its peers: NCCL's, MCCL's, and the frameworks' own. */
const COLLECTIVE =
  /[nmr]ccl|nvshmem|all_?reduce|all_?gather|reduce_?scatter|all_?(?:to|2)_?all|cross_device_reduce|deep_?ep|symmetricmemory|completion flag|multimem/i

const ABORTED = 'The process aborted, which it also does after an error elsewhere.'
const MACHINE_FAILED = 'Its GPU or a link failed: this is the machine, not your kernel.'
const MACHINE_REASONS: Record<Confidence, string> = {
  recorded: MACHINE_FAILED,
  derived: MACHINE_FAILED,
  suspected:
    "Its GPU or driver may have failed. A program's bad request or bad access to another GPU can look the same.",
}

export function crashOf(report: Report): Crash {
  const { faults, waits, verdict } = report
  const [fault] = faults
  const frame = fault?.source === 'printf' ? ownFrame(fault.frames) : fault?.frames.find(({ file }) => file !== null)
  const blank = {
    machine: fault?.machine ?? null,
    kind: fault?.kind ?? null,
    kernel: null,
    offset: null,
    instruction: null,
    source: null,
  }
  const crash = (signatureText: string, known: Pick<Crash, 'role' | 'reason'> & Partial<Crash>): Crash => ({
    signature: shortHash(signatureText),
    signatureText,
    headline: verdict.headline,
    ...blank,
    ...known,
  })

  if (fault && fault.kind !== 'timeout') {
    const isAbort = fault.source === 'host-core' && fault.exception === 'SIGABRT'
    const holder = fault.kernel?.name ?? (fault.source === 'assert' ? fault.frames[0]?.function : null)
    const text = [fault.kind, holder && canonicalName(holder), placeOf(fault, report)]
    return crash(text.filter(Boolean).join(' '), {
      role: isAbort ? 'suspect' : 'culprit',
      reason: isAbort ? ABORTED : fault.machine ? MACHINE_REASONS[fault.machine] : 'It faulted.',
      kernel: fault.kernel?.name ?? null,
      offset: fault.offset,
      instruction: fault.instruction,
      source: frame ? `${baseName(frame.file!)}:${frame.line ?? '?'}` : null,
    })
  }
  const { hostSignal } = report
  if (hostSignal && waits.length === 0) {
    const isAbort = hostSignal === 'SIGABRT'
    return crash(`host ${hostSignal}`, {
      role: isAbort ? 'suspect' : 'culprit',
      reason: isAbort ? ABORTED : 'It crashed on the host, where its core shows the place.',
      headline: `${hostSignal} on the host`,
    })
  }
  if (!fault && waits.length === 0) return crash('no crash', { role: 'no-crash', reason: 'It shows no fault or wait.' })

  // The PCs of spinning threads differ from one moment to the next, so a hang's signature uses only its kernels' names.
  const waiting = waits.flatMap(
    ({ kernel, waitingOn, pc, offset }) => kernel?.name ?? (pc || offset ? [] : waitingOn) ?? [],
  )
  const timedOut = fault?.kernel?.name ?? (fault?.source === 'printf' ? fault.exception : null)
  const kernels = [...new Set(waiting.length > 0 ? waiting : timedOut ? [timedOut] : [])].sort()
  const isPrinted = waiting.length === 0 && fault?.source === 'printf'
  const nameOf = (name: string): string => (isPrinted ? name : canonicalName(name))
  const own = kernels.find((name) => !COLLECTIVE.test(nameOf(name).replace(/<.*/, '')))
  const isBystander = kernels.length > 0 && own === undefined
  const kernel = isPrinted ? null : (own ?? kernels[0] ?? null)
  return crash(['hang', ...kernels.map(nameOf)].join(' '), {
    role: isBystander ? 'bystander' : 'suspect',
    reason: isBystander
      ? 'It only waited in a collective.'
      : 'It has no fault, and is not known to have waited for others.',
    headline: `${fault ? 'Timeout' : 'Waiting'}${kernel ? ` in ${kernel}` : isPrinted ? `: ${timedOut}` : ''}`,
    kernel,
  })
}

/**
 * Gives the location for a fault's signature. It must be the same with and without a disassembler, since the reports
 * may come from different machines.
 */
function placeOf(fault: Fault, { hostCrashes }: Report): string | null {
  const { kind, source, pc, offset, currentOffset, exception, frames } = fault
  if (source === 'host-core') {
    const { mapping } = hostCrashes?.find(({ input }) => input === fault.input) ?? {}
    return `${exception} ${mapping?.file ? `${baseName(mapping.file)}+${mapping.fileOffset}` : 'in anonymous memory'}`
  }
  if ((kind === 'assert' || kind === 'trap') && currentOffset !== null) return `before +${currentOffset}`
  if (offset !== null && (pc !== null || source !== 'dump')) return `+${offset}`
  const frame = source === 'printf' ? ownFrame(frames) : frames[0]
  if (frame?.file && (pc !== null || source === 'assert' || source === 'printf'))
    return `${baseName(frame.file)}:${frame.line}`
  return kind === 'other' ? exception : null
}

/** FNV-1a, cut to 48 bits. */
export function shortHash(text: string): string {
  let value = 0xcbf29ce484222325n
  for (let at = 0; at < text.length; at++)
    value = BigInt.asUintN(64, (value ^ BigInt(text.charCodeAt(at))) * 0x100000001b3n)
  return (value >> 16n).toString(16).padStart(12, '0')
}

const LARGEST_REPORT = 1 << 28
const ROLES: unknown[] = ['culprit', 'suspect', 'bystander', 'no-crash']

/** Turns one input's report into a group with one member. */
export function groupOfReport(input: string, report: Report, isSaved: boolean): TriageGroup {
  const { time, gpu } = report.environment
  // A report that an earlier release saved has no `cause` field.
  const cause = report.faults[0]?.cause ?? null
  const polls = [...report.faults, ...report.waits].flatMap((each) => each.poll ?? [])
  const poll = polls.find(({ awaited }) => awaited !== null) ?? polls[0] ?? null
  const isTold = cause ?? poll ?? report.waits.some(({ barrier, mbarrier }) => barrier ?? mbarrier)
  const [lead] = isTold ? report.verdict.claims : []
  const madeFrom = isSaved ? report.inputs.map(({ name }) => name) : []
  return { ...crashOf(report), members: [{ input, madeFrom, time, gpu, cause, poll, why: lead?.text ?? null }] }
}

export function readSavedReport(input: string, source: ByteSource): TriageGroup[] {
  const damaged = (why: string): InputError =>
    new InputError('damaged', `${input}: ${why}; write it again with "faultline inspect --format json"`)
  if (source.size > LARGEST_REPORT) throw damaged('too large for a report')
  try {
    const saved = JSON.parse(decodeText(readAll(source))) as Report | TriageReport
    const version: unknown = saved.schemaVersion
    if (version === undefined) throw new InputError('unrecognised', `${input}: JSON, but no report of Faultline's`)
    if (version !== SCHEMA_VERSION)
      throw new InputError(
        'unsupported',
        `${input}: a report of another version of Faultline; use the same on all machines`,
      )
    const filled = (group: TriageGroup): TriageGroup => ({
      ...group,
      machine: group.machine ?? null,
      members: group.members.map((each) => ({
        ...each,
        cause: each.cause ?? null,
        poll: each.poll ?? null,
        why: each.why ?? null,
      })),
    })
    const groups = 'groups' in saved ? saved.groups.map(filled) : [groupOfReport(input, saved, true)]
    if (!groups.every(isWellFormed)) throw damaged('a report with fields of the wrong type')
    return groups
  } catch (error) {
    if (error instanceof SyntaxError) throw damaged('a report that is cut off or damaged')
    throw error instanceof TypeError ? damaged('a report that lacks some of its fields') : error
  }
}

function isWellFormed({ members, role, signature, signatureText, reason, headline, ...rest }: TriageGroup): boolean {
  const optional = [rest.machine, rest.kind, rest.kernel, rest.offset, rest.instruction, rest.source]
  const required = [
    signature,
    signatureText,
    reason,
    headline,
    ...members.flatMap((each) => [each.input, ...each.madeFrom]),
  ]
  const isText = (value: unknown): boolean => typeof value === 'string'
  const more = members.flatMap(({ time, gpu, why, cause, poll }) => [
    time,
    gpu,
    why,
    cause && cause.confidence,
    poll && poll.awaited,
    poll && poll.seen,
    poll && poll.name,
  ])
  return (
    ROLES.includes(role) &&
    required.every(isText) &&
    [...optional, ...more].every((value) => value === null || isText(value))
  )
}
