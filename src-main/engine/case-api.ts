import type { FunctionId } from '../../analysis/model/claims'
import type { DiffReport, FunctionDiff } from '../../analysis/model/diff'
import type { FunctionPlace } from '../../analysis/model/findings'
import type { CodeIdentity, PlacedNote } from '../../analysis/model/notes'
import type { DiffRequest } from '../../analysis/tasks/diff/diff-inputs'
import { codeHash } from '../../analysis/workspace/code/listing-match'
import type { Inclusions } from '../../reports/redaction'
import { sha256 } from '../cases/machine'
import type { Session } from './session'

export interface OpenCase {
  /** Identifies the input that the title and the summary belong to. */
  subject: string
  /** If a case is open, its name and what it was saved with. */
  file: { name: string; includes: Inclusions } | null
}

/** Notes and diffs. What they need is loaded on first use, so that `inspect` starts fast. */
export interface CaseApi {
  openCase(): Promise<OpenCase>
  /** The notes on the open inputs, and any that other inputs left on these functions. Deleted ones too. */
  notes(functionIds: FunctionId[]): Promise<PlacedNote[]>
  /** It is on the disk when this resolves. */
  saveNote(note: PlacedNote, subject: string): Promise<void>
  codeIdentity(functionId: FunctionId): Promise<CodeIdentity>
  diffInputs(request: DiffRequest): Promise<DiffReport>
  diffFunctions(good: FunctionId, bad: FunctionId): Promise<FunctionDiff>
  counterparts(functionId: FunctionId): Promise<FunctionPlace[]>
}

export function createCaseApi(session: Session): CaseApi {
  const diffing = (): Promise<typeof import('../../analysis/tasks/diff/diff-inputs')> =>
    import('../../analysis/tasks/diff/diff-inputs')

  return {
    async openCase() {
      const input = (await session.workspace()).inputs.find(({ savedCase }) => savedCase)
      const file = input?.savedCase ? { name: input.name, includes: input.savedCase.includes } : null
      return { subject: (await session.notebook()).subject(), file }
    },
    notes: async (functionIds) => (await session.notebook()).read(functionIds),
    saveNote: async (note, subject) => (await session.notebook()).save(note, subject),
    async codeIdentity(functionId) {
      const fn = (await session.workspace()).catalog.function(functionId)
      return { codeHash: codeHash(fn, sha256), function: fn.name }
    },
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
