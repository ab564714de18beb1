import { join } from 'node:path'
import { codeHash } from '../../analysis/workspace/code/code-hash'
import type { DiffRequest } from '../../analysis/tasks/diff/diff-inputs'
import { annotate } from '../../analysis/tasks/notes/annotate'
import type { FunctionId } from '../../analysis/model/claims'
import type { DiffReport, FunctionDiff } from '../../analysis/model/diff'
import type { FunctionPlace } from '../../analysis/model/findings'
import { idsIn } from '../../analysis/model/ids'
import type { CodeIdentity, PlacedNote } from '../../analysis/model/notes'
import type { Report } from '../../analysis/model/report'
import type { Workspace } from '../../analysis/workspace/workspace'
import { remember } from '../../parsers/lazy'
import type { ExportFormat } from '../../reports/export'
import type { Inclusions } from '../../reports/redaction'
import type { SaveOutcome } from '../cases/case-file'
import { localReads } from '../cases/local-reads'
import { dataFolder, sha256 } from '../cases/machine'
import { NoteStore } from '../cases/note-store'
import { Notebook } from '../cases/notebook'
import type { Exported } from '../cases/sharing'
import type { Session } from './session'

export interface OpenCase {
  /** Identifies the input that the title and the summary belong to. */
  subject: string
  /** If a case is open, its name and what it was saved with. */
  file: { name: string; includes: Inclusions } | null
}

/** Notes, exports, cases and diffs. What they need is loaded on first use, so that `inspect` starts fast. */
export interface CaseApi {
  openCase(): Promise<OpenCase>
  /** The notes on the open inputs, and any that other inputs left on these functions. Deleted ones too. */
  notes(functionIds: FunctionId[]): Promise<PlacedNote[]>
  /** It is on the disk when this resolves. */
  saveNote(note: PlacedNote, subject: string): Promise<void>
  codeIdentity(functionId: FunctionId): Promise<CodeIdentity>
  /** The report with its notes. `diff` adds a comparison with the function that a part of a name picks. */
  annotate(report: Report, options?: { functionIds?: FunctionId[]; diff?: string }): Promise<Report>
  /** These three take an annotated report. */
  exportReport(report: Report, format: ExportFormat, include: Inclusions): Promise<Exported>
  describeCase(report: Report, include: Inclusions): Promise<string[]>
  saveCase(report: Report, include: Inclusions, path: string): Promise<SaveOutcome & { contents: string[] }>
  /** What the report has from files that an input chose, a sentence each. */
  localReads(report: Report, include: Inclusions): Promise<string[]>
  diffInputs(request: DiffRequest): Promise<DiffReport>
  diffFunctions(good: FunctionId, bad: FunctionId): Promise<FunctionDiff>
  counterparts(functionId: FunctionId): Promise<FunctionPlace[]>
}

export function createCaseApi(session: Session): CaseApi {
  const store = new NoteStore(join(dataFolder(), 'notes'))
  const notebooks = new WeakMap<Workspace, Notebook>()
  const notebookOf = (workspace: Workspace): Notebook =>
    remember(
      notebooks,
      workspace,
      () =>
        new Notebook(
          workspace,
          session.openFiles().map(({ path }) => path),
          store,
        ),
    )
  const notebook = async (): Promise<Notebook> => notebookOf(await session.workspace())
  const sharing = (): Promise<typeof import('../cases/sharing')> => import('../cases/sharing')
  const diffing = (): Promise<typeof import('../../analysis/tasks/diff/diff-inputs')> =>
    import('../../analysis/tasks/diff/diff-inputs')

  return {
    async openCase() {
      const workspace = await session.workspace()
      const input = workspace.inputs.find(({ savedCase }) => savedCase)
      const file = input?.savedCase ? { name: input.name, includes: input.savedCase.includes } : null
      return { subject: notebookOf(workspace).subject(), file }
    },
    notes: async (functionIds) => (await notebook()).read(functionIds),
    saveNote: async (note, subject) => (await notebook()).save(note, subject),
    async codeIdentity(functionId) {
      const fn = (await session.workspace()).catalog.function(functionId)
      return { codeHash: codeHash(fn, sha256), function: fn.name }
    },
    async annotate(report, { functionIds = [], diff } = {}) {
      const workspace = await session.workspace()
      const notes = await notebookOf(workspace).read([...idsIn(report).functions, ...functionIds])
      if (diff !== undefined) notes.push((await diffing()).diffNote(workspace, report, diff, sha256))
      return annotate(workspace, report, notes, sha256)
    },
    exportReport: async (...request) => (await sharing()).exportReport(await session.workspace(), ...request),
    describeCase: async (...request) => (await sharing()).describeCase(await session.workspace(), ...request),
    saveCase: async (...request) => (await sharing()).saveCase(await session.workspace(), await notebook(), ...request),
    localReads: async (...request) => localReads(await session.workspace(), ...request),
    diffInputs: async (request) => (await diffing()).diffInputs(await session.workspace(), request, sha256),
    async diffFunctions(good, bad) {
      const workspace = await session.workspace()
      const { diffFunctions } = await import('../../analysis/tasks/diff/diff-functions')
      return diffFunctions(workspace, workspace.catalog.function(good), workspace.catalog.function(bad), sha256)
    },
    async counterparts(functionId) {
      const workspace = await session.workspace()
      const others = (await diffing()).counterpartsOf(workspace, workspace.catalog.function(functionId), sha256)
      return others.map((fn) => workspace.placeOf(fn))
    },
  }
}
