import { InputError } from '../../../parsers/errors'
import { combineAudits } from '../../checks/run-checks'
import type { Audit, FunctionPlace } from '../../model/findings'
import { counted } from '../../model/format'
import { type InputSummary, type Report, UNKNOWN_ENVIRONMENT } from '../../model/report'
import { SCHEMA_VERSION } from '../../model/schema-version'
import { auditHeadline } from '../../wording/verdict'
import { nothingSelected, type Selection } from '../../workspace/code/selection'
import { damageIn, type Input, summariseInput } from '../../workspace/inputs/input'
import type { Progress, Workspace } from '../../workspace/workspace'
import { auditCode, type AuditedCode, type WorkerPool } from './audit'
import type { AuditWorker, Damage } from './audit-worker'

/** Counts of what an audit found in its inputs, besides the functions in `coverage`. */
export interface AuditScope {
  /** The cubins and listings that had selected functions. */
  modules: number
  /** Functions whose code is that of an earlier one. They are reported and counted like any other. */
  identicalFunctions: number
  /** Functions that could not be disassembled. */
  uncheckedFunctions: number
  /** Entries of fatbins that are neither cubins nor PTX. */
  otherEntries: number
  /** Files in folders that hold no GPU code. */
  unrelatedFiles: number
}

export interface AuditReport extends Report {
  scope: AuditScope
}

/** A summary of one group of input files that were opened together. */
export interface OpenedInputs {
  inputs: InputSummary[]
  otherEntries: number
  unrelatedFiles: number
  damage: Damage[]
}

type AuditPart = OpenedInputs & { code: AuditedCode }

export function summariseOpened(inputs: readonly Input[]): OpenedInputs {
  const holdsCode = ({ cubins, listing, ptx }: Input): boolean => Boolean(cubins ?? listing ?? ptx)
  return {
    inputs: inputs.filter(holdsCode).map(summariseInput),
    otherEntries: inputs.reduce((sum, { otherEntries = 0 }) => sum + otherEntries, 0),
    unrelatedFiles: inputs.filter((input) => !holdsCode(input)).length,
    damage: inputs.flatMap((input) => damageIn(input).map((message) => ({ input: input.name, message }))),
  }
}

export interface AuditJob {
  pool: WorkerPool<AuditWorker>
  /** Opens one group of inputs after another in the pool's workers. */
  groups: AsyncIterable<OpenedInputs> | OpenedInputs[]
  selection: Selection
  /** What the user named, for errors. */
  paths: readonly string[]
  progress: (update: Progress) => void
}

const damageOf = (part: AuditPart): Damage[] => [...part.damage, ...part.code.damage]

/** Runs an audit. Every kind of audit goes through this function. It rejects if no function could be checked. */
export async function runAudit({
  pool,
  groups,
  selection,
  paths,
  progress,
}: AuditJob): Promise<{ report: AuditReport; damage: Damage[] }> {
  const parts: AuditPart[] = []
  for await (const opened of groups) parts.push({ ...opened, code: await auditCode(pool, selection, progress) })
  requireChecked(parts, selection, paths)
  return { report: auditReport(parts), damage: parts.flatMap(damageOf) }
}

/** Audits the open inputs with one worker. */
export async function auditWorkspace(
  { inputs, services }: Workspace,
  worker: AuditWorker,
  selection: Selection,
): Promise<AuditReport> {
  const pool: WorkerPool<AuditWorker> = { size: 1, run: (task) => task(worker) }
  const paths = inputs.map(({ name }) => name)
  return (await runAudit({ pool, groups: [summariseOpened(inputs)], selection, paths, progress: services.progress }))
    .report
}

function auditReport(parts: readonly AuditPart[]): AuditReport {
  const total = (count: (part: AuditPart) => number): number => parts.reduce((sum, part) => sum + count(part), 0)
  const combined = combineAudits(parts.flatMap(({ code }, nth) => code.audits.map((audit) => inPart(nth, audit))))
  const uncheckedFunctions = total(({ code }) => code.uncheckedFunctions)
  const damage = parts.flatMap(damageOf).map(({ message }) => message)
  const gaps = [
    uncheckedFunctions > 0 && `${counted(uncheckedFunctions, 'function')} could not be checked`,
    damage.length > 0 && `${counted(damage.length, 'part')} of the input could not be read`,
  ]
  return {
    schemaVersion: SCHEMA_VERSION,
    inputs: parts.flatMap(({ inputs }) => inputs),
    environment: UNKNOWN_ENVIRONMENT,
    verdict: { headline: [auditHeadline(combined), ...gaps].filter(Boolean).join('; '), claims: [], unknowns: [] },
    faults: [],
    waits: [],
    ...combined,
    scope: {
      modules: total(({ code }) => code.modules),
      identicalFunctions: total(({ code }) => code.identicalFunctions),
      uncheckedFunctions,
      otherEntries: total(({ otherEntries }) => otherEntries),
      unrelatedFiles: total(({ unrelatedFiles }) => unrelatedFiles),
    },
    warnings: [...new Set([...damage, ...parts.flatMap(({ code }) => [...code.missing, ...code.warnings])])],
  }
}

/** Throws if no function was checked, so that an empty audit is not mistaken for a clean one. */
function requireChecked(parts: readonly AuditPart[], selection: Selection, paths: readonly string[]): void {
  if (parts.some(({ code }) => code.audits.length > 0)) return
  const [damage] = parts.flatMap(damageOf)
  const [missing] = parts.flatMap(({ code }) => code.missing)
  if (damage && !missing) throw new InputError('unreadable', damage.message)
  const archs = parts.flatMap(({ code }) => code.archs)
  const error = missing ? new InputError('unsupported', missing) : nothingSelected(selection, archs)
  throw error.about(paths.length === 1 ? paths[0]! : `${paths[0]} and the rest`)
}

/** Function ids start again in each part of an audit, so those of later parts get a prefix to keep them unique. */
function inPart(nth: number, audit: Audit): Audit {
  const renamed = <T extends FunctionPlace>(row: T): T => ({ ...row, functionId: `${nth}:${row.functionId}` })
  return nth === 0 ? audit : { ...audit, findings: audit.findings.map(renamed), policies: audit.policies.map(renamed) }
}
