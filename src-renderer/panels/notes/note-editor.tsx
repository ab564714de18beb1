import { type ReactElement, type ReactNode, useMemo, useState } from 'react'
import { type Anchor, editsOf, type PlacedNote } from '../../../analysis/model/notes'
import { blankNote, changeNote, deleteNote, keyOf, saveNotes, useNotes, useSaving } from '../../state/notes'
import { useSharing } from '../../state/sharing'
import { Link } from '../../ui/parts'
import { saveCaseAgain } from '../export/sharing'
import './notes.css'

interface NoteEditorProps {
  note: PlacedNote
  /** The accessible name of the text field. */
  label: string
  lead: ReactNode
  placeholder?: string
}

function takeFocus(field: HTMLTextAreaElement | null): void {
  if (!field || field.dataset.key !== useNotes.getState().focused) return
  useNotes.setState({ focused: null })
  field.focus()
}

/** Deleting text cannot be undone, so this button needs a second click. A double click does not count as that. */
function DeleteButton({ note, label }: Pick<NoteEditorProps, 'note' | 'label'>): ReactElement {
  const [isArmed, setArmed] = useState(false)
  const title = isArmed ? 'Delete for good' : 'Delete'
  return (
    <button
      className="link note-delete"
      aria-label={`${title}: ${label}`}
      onClick={({ detail: clicks }) =>
        note.text === '' || (isArmed && clicks < 2) ? deleteNote(note) : setArmed(true)
      }
      onBlur={() => setArmed(false)}
    >
      {title}
    </button>
  )
}

export function NoteEditor({ note, label, lead, placeholder }: NoteEditorProps): ReactElement {
  const { text, anchor, edit } = note
  const isOnCode = anchor.kind === 'instruction' || anchor.kind === 'range' || anchor.kind === 'register'
  return (
    <div className="note">
      <header>
        {lead}
        {edit > 0 && <DeleteButton note={note} label={label} />}
      </header>
      {/* The hidden copy of the text gives the field its height. */}
      <div className="note-field" data-text={text || placeholder}>
        <textarea
          ref={takeFocus}
          data-key={keyOf(note)}
          rows={1}
          aria-label={label}
          placeholder={placeholder}
          value={text}
          onChange={({ target }) =>
            changeNote(note, { text: anchor.kind === 'title' ? target.value.replaceAll('\n', ' ') : target.value })
          }
          onKeyDown={({ key, currentTarget }) => key === 'Escape' && currentTarget.blur()}
          onBlur={() => isOnCode && text === '' && document.hasFocus() && deleteNote(note)}
        />
      </div>
    </div>
  )
}

interface NoteSlotProps {
  anchor: Anchor
  functionId: string | null
  /** The notes at this anchor. There is more than one if two windows changed the note. */
  notes: PlacedNote[]
  children: (note: PlacedNote) => Omit<NoteEditorProps, 'note'>
}

/** Shows the editor for the note at an anchor. If there is no note yet, one is created when the user types. */
export function NoteSlot({ anchor, functionId, notes, children }: NoteSlotProps): ReactElement {
  const anchorJson = JSON.stringify(anchor)
  const isEmpty = notes.length === 0
  const blank = useMemo(
    () => (isEmpty ? blankNote(JSON.parse(anchorJson) as Anchor, functionId) : null),
    [anchorJson, functionId, isEmpty],
  )
  return (
    <>
      {(blank ? [blank] : notes).map((note) => (
        <NoteEditor key={keyOf(note)} note={note} {...children(note)} />
      ))}
      {notes.length > 1 && (
        <p className="toned is-warning">This was changed in two places, and both versions are kept.</p>
      )}
    </>
  )
}

export function SavingState(): ReactElement | null {
  const { isSaving, failure } = useSaving()
  const { notes, openCase } = useNotes()
  const inCase = useSharing((sharing) => sharing.savedEdits) ?? openCase?.file?.edits
  if (failure)
    return (
      <p className="toned is-error" role="alert">
        Not saved. {failure}. <Link onClick={saveNotes}>Try again</Link>
      </p>
    )
  const edits = editsOf(notes)
  const isBehind = inCase && Object.keys({ ...edits, ...inCase }).some((id) => inCase[id] !== edits[id])
  if (isBehind && !isSaving)
    return (
      <span className="dim saving-state">
        Not yet in the case. <Link onClick={saveCaseAgain}>Save it</Link>
      </span>
    )
  return notes.length > 0 || isSaving ? (
    <span className="dim saving-state">{isSaving ? 'Saving…' : 'Saved'}</span>
  ) : null
}
