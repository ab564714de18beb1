import { type ByteSource, readAll, readHead } from '../../../parsers/bytes/byte-source'
import { InputError } from '../../../parsers/errors'
import { type Report, SCHEMA_VERSION } from '../../model/report'
import type { TriageGroup, TriageReport } from '../../model/triage'
import { crashOf } from './signature'

const LARGEST_REPORT = 1 << 28
const ROLES: unknown[] = ['culprit', 'suspect', 'bystander', 'no-crash']

/** A group of one. */
export function groupOfReport(input: string, report: Report, isSaved: boolean): TriageGroup {
  const { time, gpu } = report.environment
  const madeFrom = isSaved ? report.inputs.map(({ name }) => name) : []
  return { ...crashOf(report), members: [{ input, madeFrom, time, gpu }] }
}

function decode(bytes: Uint8Array): string {
  return new TextDecoder(bytes[0] === 0xff && bytes[1] === 0xfe ? 'utf-16le' : 'utf-8').decode(bytes)
}

/** What `inspect` or `triage` printed with `--format json`, also after a tool has sorted its keys. */
export function isSavedReport(source: ByteSource): boolean {
  const head = decode(readHead(source, 4096))
  return /^\s*\{\s*"(?:schemaVersion": ?\d+,\s*"(?:inputs|verdict)|checks|groups)"/.test(head)
}

export function readSavedReport(input: string, source: ByteSource): TriageGroup[] {
  const damaged = (why: string): InputError =>
    new InputError('damaged', `${input}: ${why}; write it again with "faultline inspect --format json"`)
  if (source.size > LARGEST_REPORT) throw damaged('too large for a report')
  try {
    const saved = JSON.parse(decode(readAll(source))) as Report | TriageReport
    const version: unknown = saved.schemaVersion
    if (version === undefined) throw new InputError('unrecognised', `${input}: JSON, but no report of Faultline's`)
    if (version !== SCHEMA_VERSION)
      throw new InputError(
        'unsupported',
        `${input}: a report of another version of Faultline; use the same on all machines`,
      )
    const groups = 'groups' in saved ? saved.groups : [groupOfReport(input, saved, true)]
    if (!groups.every(isWellFormed)) throw damaged('a report with fields of the wrong type')
    return groups
  } catch (error) {
    if (error instanceof SyntaxError) throw damaged('a report that is cut off or damaged')
    throw error instanceof TypeError ? damaged('a report that lacks some of its fields') : error
  }
}

function isWellFormed({ members, role, signature, signatureText, reason, headline, ...rest }: TriageGroup): boolean {
  const optional = [rest.kind, rest.kernel, rest.offset, rest.instruction, rest.source]
  const required = [
    signature,
    signatureText,
    reason,
    headline,
    ...members.flatMap((each) => [each.input, ...each.madeFrom]),
  ]
  const isText = (value: unknown): boolean => typeof value === 'string'
  const more = members.flatMap(({ time, gpu }) => [time, gpu])
  return (
    ROLES.includes(role) &&
    required.every(isText) &&
    [...optional, ...more].every((value) => value === null || isText(value))
  )
}
