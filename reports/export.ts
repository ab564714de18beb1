import type { BuildReport } from '../analysis/model/builds'
import { mapStrings } from '../analysis/model/claims'
import type { DiffReport } from '../analysis/model/diff'
import type { Report } from '../analysis/model/report'
import type { TriageReport } from '../analysis/model/triage'
import type { AuditReport } from '../analysis/tasks/audit/audit-report'
import type { SizeReport } from '../analysis/views/sizes'
import { bugReport } from './document/bug-report'
import { buildSummary } from './document/builds'
import { diffDocument, diffSummary } from './document/diff'
import type { Passage } from './document/passages'
import { sizeSummary } from './document/sizes'
import { auditSummary, inspectionSummary } from './document/summaries'
import { triageDocument, triageSummary } from './document/triage'
import { verifySummary } from './document/verified'
import { type Dossier, redactDossier } from './dossier'
import { renderHtml } from './formats/html'
import { renderMarkdown } from './formats/markdown'
import { renderJson } from './formats/plain-text'
import { renderSarif } from './formats/sarif'
import { renderTerminal } from './formats/terminal'
import { type Identity, type Inclusions, Redactor } from './redaction'

export type ExportFormat = 'markdown' | 'html' | 'json' | 'sarif'

/** The options for a summary in a terminal. A brief summary leaves out the evidence for a cause that is known. */
export interface Terminal {
  isColoured: boolean
  isBrief: boolean
}

/** `text` is the whole summary, without colours. */
export type Format = ExportFormat | 'text' | Terminal

export type Result = Report | AuditReport | DiffReport | TriageReport | SizeReport | BuildReport

function summaryOf(result: Result, isBrief = false): Passage[] {
  if ('builds' in result) return buildSummary(result)
  if ('groups' in result) return triageSummary(result)
  if ('onlyInGood' in result) return diffSummary(result)
  if ('matched' in result) return sizeSummary(result)
  if (result.verified && result.faults.length + result.waits.length === 0) return verifySummary(result)
  return 'scope' in result ? auditSummary(result) : inspectionSummary(result, isBrief)
}

/**
 * Renders a result with nothing redacted. `page` gives what Markdown and HTML show, if that is more than the summary.
 */
export function render(
  result: Result,
  format: Exclude<Format, 'sarif'>,
  page = (): Passage[] => summaryOf(result),
): string {
  if (format === 'json') return renderJson(result)
  if (format === 'text') return renderTerminal(summaryOf(result))
  if (typeof format === 'object') return renderTerminal(summaryOf(result, format.isBrief), format.isColoured)
  return (format === 'html' ? renderHtml : renderMarkdown)(page())
}

const EXPORT = 'the export'
const PATH_FIELDS = new Set(['name', 'input', 'module', 'file'])

/** Renders a redacted export. SARIF's paths are made relative to `folder`, which in CI is the checkout. */
export function renderExport(dossier: Dossier, format: Format, identity: Identity, folder: string): string {
  if (format === 'sarif') {
    const isInside = (path: string): boolean => path.startsWith(folder) && /[/\\]/.test(path[folder.length] ?? '')
    const report = mapStrings(dossier.report, (text, field) =>
      PATH_FIELDS.has(field) && isInside(text) ? text.slice(folder.length + 1) : text,
    )
    const include = { ...dossier.include, keepsRelativePaths: true }
    const [shared, redactor] = redactDossier({ ...dossier, report, include }, identity)
    return redactor.written(EXPORT, shared.report, (data) => renderSarif(data, dossier.version))
  }
  const [{ report, exhibits }, redactor] = redactDossier(dossier, identity)
  return redactor.written(EXPORT, { report, exhibits }, (data) =>
    render(data.report, format, () => bugReport({ ...dossier, ...data })),
  )
}

/** Exports a result that is not the report of a crash or an audit, such as a triage or a diff. */
export function renderOtherExport(
  result: Result,
  format: Exclude<Format, 'sarif'>,
  include: Inclusions,
  identity: Identity,
): string {
  const redactor = new Redactor(include, identity, result)
  return redactor.written(EXPORT, redactor.data(result), (data) =>
    render(data, format, () =>
      'onlyInGood' in data ? diffDocument(data) : 'groups' in data ? triageDocument(data) : summaryOf(data),
    ),
  )
}
