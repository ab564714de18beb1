import type { FunctionId } from '../../analysis/model/claims'
import type { DiffReport, FunctionDiff } from '../../analysis/model/diff'
import { type CodeIdentity, editsOf, type PlacedNote } from '../../analysis/model/notes'
import type { Counterpart, InputComparison } from '../../analysis/views/counterparts'
import type { DiffRequest } from '../../analysis/tasks/diff/diff-inputs'
import { codeHash } from '../../analysis/workspace/code/listing-match'
import type { Inclusions } from '../../reports/redaction'
import { InputError } from '../../parsers/errors'
import { sha256 } from '../cases/machine'
import type { Session } from './session'

export interface OpenCase {
  /** A hash that identifies the input which the title and the summary belong to. */
  subject: string
  /**
   * If a case is open: its name, what it was saved with, and the edit number of each of its notes, keyed by note id.
   */
  file: { name: string; includes: Inclusions; edits: Record<string, number> } | null
}

/** The engine's calls for notes and diffs. Their code is loaded on first use, so that `inspect` starts fast. */
export interface CaseApi {
  openCase(): Promise<OpenCase>
  /**
   * Gives the notes on the open inputs, and the notes that were made on these functions while other inputs were open.
   * Deleted notes are included.
   */
  notes(functionIds: FunctionId[]): Promise<PlacedNote[]>
  /** The note is on the disk when the promise resolves. */
  saveNote(note: PlacedNote, subject: string): Promise<void>
  /** Carries the title and the summary over from an earlier subject, which the caller knows to be of the same crash. */
  continueNotes(earlier: string): Promise<void>
  codeIdentity(functionId: FunctionId): Promise<CodeIdentity>
  diffInputs(request: DiffRequest): Promise<DiffReport>
  diffFunctions(good: FunctionId, bad: FunctionId): Promise<FunctionDiff>
  counterparts(functionId: FunctionId): Promise<Counterpart[]>
  /** Compares the inputs that hold these two functions. Null if one input holds both. */
  compareInputs(good: FunctionId, bad: FunctionId): Promise<InputComparison | null>
}

export function createCaseApi(session: Session): CaseApi {
  const diffing = (): Promise<typeof import('../../analysis/tasks/diff/diff-inputs')> =>
    import('../../analysis/tasks/diff/diff-inputs')
  const views = (): Promise<typeof import('../../analysis/views/counterparts')> =>
    import('../../analysis/views/counterparts')

  return {
    async openCase() {
      const input = (await session.workspace()).inputs.find(({ savedCase }) => savedCase)
      const edits = editsOf(input?.savedCase?.notes ?? [])
      const file = input?.savedCase ? { name: input.name, includes: input.savedCase.includes, edits } : null
      return { subject: (await session.notebook()).subject(), file }
    },
    notes: async (functionIds) => (await session.notebook()).read(functionIds),
    saveNote: async (note, subject) => (await session.notebook()).save(note, subject),
    async continueNotes(earlier) {
      if (!/^[\da-f]{64}$/.test(earlier)) throw new InputError('mismatch', 'that is not the name of a subject')
      await (await session.notebook()).continueFrom(earlier)
    },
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
    counterparts: async (functionId) => (await views()).counterpartsView(await session.workspace(), functionId, sha256),
    compareInputs: async (good, bad) => (await views()).compareInputs(await session.workspace(), good, bad, sha256),
  }
}
