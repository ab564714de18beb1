import type { BuildReport } from '../analysis/model/builds'
import type { DiffReport } from '../analysis/model/diff'
import type { Report } from '../analysis/model/report'
import type { TriageReport } from '../analysis/model/triage'
import type { AuditReport } from '../analysis/tasks/audit/audit-report'
import type { SizeReport } from '../analysis/views/sizes'
import { buildSummary } from './document/builds'
import { diffSummary } from './document/diff'
import type { Passage } from './document/passages'
import { sizeSummary } from './document/sizes'
import { auditSummary, inspectionSummary } from './document/summaries'
import { triageSummary } from './document/triage'
import { verifySummary } from './document/verified'
import { renderHtml } from './formats/html'
import { renderMarkdown } from './formats/markdown'
import { renderJson } from './formats/plain-text'
import { renderTerminal } from './formats/terminal'

export type ExportFormat = 'markdown' | 'html' | 'json' | 'sarif'

/** The options for a summary in a terminal. A brief summary leaves out the evidence for a cause that is known. */
export interface Terminal {
  isColoured: boolean
  isBrief: boolean
}

/** `text` is the whole summary, without colours. */
export type Format = ExportFormat | 'text' | Terminal

export type Result = Report | AuditReport | DiffReport | TriageReport | SizeReport | BuildReport

export function summaryOf(result: Result, isBrief = false): Passage[] {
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
