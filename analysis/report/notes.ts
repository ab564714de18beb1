import type { Hex } from '../../parsers/bytes/hex'
import type { FunctionId } from './claims'

/** A function, by what stays the same between runs and files. */
export interface CodeIdentity {
  /** SHA-256 of its machine code, less the addresses that the loader fills in. */
  codeHash: string
  /** Mangled. It is for readers: only the hash is matched. */
  function: string | null
}

export type CodeAnchor = CodeIdentity &
  (
    | { kind: 'instruction'; offset: Hex }
    /** `last` is the offset of its last instruction. */
    | { kind: 'range'; offset: Hex; last: Hex }
    | { kind: 'register'; offset: Hex; register: string }
    /** `offset` is the finding's first. */
    | { kind: 'finding'; offset: Hex; rule: string; registers: string[] }
    /** Puts the comparison of `good` with this function into the report. */
    | { kind: 'diff'; good: CodeIdentity }
  )

export type Anchor = { kind: 'title' | 'summary' } | CodeAnchor

/**
 * Only the window that made an id ever changes the note with that id. Any other goes on under a new id, and says
 * which edit it went on from. So of two changes to one note neither replaces the other, and both are kept.
 */
export interface Note {
  id: string
  /** Counts the changes under this id. */
  edit: number
  /** By id, the last edit of each note that this one continues. */
  replaces: Record<string, number>
  anchor: Anchor
  text: string
  /** Of a finding. The text of a dismissal is its reason. */
  status: 'confirmed' | 'dismissed' | null
  /** It is kept to hide what it replaces. */
  isDeleted: boolean
  /** ISO 8601. */
  time: string
}

/** A note, with where its anchor is among the open inputs. */
export interface PlacedNote extends Note {
  functionId: FunctionId | null
  /** For a diff. */
  goodFunctionId: FunctionId | null
}
