import { homedir } from 'node:os'
import { resolve } from 'node:path'
import { mergeNotes } from '../../analysis/model/notes'
import { idsIn } from '../../analysis/model/ids'
import type { Report } from '../../analysis/model/report'
import type { Workspace } from '../../analysis/workspace/workspace'
import { version } from '../../package.json'
import { collectEvidence } from '../../reports/case/collect-evidence'
import { caseContents, exportContents } from '../../reports/contents'
import { exhibitsOf } from '../../reports/dossier'
import { type ExportFormat, renderExport } from '../../reports/export'
import type { Inclusions } from '../../reports/redaction'
import { type SaveOutcome, saveCaseFile } from './case-file'
import { localReads } from './local-reads'
import { identity, sha256 } from './machine'
import type { Notebook } from './notebook'

export interface Exported {
  text: string
  /** What went in and what was left out, a sentence each. */
  contents: string[]
}

export async function exportReport(
  workspace: Workspace,
  report: Report,
  format: ExportFormat,
  include: Inclusions,
): Promise<Exported> {
  const exhibits = await exhibitsOf(workspace, report, sha256)
  return {
    text: renderExport({ report, exhibits, version, include }, format, { identity: identity(), folder: process.cwd() }),
    contents: exportContents(report, include, localReads(workspace, report, include)),
  }
}

export async function describeCase(workspace: Workspace, report: Report, include: Inclusions): Promise<string[]> {
  return caseContents(
    await collectEvidence(workspace, report, include),
    include,
    localReads(workspace, report, include),
  )
}

export async function saveCase(
  workspace: Workspace,
  notebook: Notebook,
  report: Report,
  include: Inclusions,
  path: string,
): Promise<SaveOutcome & { contents: string[] }> {
  const evidence = await collectEvidence(workspace, report, include)
  // The report has only the notes that say something, and a case needs the deleted ones too.
  const placed = [...(await notebook.read(idsIn(report).functions)), ...(report.notes ?? [])]
  const notes = mergeNotes(placed.map(({ functionId: _bad, goodFunctionId: _good, ...note }) => note))
  const contents = { evidence, notes, subject: notebook.subject(), include, identity: identity(), version }
  const saved = await saveCaseFile(resolve(path.replace(/^~(?=[/\\])/, homedir())), contents)
  return { ...saved, contents: caseContents(evidence, include, localReads(workspace, report, include)) }
}
