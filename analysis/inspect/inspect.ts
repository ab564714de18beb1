import { InputError } from '../../parsers/errors'
import { combineAudits } from '../checks/run-checks'
import { explainDump } from '../dump/explain-dump'
import { explainSalvage } from '../dump/explain-salvage'
import { explainHostCore } from '../host-core/explain-host-core'
import { damageIn, type Input } from '../inputs/input'
import { explainLog } from '../logs/explain-log'
import { mergeFaults } from '../logs/merge-faults'
import { withNamedPlace } from '../logs/named-place'
import { explainMudmp } from '../mudmp/explain-mudmp'
import type { FunctionId } from '../report/claims'
import { type InputSummary, type Report, SCHEMA_VERSION, UNKNOWN_ENVIRONMENT } from '../report/report'
import type { Workspace } from '../workspace'
import { checkFunctions } from './check-functions'
import { confirmDivergence } from './confirm-divergence'
import type { Explainer, Explanation, InspectOptions } from './explanation'
import { savedReport } from './saved-report'
import { attachSourceText } from './source-text'
import { attachCauses, verdictOf } from './verdict'

/** In order of how much their kind of input can tell, since the first fault is the one that the verdict is about. */
const EXPLAINERS: Explainer[] = [explainDump, explainSalvage, explainMudmp, explainLog, explainHostCore]

export function summariseInput({ name, formats, size, incomplete }: Input): InputSummary {
  return { name, formats, size, ...(incomplete && { incomplete }) }
}

/** Joins the inputs, explains the crash, and runs the checks on the code involved. */
export function inspect(workspace: Workspace, options: InspectOptions = {}): Promise<Report> {
  return makeReport(workspace, options, checkFunctions)
}

/** The same without the checks, for when there are hundreds of crashes. */
export function explainCrash(workspace: Workspace): Promise<Report> {
  return makeReport(workspace, {}, async () => ({ audit: combineAudits([]), ptxas: null, warnings: [] }))
}

async function makeReport(
  workspace: Workspace,
  options: InspectOptions,
  check: typeof checkFunctions,
): Promise<Report> {
  const saved = savedReport(workspace, options)
  if (saved) return saved
  const explanations: Explanation[] = []
  for (const explain of EXPLAINERS)
    for (const input of workspace.inputs) {
      const explanation = await explain(input, workspace, options).catch((error: unknown) => {
        throw error instanceof InputError && !error.message.startsWith(input.name) ? error.about(input.name) : error
      })
      if (explanation) explanations.push(explanation)
    }
  const faults = await withNamedPlace(workspace, mergeFaults(explanations.flatMap((each) => each.faults)), options)
  const mudmp = explanations.flatMap((each) => each.mudmp ?? [])
  const hostCrashes = explanations.flatMap((each) => each.hostCrash ?? [])
  const waits = explanations.flatMap((each) => each.waits)

  const sites =
    faults.length > 0
      ? faults.map((fault) => fault.functionId ?? fault.currentFunctionId)
      : waits.map((wait) => wait.functionId)
  const involved = [...new Set<FunctionId>(sites.filter((id) => id !== null))].map((id) =>
    workspace.catalog.function(id),
  )
  const { audit, ptxas, warnings } = await check(workspace, involved)
  for (const fault of faults) attachCauses(fault, audit.findings)
  const verdict = verdictOf(faults[0], explanations, audit)
  verdict.claims.push(...confirmDivergence(audit.findings, faults, waits))

  const sourceWarnings = attachSourceText(
    workspace,
    [...faults, ...waits].flatMap(({ frames }) => frames),
  )
  const damage = [...workspace.inputs.flatMap(damageIn), ...workspace.catalog.modules.flatMap((each) => each.losses())]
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
    ...(mudmp.length > 0 && { mudmp }),
    ...(hostCrashes.length > 0 && { hostCrashes }),
    ...audit,
    warnings: [
      ...new Set([...damage, ...explanations.flatMap((each) => each.warnings), ...warnings, ...sourceWarnings]),
    ],
  }
}
