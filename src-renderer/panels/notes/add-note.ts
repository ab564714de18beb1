import { listingOffset } from '../../../analysis/model/format'
import type { CodeAnchor, PlacedNote } from '../../../analysis/model/notes'
import { registersIn } from '../../editor/sass-text'
import { recall, watchInputs } from '../../engine/ask'
import { useCode } from '../../state/code'
import { attempt, remark } from '../../state/frame'
import { revealSection } from '../../state/navigation'
import { blankNote, changeNote, keyOf, readNotes, useNotes } from '../../state/notes'
import { hexOf } from '../../ui/words'
import { listingEditor } from '../code/listing-editor'

/** Describes a note's anchor, as in `UR4 at 0130`. */
export function anchorText({ anchor }: PlacedNote): string {
  if (!('offset' in anchor)) return anchor.kind
  const at = listingOffset(anchor.offset)
  if (anchor.kind === 'range') return `${at} to ${listingOffset(anchor.last)}`
  return anchor.kind === 'instruction' ? at : `${anchor.kind === 'register' ? anchor.register : anchor.rule} at ${at}`
}

/** The instructions that are selected in the listing: their first index and their last. */
function selectedRange(index: number): [number, number] {
  const selection = listingEditor().kept.editor.getSelection()
  if (!selection || selection.startLineNumber === selection.endLineNumber) return [index, index]
  // A selection of whole lines ends at column 1 of the next line, which does not count.
  return [selection.startLineNumber - 1, selection.endLineNumber - (selection.endColumn === 1 ? 2 : 1)]
}

/** Adds a note on the selected instructions, or on the register that is under the caret or being traced. */
export function addNote(on: 'selection' | 'register'): Promise<void> {
  return attempt(async () => {
    const isCurrent = watchInputs()
    const { listing, index, register } = useCode.getState()
    if (!listing) return
    const name = register?.name ?? registersIn(listing.texts[index] ?? '')[0]?.name
    if (on === 'register' && !name) return remark('This instruction names no register.')
    const [first, last] = on === 'register' ? [index, index] : selectedRange(index)
    const place = { ...(await recall('codeIdentity', listing.functionId)), offset: hexOf(listing.offsets[first]!) }
    if (!useNotes.getState().openCase) await readNotes()
    if (!isCurrent()) return
    const anchor: CodeAnchor =
      on === 'register' && name
        ? { ...place, kind: 'register', register: name }
        : last > first
          ? { ...place, kind: 'range', last: hexOf(listing.offsets[last]!) }
          : { ...place, kind: 'instruction' }
    const note = blankNote(anchor, listing.functionId)
    useCode.setState({ index: Math.min(index, last) })
    useNotes.setState({ focused: keyOf(note) })
    changeNote(note, {})
    revealSection('Notes')
  })
}
