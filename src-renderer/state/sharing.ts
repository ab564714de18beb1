import { create } from 'zustand'
import type { ExportFormat } from '../../reports/export'
import type { Inclusions } from '../../reports/redaction'

export type SharedFormat = ExportFormat | 'case' | 'reproducer'

/** The settings of the Report tab. */
export interface Sharing {
  format: SharedFormat
  /** The Include and Hide boxes that the user has ticked or cleared for an export or a reproducer. */
  chosen: Partial<Inclusions>
  /** A case has its own, since what is left out of a case is gone for good. */
  chosenForCase: Partial<Inclusions>
  /** Where the case was last saved and with what, for the next save by key to do the same. */
  lastSave: { path: string; include: Inclusions } | null
  /** The path to save the case to, which is null until the user names one. */
  casePath: string | null
  /** What came of the last save. */
  saved: string | null
  /** By id, the edit of each note as it was last saved into a case. */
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

/** What was fit to share of one input need not be of another. What was to be hidden still is. */
export function withNewInput(sharing: Sharing): Sharing {
  const [chosen, chosenForCase] = [hidingIn(sharing.chosen), hidingIn({ ...sharing.chosenForCase })]
  return { ...sharing, chosen, chosenForCase, lastSave: null, saved: null }
}
