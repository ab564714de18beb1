import { hasContent, mergeNotes } from '../../analysis/model/notes'
import type { Hiding, SavedCase } from '../../analysis/workspace/inputs/input'
import type { ByteSource } from '../../parsers/bytes/byte-source'
import { InputError } from '../../parsers/errors'
import { readCase } from '../../reports/case/read-case'
import { type CaseContents, writeCase } from '../../reports/case/write-case'
import type { Inclusions } from '../../reports/redaction'
import { whileLocked } from '../files/lock'
import { checkOutputFile, realTarget } from '../files/output/output-file'
import { describeSystemError } from '../files/system-error'
import { writeAtomically } from '../files/write-atomically'
import { isKnownHere, recordHiding, withEarlierHiding } from './hiding'
import { sha256 } from './machine'

const WAY_OUT = 'save under another name'

export interface CaseToSave extends CaseContents {
  /** What the open cases hid when they were saved, which this save must hide again. */
  earlier: Hiding[]
}

export interface SaveOutcome {
  path: string
  size: number
  /** How many notes were merged in from the existing file, because this window had not seen them. */
  mergedNotes: number
}

/** Serialises a case. A deleted note is stored without its text, since it is there only to hide its earlier edits. */
export function caseBytes({ earlier, ...contents }: CaseToSave): Uint8Array {
  const notes = contents.notes.map((note) => (note.isDeleted ? { ...note, text: '' } : note))
  const include = withEarlierHiding(contents.include, earlier)
  return writeCase({ ...contents, notes, include }, sha256, (functions) => recordHiding(include, functions, earlier))
}

/**
 * Lists what must be hidden again when an existing case is overwritten. It throws if this machine does not know the
 * words that the case hid, since the inputs may still contain them.
 */
function hidingsOver(path: string, hiding: Hiding | undefined, { earlier, include }: CaseToSave): Hiding[] {
  if (!hiding) return earlier
  const isOpen = earlier.some(({ id }) => id === hiding.id)
  if (!isOpen && !isKnownHere(hiding) && !include.hiddenWords?.length)
    throw new InputError(
      'mismatch',
      `${path}: it hides words that this machine has no record of; give them again, or ${WAY_OUT}`,
    )
  return [hiding, ...earlier]
}

/** Another window may have saved there since this one opened it, so the file's notes are merged in. */
export async function saveCaseFile(
  given: string,
  contents: CaseToSave,
): Promise<SaveOutcome & { included: Inclusions }> {
  try {
    return await whileLocked(realTarget(given), () => {
      let replaced: SavedCase | undefined
      function isOfSameCrash(source: ByteSource): boolean {
        replaced = readCase(given, source, sha256).savedCase
        return replaced.subject === contents.subject
      }
      const path = checkOutputFile(given, { kind: 'case', isOfSameCrash }, WAY_OUT)
      const notes = mergeNotes([...contents.notes, ...(replaced?.notes ?? [])])
      const earlier = hidingsOver(given, replaced?.hiding, contents)
      const bytes = caseBytes({ ...contents, notes, earlier })
      writeAtomically(path, bytes)
      const mergedNotes = notes.filter((note) => hasContent(note) && !contents.notes.includes(note)).length
      return { path: given, size: bytes.length, mergedNotes, included: withEarlierHiding(contents.include, earlier) }
    })
  } catch (error) {
    if (error instanceof InputError) throw error
    throw describeSystemError(error, 'cannot be written', WAY_OUT).about(given)
  }
}
