import { create } from 'zustand'
import type { FunctionId, WarpId } from '../../analysis/model/claims'
import type { BufferRef } from '../../analysis/views/history-details'
import type { Mark, Side } from '../../analysis/views/witness'

/** Two functions that the user has put side by side. */
export interface Comparison {
  functionId: FunctionId
  goodFunctionId: FunctionId
  /** True if the user has said which is the good one. */
  isSwapped: boolean
}

/** The kernel that the Verify tab shows, and the steps of its witness that the user has moved to. */
export interface WitnessPlace {
  functionId: FunctionId
  /** The mark whose thread is shown. The default is `parting`, where PTX and SASS first differ. */
  follows?: Mark
  /**
   * The selected step in the PTX and in the SASS, and the side that the keyboard moves. If null, the steps at the mark
   * in `follows` are selected.
   */
  steps: { ptx: number; sass: number; side: Side } | null
}

/**
 * What the user has chosen in the History tab. It applies only to the record `input` and the faulting warp `warpId`.
 */
export interface HistoryPlace {
  input: string
  warpId: WarpId | null
  stream: number | null
  /** The selected event's row. If null, the failed launch is selected. */
  row: number | null
  buffer: BufferRef | null
}

/** How the user has set up the panels. It is kept in a store, so that it survives when a panel is unmounted. */
export interface Views {
  /** The latest first. */
  comparisons: Comparison[]
  witness: WitnessPlace | null
  history: HistoryPlace | null
  marksRenaming: boolean
  sizeBy: 'line' | 'function'
  graphZoom: number
  functionFilter: string
  /** What is in the dialog for pasting. */
  pasteDraft: string
}

export const useViews = create<Views>(() => ({
  comparisons: [],
  witness: null,
  history: null,
  marksRenaming: false,
  sizeBy: 'line',
  graphZoom: 1,
  functionFilter: '',
  pasteDraft: '',
}))
