import { create } from 'zustand'
import type { Fault } from '../../analysis/model/faults'
import type { Report } from '../../analysis/model/report'
import type { ReportId } from '../../src-main/engine/report-api'
import type { OpenRequest } from '../../src-main/engine/session'
import type { Example } from '../../src-main/server/launch'

/** The open inputs, and what the engine makes of them. */
interface Session {
  examples: Example[]
  request: OpenRequest
  /** Null while nothing is open, or the inputs are being explained. */
  report: Report | null
  /** What the engine knows that report by. */
  reportId: ReportId
  /** Which of the report's faults is shown. */
  faultIndex: number
  /** The functions that the user has chosen where a log fits several. */
  choices: string[]
  isOpening: boolean
}

export const useSession = create<Session>(() => ({
  examples: [],
  request: { files: [] },
  report: null,
  reportId: { task: 'inspect', options: {} },
  faultIndex: 0,
  choices: [],
  isOpening: true,
}))

export function faultOf({ report, faultIndex }: Session = useSession.getState()): Fault | null {
  return report?.faults[faultIndex] ?? null
}
