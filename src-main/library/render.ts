import type { DiffReport } from '../../analysis/model/diff'
import type { Report } from '../../analysis/model/report'
import type { TriageReport } from '../../analysis/model/triage'
import type { AuditReport } from '../../analysis/tasks/audit/audit-report'
import { render } from '../../reports/render'

export { renderJson } from '../../reports/formats/plain-text'

/** Renders a report as the command line prints it. Nothing is redacted. */
export function renderText(
  report: Report | AuditReport | TriageReport | DiffReport,
  { colour = false }: { colour?: boolean } = {},
): string {
  return render(report, { isColoured: Boolean(colour), isBrief: false })
}
