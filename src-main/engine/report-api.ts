import type { InspectOptions } from '../../analysis/explain/explanation'
import type { BuildReport } from '../../analysis/model/builds'
import { type FunctionId, idsIn } from '../../analysis/model/claims'
import type { Report } from '../../analysis/model/report'
import { annotate } from '../../analysis/tasks/annotate'
import { auditWorkspace } from '../../analysis/tasks/audit/audit-report'
import type { AuditWorker } from '../../analysis/tasks/audit/audit-worker'
import { type CheckedCode, checkFunctions } from '../../analysis/tasks/inspect/check-functions'
import { inspect } from '../../analysis/tasks/inspect/inspect'
import { checkedIn, withAudit, withChecked } from '../../analysis/tasks/inspect/widen'
import { type PtxToBuild, ptxToBuild } from '../../analysis/tasks/ptx-to-build'
import { withVerdicts } from '../../analysis/views/with-verdicts'
import { EVERYTHING } from '../../analysis/workspace/code/selection'
import type { Workspace } from '../../analysis/workspace/workspace'
import { remember } from '../../parsers/lazy'
import { type Format, render } from '../../reports/render'
import type { Inclusions } from '../../reports/redaction'
import type { SaveOutcome } from '../cases/case-file'
import { localReads } from '../cases/local-reads'
import { sha256 } from '../cases/machine'
import type { Exported } from '../cases/sharing'
import { keptAudit } from './kept-audit'
import type { Session } from './session'

/**
 * Identifies a report by how it is made from the open inputs. The engine caches the last report, and a replacement
 * worker can make it again, so a caller never has to send a report back to the engine.
 */
export type ReportId =
  { task: 'inspect'; options: InspectOptions; checked?: Checked; verified?: FunctionId[] } | { task: 'audit' }

/** The functions to check besides those that the crash involves. */
export type Checked = FunctionId[] | 'all'

/**
 * Asks for a report with its notes. Notes are also looked for on `functionIds`, and `diff` adds a comparison with a
 * function that has that text in its name.
 */
export interface ReportRequest {
  id: ReportId
  functionIds?: FunctionId[]
  diff?: string
  compilers?: BuildReport
}

export interface ReportApi {
  /**
   * Gives the report without notes. It also leaves out the `verified` rows, which the caller already has from
   * `verifySome`.
   */
  report(id: ReportId): Promise<Report>
  /** How many functions the check of all the code had to leave out. */
  uncheckedFunctions(): Promise<number>
  ptxToBuild(arch: number | null): Promise<PtxToBuild>
  /** Renders the report with nothing redacted. */
  renderReport(request: ReportRequest, format: Exclude<Format, 'sarif'>): Promise<Exported>
  exportReport(request: ReportRequest, format: Format, include: Inclusions): Promise<Exported>
  describeCase(request: ReportRequest, include: Inclusions): Promise<string[]>
  saveCase(request: ReportRequest, include: Inclusions, path: string): Promise<SaveOutcome & { contents: string[] }>
  /** The case as a download. */
  packCase(request: ReportRequest, include: Inclusions): Promise<Uint8Array>
}

const verifiedIn = (id: ReportId): FunctionId[] => (id.task === 'inspect' && id.verified) || []

export function reportApi(session: Session, worker: AuditWorker): ReportApi {
  const kept = new WeakMap<Workspace, { key: string; report: Report }>()
  const checks = new WeakMap<Workspace, Map<FunctionId, Promise<CheckedCode>>>()
  // Loaded on first use, so that `inspect` starts fast.
  const sharing = (): Promise<typeof import('../cases/sharing')> => import('../cases/sharing')

  async function keptReport(workspace: Workspace, id: ReportId): Promise<Report> {
    const key = JSON.stringify(id)
    if (kept.get(workspace)?.key === key) return kept.get(workspace)!.report
    const made = await (id.task === 'audit'
      ? auditWorkspace(workspace, worker, EVERYTHING)
      : inspect(workspace, id.options))
    kept.set(workspace, { key, report: made })
    return made
  }

  async function checkedReport(id: ReportId): Promise<Report> {
    const workspace = await session.workspace()
    if (id.task === 'audit') return keptReport(workspace, id)
    const { task, options, checked = [] } = id
    const inspected = await keptReport(workspace, { task, options })
    if (checked === 'all') return withAudit(workspace, inspected, await keptAudit(session, worker))
    const known = checked.length > 0 ? checkedIn(workspace, inspected) : new Set()
    const results = remember(checks, workspace, () => new Map<FunctionId, Promise<CheckedCode>>())
    const more = checked
      .filter((each) => !known.has(each))
      .map((each) => remember(results, each, () => checkFunctions(workspace, [workspace.catalog.function(each)])))
    return withChecked(workspace, inspected, await Promise.all(more))
  }

  async function report(id: ReportId): Promise<Report> {
    const [checked, ids] = [await checkedReport(id), verifiedIn(id)]
    if (ids.length === 0) return checked
    const { keptVerdicts } = await import('./kept-verdicts')
    return withVerdicts(checked, await (await keptVerdicts(session)).of(ids))
  }

  async function annotated({ id, functionIds = [], diff, compilers }: ReportRequest): Promise<[Workspace, Report]> {
    const [workspace, bare] = [await session.workspace(), await report(id)]
    const notes = await (await session.notebook()).read([...idsIn({ ...bare, verified: [] }).functions, ...functionIds])
    if (diff !== undefined)
      notes.push((await import('../../analysis/tasks/diff/diff-inputs')).diffNote(workspace, bare, diff, sha256))
    return [workspace, await annotate(workspace, { ...bare, ...(compilers && { compilers }) }, notes, sha256)]
  }

  return {
    async report(id) {
      const whole = await report(id)
      return verifiedIn(id).length > 0 ? { ...whole, verified: undefined } : whole
    },
    uncheckedFunctions: async () => (await keptAudit(session, worker)).scope.uncheckedFunctions,
    ptxToBuild: async (arch) =>
      ptxToBuild(await session.workspace(), await report({ task: 'inspect', options: {} }), arch),
    async renderReport(request, format) {
      const [workspace, whole] = await annotated(request)
      return { text: render(whole, format), contents: [], localReads: localReads(workspace, whole, { source: true }) }
    },
    exportReport: async (request, ...rest) => (await sharing()).exportReport(...(await annotated(request)), ...rest),
    describeCase: async (request, include) => (await sharing()).describeCase(...(await annotated(request)), include),
    async saveCase(request, ...rest) {
      const saved = await (await sharing()).saveCase(await session.notebook(), ...(await annotated(request)), ...rest)
      session.acceptChange(saved.path)
      return saved
    },
    packCase: async (request, include) =>
      (await sharing()).packCase(await session.notebook(), ...(await annotated(request)), include),
  }
}
