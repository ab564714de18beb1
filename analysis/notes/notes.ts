import type { FunctionId } from '../report/claims'
import type { Finding } from '../report/findings'
import type { Anchor, Note, PlacedNote } from '../report/notes'
import { listingOffset } from '../wording'

/** The notes that no other continues, oldest first, deleted ones included. Of two copies of an edit the first is kept. */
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

/** A dismissal counts only with its reason. */
export function statusOf({ status, text }: Note): Note['status'] {
  return status === 'dismissed' && text.trim() === '' ? null : status
}

export function hasContent(note: Note): boolean {
  return !note.isDeleted && (note.text.trim() !== '' || statusOf(note) !== null || note.anchor.kind === 'diff')
}

/** Such as `UR4 at 0130`. */
export function anchorText(anchor: Anchor): string {
  if (!('offset' in anchor)) return anchor.kind
  const at = listingOffset(anchor.offset)
  if (anchor.kind === 'range') return `${at} to ${listingOffset(anchor.last)}`
  return anchor.kind === 'instruction' ? at : `${anchor.kind === 'register' ? anchor.register : anchor.rule} at ${at}`
}
