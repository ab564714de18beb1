import { create } from 'zustand'
import type { ExportFormat } from '../../reports/render'
import type { Inclusions } from '../../reports/redaction'

export type SharedFormat = ExportFormat | 'case' | 'reproducer'

/** The settings of the Report tab. */
export interface Sharing {
  format: SharedFormat
  /** The Include and Hide boxes that the user has ticked or cleared for an export or a reproducer. */
  chosen: Partial<Inclusions>
  /** The same choices for a case. They are separate, because what is left out of a case is lost for good. */
  chosenForCase: Partial<Inclusions>
  /** The path and the settings with which the case was last saved, which the keyboard shortcut uses again. */
  lastSave: { path: string; include: Inclusions } | null
  /** The path to save the case to, which is null until the user names one. */
  casePath: string | null
  /** The message that describes the last save. */
  saved: string | null
  /** The edit of each note that was last saved into a case, keyed by the note's id. */
  savedEdits: Record<string, number> | null
}

export const useSharing = create<Sharing>(() => ({
  format: 'markdown',
  chosen: {},
  chosenForCase: {},
  lastSave: null,
  casePath: null,
  saved: null,
  savedEdits: null,
}))

export const hidingIn = ({ hidesKernels, hiddenWords }: Partial<Inclusions>): Partial<Inclusions> => ({
  ...(hidesKernels && { hidesKernels }),
  ...(hiddenWords && { hiddenWords }),
})

/**
 * Resets the choices when an input is added. What was safe to include for one input may not be for another, but
 * whatever was hidden stays hidden.
 */
export function withNewInput(sharing: Sharing): Sharing {
  const [chosen, chosenForCase] = [hidingIn(sharing.chosen), hidingIn({ ...sharing.chosenForCase })]
  return { ...sharing, chosen, chosenForCase, lastSave: null, saved: null }
}
