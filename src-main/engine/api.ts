import type { InputSummary, Report } from '../../analysis/model/report'
import { summariseInput } from '../../analysis/workspace/inputs/input'
import { type AuditEngine, auditEngine } from './audit-engine'
import { type CaseApi, createCaseApi } from './case-api'
import { reportApi, type ReportApi } from './report-api'
import { reproducerApi, type ReproducerApi } from './reproducer-api'
import type { OpenRequest, Session } from './session'
import { type TriageEngine, triageEngine } from './triage-engine'
import { type VerifyEngine, verifyEngine } from './verify-engine'
import { createViewApi, type ViewApi } from './view-api'

/** All that the window, the browser and the command line can ask. Arguments and results are plain data. */
export interface EngineApi extends TriageEngine, AuditEngine, VerifyEngine, ViewApi, CaseApi, ReportApi, ReproducerApi {
  /** Replaces the open inputs. If one is unusable it rejects, and the earlier ones stay open. */
  open(request: OpenRequest): Promise<InputSummary[]>
}

export function createEngine(session: Session): EngineApi {
  const audits = auditEngine(session)
  const reports = reportApi(session, audits)
  const inspected = (): Promise<Report> => reports.report({ task: 'inspect', options: {} })
  return {
    open: async (request) => (await session.open(request)).inputs.map(summariseInput),
    ...audits,
    ...reports,
    ...reproducerApi(session, inspected),
    ...verifyEngine(session, inspected),
    ...triageEngine(session),
    ...createViewApi(session),
    ...createCaseApi(session),
  }
}
