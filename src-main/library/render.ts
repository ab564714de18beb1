import type { AuditReport } from '../../analysis/tasks/audit/audit-report'
import type { DiffReport } from '../../analysis/model/diff'
import type { Report } from '../../analysis/model/report'
import type { TriageReport } from '../../analysis/model/triage'
import { renderAudit } from '../../reports/text/audit'
import { renderDiff } from '../../reports/text/diff'
import { renderInspection } from '../../reports/text/inspection'
import { COLOURS, NO_COLOURS } from '../../reports/text/palette'
import { renderTriage } from '../../reports/text/triage'

export { renderJson } from '../../reports/json'

/** As the command line prints it. Nothing is redacted. */
export function renderText(
  report: Report | AuditReport | TriageReport | DiffReport,
  { colour = false }: { colour?: boolean } = {},
): string {
  const palette = colour ? COLOURS : NO_COLOURS
  if ('groups' in report) return renderTriage(report, palette)
  if ('onlyInGood' in report) return renderDiff(report, palette)
  return 'scope' in report ? renderAudit(report, palette) : renderInspection(report, palette)
}
