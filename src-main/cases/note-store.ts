import { existsSync, mkdirSync, readdirSync, readFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import type { Note } from '../../analysis/model/notes'
import { InputError } from '../../parsers/errors'
import { describeSystemError } from '../files/system-error'
import { writeAtomically } from '../files/write-atomically'

const FUNCTION_MARK = /^(\d+\.\d+)\.function$/

/**
 * The user's notes: a folder for each code hash and each input, and a file for each note. No two windows write the
 * same file (see `Note`), so there is nothing to lock.
 */
export class NoteStore {
  constructor(private readonly folder: string) {}

  get isEmpty(): boolean {
    return !existsSync(this.folder)
  }

  /** Reads the notes in one folder. A file that is not a valid note is ignored, and left as it is. */
  async read(scope: string): Promise<Note[]> {
    const names = this.namesIn(scope).filter((name) => name.endsWith('.json'))
    if (names.length === 0) return []
    const { noteSchema } = await import('../../reports/schema/notes')
    return names.flatMap((name) => {
      try {
        return [noteSchema.parse(JSON.parse(readFileSync(join(this.folder, scope, name), 'utf8')))]
      } catch {
        return []
      }
    })
  }

  /**
   * Saves a note, unless a later edit of it is already on disk. An edit can arrive late from a page that had lost its
   * connection.
   */
  async write(note: Note, subject: string): Promise<void> {
    const { noteSchema, sha256 } = await import('../../reports/schema/notes')
    if (!noteSchema.safeParse(note).success || !sha256.safeParse(subject).success)
      throw new InputError('mismatch', 'the note is not well formed')
    const scope = 'codeHash' in note.anchor ? note.anchor.codeHash : subject
    if (this.editOnDisk(scope, note.id) > note.edit) return
    if (scope !== subject && this.writtenOn(scope, note.id) === null)
      this.put(join(scope, `${note.id}.subject`), subject)
    this.put(join(scope, `${note.id}.json`), JSON.stringify(note))
  }

  /**
   * Copies a crash's title or summary from one input to another, for example from a dump to its log. A log can be
   * opened with several dumps, so a note that came from one dump is never copied on to a different one.
   */
  async carry(note: Note, from: string, to: string): Promise<void> {
    if ((this.writtenOn(from, note.id) ?? to) !== to || this.editOnDisk(to, note.id) >= note.edit) return
    this.put(join(to, `${note.id}.subject`), from)
    await this.write(note, to)
  }

  /** Gives the input that was open when a note was written or copied. Null if that is not recorded. */
  writtenOn(scope: string, id: string): string | null {
    const path = join(this.folder, scope, `${id}.subject`)
    return existsSync(path) ? readFileSync(path, 'utf8') : null
  }

  /** Records which of an input's functions has notes, since hashing all of a library to find out would be slow. */
  markFunction(input: string, place: string): void {
    if (!this.markedFunctions(input).includes(place)) this.put(join(input, `${place}.function`), '')
  }

  markedFunctions(input: string): string[] {
    return this.namesIn(input).flatMap((name) => FUNCTION_MARK.exec(name)?.[1] ?? [])
  }

  private editOnDisk(scope: string, id: string): number {
    try {
      return (JSON.parse(readFileSync(join(this.folder, scope, `${id}.json`), 'utf8')) as Note).edit
    } catch {
      return -1
    }
  }

  private namesIn(scope: string): string[] {
    try {
      return existsSync(join(this.folder, scope)) ? readdirSync(join(this.folder, scope)) : []
    } catch (error) {
      throw describeSystemError(error, 'notes cannot be read', 'check its permissions').about(this.folder)
    }
  }

  private put(name: string, contents: string): void {
    const path = join(this.folder, name)
    try {
      mkdirSync(dirname(path), { recursive: true, mode: 0o700 })
      writeAtomically(path, contents, 0o600)
    } catch (error) {
      throw describeSystemError(error, 'notes cannot be saved', 'set FAULTLINE_DATA_DIR to another folder').about(
        this.folder,
      )
    }
  }
}
