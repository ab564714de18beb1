import type { ReactElement } from 'react'
import type { PlacedNote } from '../../../analysis/model/notes'
import { goTo } from '../../state/code'
import { keyOf, useNotes } from '../../state/notes'
import { Link } from '../../ui/parts'
import { anchorText } from './add-note'
import { StatusChoice } from './finding-review'
import { NoteEditor, NoteSlot, SavingState } from './note-editor'

const CASE_FIELDS = [
  { kind: 'title', label: 'Title', placeholder: "The verdict's headline, unless you give one" },
  { kind: 'summary', label: 'Summary', placeholder: 'What you ran, what you expected, and what happened' },
] as const

function Place({ note }: { note: PlacedNote }): ReactElement {
  const { anchor, functionId } = note
  const name = ('function' in anchor && anchor.function) || undefined
  return (
    <span className="mono" title={name}>
      {functionId && 'offset' in anchor ? (
        <Link onClick={() => goTo(functionId, anchor.offset)}>{anchorText(note)}</Link>
      ) : (
        anchorText(note)
      )}
      {!functionId && <span className="dim"> in code that is not open</span>}
    </span>
  )
}

/** The title, the summary and every other note. */
export function CaseNotes(): ReactElement {
  const notes = useNotes((state) => state.notes)
  const onCode = notes.filter(({ anchor }) => 'codeHash' in anchor)
  return (
    <section className="scroll stack case-notes" aria-label="All notes">
      {CASE_FIELDS.map(({ kind, label, placeholder }) => (
        <NoteSlot
          key={kind}
          anchor={{ kind }}
          functionId={null}
          notes={notes.filter(({ anchor }) => anchor.kind === kind)}
        >
          {() => ({ label, placeholder, lead: <b>{label}</b> })}
        </NoteSlot>
      ))}
      <b>Notes</b>
      {onCode.map((note) => (
        <NoteEditor
          key={keyOf(note)}
          note={note}
          label={`Note on ${anchorText(note)}`}
          lead={
            <>
              <Place note={note} />
              {note.anchor.kind === 'finding' && <StatusChoice note={note} />}
            </>
          }
        />
      ))}
      {onCode.length === 0 && (
        <p className="dim">
          Select instructions in the listing and press <kbd>A</kbd>. A finding can be confirmed or dismissed where it is
          shown.
        </p>
      )}
      <SavingState />
    </section>
  )
}
