import type { Hex } from '../../parsers/bytes/hex'
import type { FunctionId } from './claims'
import type { Finding } from './findings'
import { listingOffset } from './format'

/** Identifies a function in a way that stays the same between runs and files. */
export interface CodeIdentity {
  /** The SHA-256 of the function's machine code, without the addresses that the loader fills in. */
  codeHash: string
  /** The mangled name is only for people to read. A note is matched by the hash alone. */
  function: string | null
}

export type CodeAnchor = CodeIdentity &
  (
    | { kind: 'instruction'; offset: Hex }
    /** `last` is the offset of the range's last instruction. */
    | { kind: 'range'; offset: Hex; last: Hex }
    | { kind: 'register'; offset: Hex; register: string }
    /** `offset` is the first of the finding's offsets. */
    | { kind: 'finding'; offset: Hex; rule: string; registers: string[] }
    /** Puts the comparison of `good` with this function into the report. */
    | { kind: 'diff'; good: CodeIdentity }
  )

export type Anchor = { kind: 'title' | 'summary' } | CodeAnchor

/**
 * Only the window that made an id ever changes the note with that id. Any other window continues under a new id, and
 * says which edit it started from. So when two windows change one note, neither version replaces the other, and both
 * are kept.
 */
export interface Note {
  id: string
  /** Counts the changes under this id. */
  edit: number
  /** The notes that this note supersedes. It maps the id of each to the last edit that is superseded. */
  replaces: Record<string, number>
  anchor: Anchor
  text: string
  /** The user's verdict on a finding. For a dismissal, `text` is the reason. */
  status: 'confirmed' | 'dismissed' | null
  /** A deleted note is kept, so that the notes that it replaces stay hidden. */
  isDeleted: boolean
  /** ISO 8601. */
  time: string
}

/** A note, with its anchor resolved to a function among the open inputs. */
export interface PlacedNote extends Note {
  functionId: FunctionId | null
  /** For a diff, the function on the good side. */
  goodFunctionId: FunctionId | null
}

/**
 * Gives the latest edit of each note that no other note supersedes, oldest first and including deleted notes. If the
 * same edit occurs twice, the first copy is kept.
 */
export function mergeNotes(notes: readonly Note[]): Note[] {
  const latest = new Map<string, Note>()
  const replaced = new Map<string, number>()
  for (const note of notes) {
    if (note.edit > (latest.get(note.id)?.edit ?? -1)) latest.set(note.id, note)
    for (const [id, edit] of Object.entries(note.replaces)) replaced.set(id, Math.max(edit, replaced.get(id) ?? -1))
  }
  return [...latest.values()]
    .filter(({ id, edit }) => edit > (replaced.get(id) ?? -1))
    .sort((a, b) => a.time.localeCompare(b.time) || a.id.localeCompare(b.id))
}

export function placeNotes(notes: readonly Note[], functions: ReadonlyMap<string, FunctionId>): PlacedNote[] {
  return notes.map((note) => {
    const { anchor } = note
    return {
      ...note,
      functionId: ('codeHash' in anchor && functions.get(anchor.codeHash)) || null,
      goodFunctionId: (anchor.kind === 'diff' && functions.get(anchor.good.codeHash)) || null,
    }
  })
}

export function notesOnFinding(notes: readonly PlacedNote[], finding: Finding): PlacedNote[] {
  return notes.filter(
    ({ anchor, functionId }) =>
      anchor.kind === 'finding' &&
      functionId === finding.functionId &&
      anchor.rule === finding.rule &&
      anchor.offset === (finding.offsets[0] ?? '0x0') &&
      anchor.registers.join() === finding.registers.join(),
  )
}

/** Gives a note's status. A dismissal counts only if the user gave a reason. */
export function statusOf({ status, text }: Note): Note['status'] {
  return status === 'dismissed' && text.trim() === '' ? null : status
}

export function hasContent(note: Note): boolean {
  return !note.isDeleted && (note.text.trim() !== '' || statusOf(note) !== null || note.anchor.kind === 'diff')
}

/** The current edit of each note that has content, by id. A case is up to date if it has the same edits. */
export const editsOf = (notes: readonly Note[]): Record<string, number> =>
  Object.fromEntries(notes.filter(hasContent).map(({ id, edit }) => [id, edit]))

/** Describes an anchor, as in `UR4 at 0130`. */
export function anchorText(anchor: Anchor): string {
  if (!('offset' in anchor)) return anchor.kind
  const at = listingOffset(anchor.offset)
  if (anchor.kind === 'range') return `${at} to ${listingOffset(anchor.last)}`
  return anchor.kind === 'instruction' ? at : `${anchor.kind === 'register' ? anchor.register : anchor.rule} at ${at}`
}
