import { create } from 'zustand'
import type { TriageReport } from '../../analysis/model/triage'
import { ask } from '../engine/ask'
import type { PageFile } from '../engine/upload'
import { useFrame } from './frame'

/** The result of a triage. It is kept while its members are opened, so that the user can come back to it. */
export interface Triage {
  report: TriageReport | null
  /** The files and folders that were triaged. */
  files: PageFile[]
  group: number
}

export const useTriage = create<Triage>(() => ({ report: null, files: [], group: 0 }))

export async function runTriage(files: PageFile[]): Promise<void> {
  useTriage.setState({ report: await ask('triage', { files }), files, group: 0 })
  useFrame.setState({ showsTriage: true, problem: null })
}

export function toggleTriage(): void {
  useFrame.setState(({ showsTriage }) => ({ showsTriage: !showsTriage }))
}

/** Finds the file of a triage member. A member's name is its path, unless it was uploaded. */
export function fileOfMember(input: string): PageFile {
  return useTriage.getState().files.find(({ name }) => name === input) ?? { path: input }
}
