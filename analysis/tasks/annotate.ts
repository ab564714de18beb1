import type { FunctionDiff } from '../model/diff'
import { hasContent, type PlacedNote } from '../model/notes'
import type { Report } from '../model/report'
import type { Sha256 } from '../workspace/code/listing-match'
import type { Workspace } from '../workspace/workspace'
import { checkFunctions } from './inspect/check-functions'

/** Adds the notes to a report, with the diffs that they ask for and the findings that they are about. */
export async function annotate(
  workspace: Workspace,
  report: Report,
  all: readonly PlacedNote[],
  sha256: Sha256,
): Promise<Report> {
  const notes = all.filter(hasContent)
  if (notes.length === 0) return report
  const { catalog } = workspace

  const reported = new Set(report.findings.map(({ functionId }) => functionId))
  const unreported = new Set(
    notes.flatMap(({ anchor, functionId: id }) => (anchor.kind === 'finding' && id && !reported.has(id) ? [id] : [])),
  )
  const checked =
    unreported.size > 0
      ? await checkFunctions(
          workspace,
          [...unreported].map((id) => catalog.function(id)),
        )
      : null

  const diffs: FunctionDiff[] = []
  for (const { functionId: bad, goodFunctionId: good } of notes) {
    if (!good || !bad || diffs.some((diff) => diff.good.functionId === good && diff.bad.functionId === bad)) continue
    const { diffFunctions } = await import('./diff/diff-functions')
    diffs.push(await diffFunctions(workspace, catalog.function(good), catalog.function(bad), sha256))
  }
  return {
    ...report,
    findings: [...report.findings, ...(checked?.audit.findings ?? [])],
    notes,
    ...(diffs.length > 0 && { diffs }),
  }
}
