import { explainDump } from '../dump/explain-dump'
import type { Input } from '../inputs/input'
import type { FunctionId } from '../report/claims'
import { type InputSummary, type Report, SCHEMA_VERSION, UNKNOWN_ENVIRONMENT } from '../report/report'
import type { Workspace } from '../workspace'
import { checkFunctions } from './check-functions'
import { confirmDivergence } from './confirm-divergence'
import type { Explainer, Explanation } from './explanation'
import { attachSourceText } from './source-text'
import { attachCauses, verdictOf } from './verdict'

/** In order of how much their kind of input can tell, since the first fault is the one that the verdict is about. */
const EXPLAINERS: Explainer[] = [explainDump]

export function summariseInput({ name, formats, size }: Input): InputSummary {
  return { name, formats, size }
}

/** Joins the inputs, explains the crash, and runs the checks on the code involved. */
export async function inspect(workspace: Workspace): Promise<Report> {
  const explanations: Explanation[] = []
  for (const explain of EXPLAINERS)
    for (const input of workspace.inputs) {
      const explanation = await explain(input, workspace)
      if (explanation) explanations.push(explanation)
    }
  const faults = explanations.flatMap((each) => each.faults)
  const waits = explanations.flatMap((each) => each.waits)

  const sites =
    faults.length > 0
      ? faults.map((fault) => fault.functionId ?? fault.currentFunctionId)
      : waits.map((wait) => wait.functionId)
  const involved = [...new Set<FunctionId>(sites.filter((id) => id !== null))].map((id) =>
    workspace.catalog.function(id),
  )
  const { audit, ptxas, warnings } = await checkFunctions(workspace, involved)
  for (const fault of faults) attachCauses(fault, audit.findings)
  const verdict = verdictOf(explanations, audit)
  verdict.claims.push(...confirmDivergence(audit.findings, faults, waits))

  const sourceWarnings = attachSourceText(
    workspace,
    [...faults, ...waits].flatMap(({ frames }) => frames),
  )
  const damage = workspace.inputs.flatMap(({ name, damage = [] }) => damage.map((why) => `${name}: ${why}`))
  const environment = { ...UNKNOWN_ENVIRONMENT, ptxas }
  for (const explanation of [...explanations].reverse())
    Object.assign(environment, Object.fromEntries(Object.entries(explanation.environment).filter(([, value]) => value)))
  return {
    schemaVersion: SCHEMA_VERSION,
    inputs: workspace.inputs.map(summariseInput),
    environment,
    verdict,
    faults,
    waits,
    ...audit,
    warnings: [
      ...new Set([...explanations.flatMap((each) => each.warnings), ...damage, ...warnings, ...sourceWarnings]),
    ],
  }
}
