import type { ReactElement } from 'react'
import type { Finding } from '../../../analysis/model/findings'
import type { PlacedNote } from '../../../analysis/model/notes'
import { useAnswer } from '../../engine/ask'
import { changeNote, isOnFinding, useNotes } from '../../state/notes'
import { Choice } from '../../ui/parts'
import { NoteSlot } from './note-editor'

export function StatusChoice({ note }: { note: PlacedNote }): ReactElement {
  const { status, text } = note
  return (
    <>
      <Choice
        label="Your view of the finding"
        values={['open', 'confirmed', 'dismissed']}
        value={status ?? 'open'}
        onChange={(chosen) => changeNote(note, { status: chosen === 'open' ? null : chosen })}
      />
      {status === 'dismissed' && !text.trim() && <span className="toned is-warning">Needs a reason</span>}
    </>
  )
}

/** Confirms a finding, dismisses it with a reason, or says something about it. */
export function FindingReview({ finding }: { finding: Finding }): ReactElement | null {
  const { functionId, rule, offsets, registers } = finding
  const { data: code, isFresh } = useAnswer('codeIdentity', [functionId])
  const { notes, openCase } = useNotes()
  if (!code || !isFresh || !openCase) return null
  return (
    <NoteSlot
      anchor={{ kind: 'finding', ...code, offset: offsets[0] ?? '0x0', rule, registers }}
      functionId={functionId}
      notes={notes.filter((note) => isOnFinding(note, finding))}
    >
      {(note) => ({
        label: `Note on ${rule}`,
        lead: <StatusChoice note={note} />,
        placeholder: note.status === 'dismissed' ? 'Why it is no fault' : 'A note on this finding',
      })}
    </NoteSlot>
  )
}

/** Shows in a list's row whether the user has confirmed or dismissed a finding. */
export function FindingStatus({ finding }: { finding: Finding }): ReactElement | null {
  const status = useNotes(
    ({ notes }) =>
      notes.findLast((note) => isOnFinding(note, finding) && (note.status === 'confirmed' || note.text.trim()))?.status,
  )
  return status ? <span className={`tag ${status === 'confirmed' ? 'is-fine' : 'is-note'}`}>{status}</span> : null
}
