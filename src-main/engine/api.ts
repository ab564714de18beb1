import type { InputSummary } from '../../analysis/model/report'
import { summariseInput } from '../../analysis/tasks/inspect/inspect'
import { type AuditEngine, auditEngine } from './audit-engine'
import { type CaseApi, createCaseApi } from './case-api'
import { reportApi, type ReportApi } from './report-api'
import type { OpenRequest, Session } from './session'
import { type TriageEngine, triageEngine } from './triage-engine'
import { createViewApi, type ViewApi } from './view-api'

/** All that the window, the browser and the command line can ask. Arguments and results are plain data. */
export interface EngineApi extends TriageEngine, AuditEngine, ViewApi, CaseApi, ReportApi {
  /** Replaces the open inputs. If one is unusable it rejects, and the earlier ones stay open. */
  open(request: OpenRequest): Promise<InputSummary[]>
}

export function createEngine(session: Session): EngineApi {
  const audits = auditEngine(session)
  return {
    open: async (request) => (await session.open(request)).inputs.map(summariseInput),
    ...audits,
    ...reportApi(session, audits),
    ...triageEngine(session),
    ...createViewApi(session),
    ...createCaseApi(session),
  }
}
