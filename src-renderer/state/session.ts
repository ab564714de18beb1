import { create } from 'zustand'
import type { Fault } from '../../analysis/model/faults'
import type { Report } from '../../analysis/model/report'
import type { ReportId } from '../../src-main/engine/report-api'
import type { OpenRequest } from '../../src-main/engine/session'
import type { InputLayout } from '../../src-main/engine/view-api'
import type { Example } from '../../src-main/server/launch'
import type { PageFile } from '../engine/upload'

export type PageRequest = Omit<OpenRequest, 'files'> & { files: PageFile[] }

/** The open inputs, and what the engine makes of them. */
interface Session {
  examples: Example[]
  request: PageRequest
  layout: InputLayout[]
  /** Null while nothing is open, or the inputs are being explained. */
  report: Report | null
  /** The id by which the engine knows that report. An export asks for the same id, so that it matches the window. */
  reportId: ReportId & { task: 'inspect' }
  /** Which of the report's faults is shown. */
  faultIndex: number
  /** The names of the files that have been rebuilt since they were opened. */
  changed: string[]
  isOpening: boolean
}

export const useSession = create<Session>(() => ({
  examples: [],
  request: { files: [] },
  layout: [],
  report: null,
  reportId: { task: 'inspect', options: {} },
  faultIndex: 0,
  changed: [],
  isOpening: true,
}))

export function faultOf({ report, faultIndex }: Session = useSession.getState()): Fault | null {
  return report?.faults[faultIndex] ?? null
}
