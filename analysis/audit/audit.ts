import { checkFunction, combineAudits } from '../checks/run-checks'
import { ptxFor } from '../code/ptx-sources'
import { summariseInput } from '../inspect/inspect'
import { auditHeadline } from '../inspect/verdict'
import type { Audit } from '../report/findings'
import { type Report, SCHEMA_VERSION, UNKNOWN_ENVIRONMENT } from '../report/report'
import type { Workspace } from '../workspace'

/** Runs the checks on every function of the inputs. */
export async function audit(workspace: Workspace): Promise<Report> {
  const audits: Audit[] = []
  const warnings = new Set<string>()
  const { modules } = workspace.catalog
  for (const [done, module] of modules.entries()) {
    workspace.services.progress({ task: `Checking ${module.label}`, done, total: modules.length })
    const functions = module.functions()
    for (const [index, { sass, missing }] of (await workspace.loader.loadMany(functions)).entries()) {
      const fn = functions[index]!
      if (missing) warnings.add(missing.message)
      audits.push(checkFunction(sass, { place: workspace.placeOf(fn), ptx: ptxFor(workspace, fn) }))
    }
  }
  const combined = combineAudits(audits)
  return {
    schemaVersion: SCHEMA_VERSION,
    inputs: workspace.inputs.map(summariseInput),
    environment: UNKNOWN_ENVIRONMENT,
    verdict: { headline: auditHeadline(combined), claims: [], unknowns: [] },
    faults: [],
    waits: [],
    ...combined,
    warnings: [...warnings],
  }
}
