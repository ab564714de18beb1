import { resolve } from 'node:path'
import { version } from '../../package.json'
import { idsIn } from '../../analysis/model/claims'
import { mergeNotes } from '../../analysis/model/notes'
import type { Report } from '../../analysis/model/report'
import type { Workspace } from '../../analysis/workspace/workspace'
import { collectCaseParts } from '../../reports/case/collect-parts'
import { caseContents, exportContents } from '../../reports/contents'
import { exhibitsOf, neighboursOf } from '../../reports/dossier'
import { renderExport } from '../../reports/export'
import type { Format } from '../../reports/render'
import type { Inclusions } from '../../reports/redaction'
import { placedInCheckout } from '../files/checkout'
import { caseBytes, type CaseToSave, saveCaseFile, type SaveOutcome } from './case-file'
import { hidingsIn, withEarlierHiding } from './hiding'
import { homeFolder } from './home-folder'
import { localReads } from './local-reads'
import { identity, sha256 } from './machine'
import type { Notebook } from './notebook'

export interface Exported {
  text: string
  /** What went in and what was left out, a sentence each. */
  contents: string[]
  /** The sentences of `contents` about local files that were read only because an input refers to them. */
  localReads: string[]
}

export async function exportReport(
  workspace: Workspace,
  report: Report,
  format: Format,
  chosen: Inclusions,
): Promise<Exported> {
  const include = withEarlierHiding(chosen, hidingsIn(workspace.inputs))
  const exhibits = await exhibitsOf(workspace, report, sha256)
  const neighbours = neighboursOf(workspace, report, include)
  const reads = localReads(workspace, report, include)
  const folder = process.cwd()
  const placed =
    format === 'sarif' ? placedInCheckout(report, folder, workspace.services.findSource) : { report, root: folder }
  return {
    text: renderExport(
      { report: placed.report, exhibits, neighbours, version, include },
      format,
      identity(),
      placed.root,
    ),
    contents: exportContents(report, include, reads),
    localReads: reads,
  }
}

export async function describeCase(workspace: Workspace, report: Report, chosen: Inclusions): Promise<string[]> {
  const include = withEarlierHiding(chosen, hidingsIn(workspace.inputs))
  const parts = await collectCaseParts(workspace, report, include)
  return caseContents(parts, include, localReads(workspace, report, include))
}

async function contentsOf(
  notebook: Notebook,
  workspace: Workspace,
  report: Report,
  include: Inclusions,
): Promise<CaseToSave> {
  const parts = await collectCaseParts(workspace, report, include)
  // The report has only the notes with content, and a case needs the deleted ones too.
  const placed = [...(await notebook.read(idsIn({ ...report, verified: [] }).functions)), ...(report.notes ?? [])]
  const own = placed.map(({ functionId: _bad, goodFunctionId: _good, ...note }) => note)
  // A note from an open case is saved in the case's version, because the user's own copy still has what was redacted
  // from it.
  const notes = mergeNotes([...workspace.inputs.flatMap(({ savedCase }) => savedCase?.notes ?? []), ...own])
  const earlier = hidingsIn(workspace.inputs)
  return { parts, notes, subject: notebook.subject(), include, earlier, identity: identity(), version }
}

const absolute = (path: string): string => resolve(path.replace(/^~(?=[/\\])/, homeFolder() ?? '~'))

export async function saveCase(
  notebook: Notebook,
  workspace: Workspace,
  report: Report,
  include: Inclusions,
  path: string,
): Promise<SaveOutcome & { contents: string[] }> {
  const contents = await contentsOf(notebook, workspace, report, include)
  const { included, ...saved } = await saveCaseFile(absolute(path), contents)
  return { ...saved, contents: caseContents(contents.parts, included, localReads(workspace, report, include)) }
}

export async function packCase(...about: Parameters<typeof contentsOf>): Promise<Uint8Array> {
  return caseBytes(await contentsOf(...about))
}
