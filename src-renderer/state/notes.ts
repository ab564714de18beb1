import { create } from 'zustand'
import type { FunctionId } from '../../analysis/model/claims'
import type { Finding } from '../../analysis/model/findings'
import type { Anchor, PlacedNote } from '../../analysis/model/notes'
import type { OpenCase } from '../../src-main/engine/case-api'
import { ask, useActivity, watchInputs } from '../engine/ask'
import { readStored, store } from '../engine/storage'
import { useCode } from './code'
import { attempt } from './frame'
import { useSession } from './session'

interface Notes {
  /** Null until the notes of the open inputs have been read. */
  openCase: OpenCase | null
  /** The notes that have not been deleted. */
  notes: PlacedNote[]
  /**
   * The functions that the user has viewed. They are searched for notes that were made on the same code in other
   * inputs.
   */
  visited: FunctionId[]
  /** The note whose editor is to take the focus. */
  focused: string | null
}

export const useNotes = create<Notes>(() => ({ openCase: null, notes: [], visited: [], focused: null }))

/** This store outlives the inputs, as a note may still be on its way to the disk when they change. */
export const useSaving = create<{ isSaving: boolean; failure: string | null }>(() => ({
  isSaving: false,
  failure: null,
}))

/** The functions of at most this many findings are searched for notes before the user views them. */
const MOST_SEARCHED = 200

interface Unsaved {
  note: PlacedNote
  subject: string
}

/** Until the engine has saved a note, it is also kept in the browser's storage, under this prefix and its id. */
const UNSAVED = 'faultline-unsaved-'
const unsaved = new Map<string, Unsaved>()
/**
 * The note ids that this window created, and that only it may write to. Each maps to the id that the note first had in
 * this window.
 */
const ownIds = new Map<string, string>()
let changes = 0
let saving: Promise<void> = Promise.resolve()

/** Gives a React key that stays the same when a note continues under a new id, so that its editor keeps the focus. */
export const keyOf = ({ id }: PlacedNote): string => ownIds.get(id) ?? id

function newId(continues?: string): string {
  const id = Array.from(crypto.getRandomValues(new Uint8Array(16)), (byte) => byte.toString(16).padStart(2, '0')).join(
    '',
  )
  ownIds.set(id, continues ?? id)
  return id
}

export function blankNote(
  anchor: Anchor,
  functionId: FunctionId | null,
  goodFunctionId: FunctionId | null = null,
): PlacedNote {
  return {
    id: newId(),
    edit: 0,
    replaces: {},
    anchor,
    text: '',
    status: null,
    isDeleted: false,
    time: '',
    functionId,
    goodFunctionId,
  }
}

async function saveAll(): Promise<void> {
  // A note that changes while it is being saved is added to the map again, so this loop visits it again.
  for (const [id, entry] of unsaved) {
    unsaved.delete(id)
    try {
      await ask('saveNote', entry.note, entry.subject)
      if (readStored<Unsaved>(localStorage, UNSAVED + id)?.note.edit === entry.note.edit)
        localStorage.removeItem(UNSAVED + id)
    } catch (error) {
      if (!unsaved.has(id)) unsaved.set(id, entry)
      const { code, message } = error as Error & { code?: string }
      // A cancel is not a failure. It was meant for a long task that the note was queued behind, so the save is
      // retried.
      if (code !== 'cancelled') return useSaving.setState({ isSaving: false, failure: message })
    }
  }
  useSaving.setState({ isSaving: false, failure: null })
}

/** Resolves once all that has been typed is on the disk, or has failed to get there. */
export function saveNotes(): Promise<void> {
  if (unsaved.size > 0 && !useSaving.getState().isSaving) {
    useSaving.setState({ isSaving: true })
    saving = saveAll()
  }
  return saving
}

/** Saves the notes that an earlier page left unsaved in the browser's storage. */
export function saveLeftNotes(): Promise<void> {
  for (const key of Object.keys(localStorage).filter((each) => each.startsWith(UNSAVED))) {
    const entry = readStored<Unsaved>(localStorage, key)
    if (entry) unsaved.set(entry.note.id, entry)
  }
  return saveNotes()
}

export const unsavedText = (): string =>
  [...unsaved.values()]
    .map(({ note }) => note.text)
    .filter(Boolean)
    .join('\n\n')

export function changeNote(note: PlacedNote, change: Partial<Pick<PlacedNote, 'text' | 'status' | 'isDeleted'>>): void {
  const { openCase, notes } = useNotes.getState()
  if (!openCase) return
  const lineage = ownIds.has(note.id)
    ? { edit: note.edit + 1 }
    : { id: newId(note.id), edit: 1, replaces: { ...note.replaces, [note.id]: note.edit } }
  const changed = { ...note, ...change, ...lineage, time: new Date().toISOString() }
  const all = notes.some(({ id }) => id === note.id)
    ? notes.map((each) => (each.id === note.id ? changed : each))
    : [...notes, changed]
  useNotes.setState({ notes: all.filter(({ isDeleted }) => !isDeleted) })
  changes++
  const entry = { note: changed, subject: openCase.subject }
  unsaved.set(changed.id, entry)
  store(localStorage, UNSAVED + changed.id, entry)
  void saveNotes()
}

export const deleteNote = (note: PlacedNote): void => changeNote(note, { text: '', isDeleted: true })

/** Reads the notes of the open inputs, including those that other windows have written. */
export function readNotes(): Promise<void> {
  return attempt(async () => {
    const isCurrent = watchInputs()
    if (!useSession.getState().report) return
    const openCase = await ask('openCase')
    for (let before = -1; before !== changes && isCurrent();) {
      before = changes
      await saveNotes()
      const reported =
        useSession
          .getState()
          .report?.findings.slice(0, MOST_SEARCHED)
          .map(({ functionId }) => functionId) ?? []
      const stored = await ask('notes', [...useNotes.getState().visited, ...reported])
      if (before !== changes || !isCurrent()) continue
      // What could not be saved must stay on the screen.
      const kept = useNotes.getState().notes.filter(({ id }) => unsaved.has(id))
      const others = stored.filter(
        ({ id, isDeleted }) => !isDeleted && !unsaved.has(id) && !kept.some(({ replaces }) => id in replaces),
      )
      useNotes.setState({ openCase, notes: [...others, ...kept] })
    }
  })
}

export function followNotes(): void {
  useActivity.subscribe((now, before) => now.epoch !== before.epoch && useNotes.setState(useNotes.getInitialState()))
  useSession.subscribe((now, before) => now.report !== before.report && void readNotes())
  useCode.subscribe(({ listing }) => {
    const { visited } = useNotes.getState()
    if (!listing || visited.includes(listing.functionId)) return
    useNotes.setState({ visited: [...visited, listing.functionId] })
    void readNotes()
  })
  window.addEventListener('focus', () => useSession.getState().changed.length === 0 && void readNotes())
}

export function isOnFinding({ anchor, functionId }: PlacedNote, finding: Finding): boolean {
  return (
    anchor.kind === 'finding' &&
    functionId === finding.functionId &&
    anchor.rule === finding.rule &&
    anchor.offset === (finding.offsets[0] ?? '0x0') &&
    anchor.registers.join() === finding.registers.join()
  )
}
