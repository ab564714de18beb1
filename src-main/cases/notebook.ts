import { type FunctionId, withFirstNumber } from '../../analysis/model/claims'
import { mergeNotes, type Note, type PlacedNote, placeNotes } from '../../analysis/model/notes'
import type { CodeFunction } from '../../analysis/workspace/code/catalog'
import { codeHash } from '../../analysis/workspace/code/listing-match'
import type { Input } from '../../analysis/workspace/inputs/input'
import type { Workspace } from '../../analysis/workspace/workspace'
import { InputError, unlessDamaged } from '../../parsers/errors'
import { remember } from '../../parsers/lazy'
import { fingerprint } from './fingerprint'
import { sha256 } from './machine'
import type { NoteStore } from './note-store'

/** The notes on the open inputs: those in the user's store, and those that came in cases. */
export class Notebook {
  private readonly fingerprints = new Map<Input, string>()

  constructor(
    private readonly workspace: Workspace,
    /** The path of each input. */
    private readonly paths: readonly string[],
    private readonly store: NoteStore,
  ) {}

  /**
   * Identifies the input that the title and the summary are attached to. It is the most informative one: a case, or
   * else a dump, a log, or the first input.
   */
  subject(): string {
    const { inputs } = this.workspace
    const input =
      inputs.find(({ savedCase }) => savedCase) ??
      inputs.find(({ dump, mudmp, hostCore }) => dump ?? mudmp ?? hostCore) ??
      inputs.find(({ log }) => log) ??
      inputs[0]
    if (!input) throw new InputError('mismatch', 'nothing is open')
    return input.savedCase?.subject ?? this.fingerprintOf(input)
  }

  /**
   * Reads the notes, deleted ones too. Notes that were made on the same code in other inputs are looked for only in the
   * given functions.
   */
  async read(functionIds: readonly FunctionId[]): Promise<PlacedNote[]> {
    const { inputs, catalog } = this.workspace
    const carried = inputs.flatMap(({ savedCase }) => savedCase?.notes ?? [])
    if (inputs.length === 0 || (carried.length === 0 && this.store.isEmpty)) return []

    const inCases = catalog.modules.filter(({ input }) => input.savedCase).flatMap((module) => module.functions())
    const marked = inputs.flatMap((input) =>
      this.store
        .markedFunctions(this.fingerprintOf(input))
        .map((place) => withFirstNumber(place, (module) => module + this.firstModuleOf(input))),
    )
    const functions = new Map<string, FunctionId>()
    for (const fn of [...[...functionIds, ...marked].flatMap((id) => this.find(id)), ...inCases])
      remember(functions, codeHash(fn, sha256), () => fn.id)
    const stored = await Promise.all([this.subject(), ...functions.keys()].map((scope) => this.store.read(scope)))
    const own = stored
      .flat()
      .filter((note) => !inputs.some(({ savedCase }) => savedCase) || this.belongsToCase(note, carried))
    return placeNotes(mergeNotes([...own, ...carried]), functions)
  }

  /** The note is on the disk when the promise resolves. */
  async save({ functionId, goodFunctionId, ...note }: PlacedNote, subject: string): Promise<void> {
    // The inputs may have changed since the note was typed. Its anchor still says where it belongs.
    const hashes = 'codeHash' in note.anchor ? [note.anchor.codeHash] : []
    if (note.anchor.kind === 'diff') hashes.push(note.anchor.good.codeHash)
    for (const fn of [functionId, goodFunctionId].flatMap((id) => (id === null ? [] : this.find(id)))) {
      const { input } = fn.module
      const place = withFirstNumber(fn.id, (module) => module - this.firstModuleOf(input))
      if (hashes.includes(codeHash(fn, sha256))) this.store.markFunction(this.fingerprintOf(input), place)
    }
    await this.store.write(note, subject)
  }

  /** Copies the title and the summary of another subject to this one. An open case keeps its own. */
  async continueFrom(earlier: string): Promise<void> {
    const subject = this.subject()
    if (earlier === subject || this.workspace.inputs.some(({ savedCase }) => savedCase)) return
    for (const note of await this.store.read(earlier)) await this.store.carry(note, earlier, subject)
  }

  fingerprintOf(input: Input): string {
    return remember(this.fingerprints, input, () => fingerprint(this.paths[this.workspace.inputs.indexOf(input)]!))
  }

  /**
   * Whether one of the user's notes belongs in the open case. Cases are shared with other people, so notes that were
   * made on the same code in other crashes are left out.
   */
  private belongsToCase({ id, anchor, replaces }: Note, carried: readonly Note[]): boolean {
    if (!('codeHash' in anchor) || carried.some((each) => each.id === id || each.id in replaces)) return true
    const subject = this.store.writtenOn(anchor.codeHash, id)
    const scopes = [this.subject(), ...this.workspace.inputs.map((input) => this.fingerprintOf(input))]
    return subject === null
      ? scopes.some((scope) => this.store.markedFunctions(scope).length > 0)
      : scopes.includes(subject)
  }

  private find(id: FunctionId): CodeFunction[] {
    return unlessDamaged(
      () => [this.workspace.catalog.function(id)],
      () => [],
    )
  }

  private firstModuleOf(input: Input): number {
    return this.workspace.catalog.modules.findIndex((module) => module.input === input)
  }
}
