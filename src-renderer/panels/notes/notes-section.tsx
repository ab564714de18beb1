import type { ReactElement } from 'react'
import type { PlacedNote } from '../../../analysis/model/notes'
import type { ListingView } from '../../../analysis/views/listing'
import { CommandButton } from '../../commands/command-button'
import { useCode } from '../../state/code'
import { keyOf, useNotes } from '../../state/notes'
import { Section } from '../../ui/parts'
import { anchorText } from './add-note'
import { NoteEditor, SavingState } from './note-editor'

function covers({ anchor }: PlacedNote, offset: number): boolean {
  if (anchor.kind === 'range') return Number(anchor.offset) <= offset && offset <= Number(anchor.last)
  return (anchor.kind === 'instruction' || anchor.kind === 'register') && Number(anchor.offset) === offset
}

/** The notes on the selected instruction. */
export function NotesSection({ listing }: { listing: ListingView }): ReactElement {
  const offset = useCode(({ index }) => listing.offsets[index] ?? 0)
  const notes = useNotes((state) => state.notes).filter(
    (note) => note.functionId === listing.functionId && covers(note, offset),
  )
  return (
    <Section title="Notes">
      {notes.map((note) => (
        <NoteEditor
          key={keyOf(note)}
          note={note}
          label={`Note on ${anchorText(note)}`}
          lead={<span className="mono dim">{anchorText(note)}</span>}
        />
      ))}
      <div className="note-actions">
        <CommandButton id="note" label="Add a note" />
        <CommandButton id="register-note" label="On the register" />
        <SavingState />
      </div>
    </Section>
  )
}
