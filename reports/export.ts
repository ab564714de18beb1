import type { DiffReport } from '../analysis/model/diff'
import { mapStrings } from '../analysis/model/ids'
import { diffDocument } from './document/diff'
import { reportDocument } from './document/report'
import { type Dossier, redactDossier } from './dossier'
import { renderHtml } from './html/html'
import { renderJson } from './json'
import { renderMarkdown } from './markdown/markdown'
import { createRedactor, type Identity, type Inclusions } from './redaction'
import { renderSarif } from './sarif'

export type ExportFormat = 'markdown' | 'html' | 'json' | 'sarif'

const PATH_FIELDS = new Set(['name', 'input', 'module', 'file'])

/** `folder` is the one that SARIF's paths start from, which in CI is the checkout. */
export function renderExport(
  dossier: Dossier,
  format: ExportFormat,
  { identity, folder }: { identity: Identity; folder: string },
): string {
  if (format === 'sarif') {
    const isInside = (path: string): boolean => path.startsWith(folder) && /[/\\]/.test(path[folder.length] ?? '')
    const report = mapStrings(dossier.report, (text, field) =>
      PATH_FIELDS.has(field) && isInside(text) ? text.slice(folder.length + 1) : text,
    )
    return renderSarif(redactDossier({ ...dossier, report }, identity).report, dossier.version)
  }
  const redacted = redactDossier(dossier, identity)
  if (format === 'json') return renderJson(redacted.report)
  return (format === 'html' ? renderHtml : renderMarkdown)(reportDocument(redacted))
}

export function renderDiffExport(
  report: DiffReport,
  format: ExportFormat,
  include: Inclusions,
  identity: Identity,
): string {
  const redacted = include.names ? report : createRedactor(identity, report).data(report)
  if (format === 'json') return renderJson(redacted)
  return (format === 'html' ? renderHtml : renderMarkdown)(diffDocument(redacted))
}
