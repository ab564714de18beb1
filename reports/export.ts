import { mapStrings } from '../analysis/model/claims'
import { bugReport } from './document/bug-report'
import { diffDocument } from './document/diff'
import { triageDocument } from './document/triage'
import { type Dossier, redactDossier } from './dossier'
import { renderSarif } from './formats/sarif'
import { type Identity, type Inclusions, Redactor } from './redaction'
import { type Format, render, type Result, summaryOf } from './render'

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
