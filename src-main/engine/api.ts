import type { InspectOptions } from '../../analysis/explain/explanation'
import { inspect, summariseInput } from '../../analysis/tasks/inspect/inspect'
import type { InputSummary, Report } from '../../analysis/model/report'
import { type AuditEngine, auditEngine } from './audit-engine'
import { type CaseApi, createCaseApi } from './case-api'
import type { OpenRequest, Session } from './session'
import { type TriageEngine, triageEngine } from './triage-engine'
import { createViewApi, type ViewApi } from './view-api'

/** All that the window, the browser and the command line can ask. Arguments and results are plain data. */
export interface EngineApi extends TriageEngine, AuditEngine, ViewApi, CaseApi {
  /** Replaces the open inputs. If one is unusable it rejects, and the earlier ones stay open. */
  open(request: OpenRequest): Promise<InputSummary[]>
  inspect(options?: InspectOptions): Promise<Report>
}

export function createEngine(session: Session): EngineApi {
  return {
    open: async (request) => (await session.open(request)).inputs.map(summariseInput),
    inspect: async (options) => inspect(await session.workspace(), options),
    ...auditEngine(session),
    ...triageEngine(session),
    ...createViewApi(session),
    ...createCaseApi(session),
  }
}
