import { InputError } from '../../../parsers/errors'
import { present } from '../../../parsers/lazy'
import { combineAudits } from '../../checks/run-checks'
import { helperFacts } from '../../explain/compiler-helpers'
import { explainDump, explainSalvage } from '../../explain/cuda/explain-dump'
import type { Explainer, Explanation, InspectOptions } from '../../explain/explanation'
import { confirmDivergence, withFindings } from '../../explain/findings'
import { explainHostCore } from '../../explain/host/explain-host-core'
import { explainLog } from '../../explain/logs/explain-log'
import { mergeFaults } from '../../explain/logs/merge-faults'
import { byWhatTheyTell, withPrintedLinesInTraps } from '../../explain/logs/order-faults'
import { explainMudmp } from '../../explain/mudmp/explain-mudmp'
import { lendRecordedMemory } from '../../explain/record/recorded-memory'
import { withRecordedOutcome, withRecords } from '../../explain/record/with-records'
import { type Evidence, type FunctionId, renumber, withFirstNumber } from '../../model/claims'
import { combined, type Fact, gap } from '../../model/facts'
import type { Fault } from '../../model/faults'
import type { Audit } from '../../model/findings'
import { counted } from '../../model/format'
import { type Report, UNKNOWN_ENVIRONMENT, type Verdict } from '../../model/report'
import { SCHEMA_VERSION } from '../../model/schema-version'
import { inWords, wordFault } from '../../wording'
import { say } from '../../wording/phrasebook'
import { auditHeadline, faultHeadline, HEADLINES } from '../../wording/verdict'
import { attachSourceText } from '../../workspace/code/frames'
import { damageIn, isDump, summariseInput } from '../../workspace/inputs/input'
import { RECORD_FORMAT } from '../../workspace/inputs/records'
import type { Workspace } from '../../workspace/workspace'
import { checkFunctions } from './check-functions'
import { withNamedPlace } from './named-place'

/**
 * The explainers come in order of how much their kind of input can tell, since the verdict is about the first fault.
 */
const EXPLAINERS: Explainer[] = [explainDump, explainSalvage, explainMudmp, explainLog, explainHostCore]

/** Joins the inputs, explains the crash, and runs the checks on the code involved. */
export function inspect(workspace: Workspace, options: InspectOptions = {}): Promise<Report> {
  return makeReport(workspace, options, checkFunctions)
}

/** Explains the crash without running the checks, for when there are hundreds of crashes. */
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
  lendRecordedMemory(workspace)
  const explanations: Explanation[] = []
  for (const explain of EXPLAINERS)
    for (const input of workspace.inputs.flatMap((each) => each.savedCase?.logs ?? each)) {
      const explanation = await explain(input, workspace, options).catch((error: unknown) => {
        throw error instanceof InputError && !error.message.startsWith(input.name) ? error.about(input.name) : error
      })
      if (explanation) explanations.push(explanation)
    }
  const reported = withPrintedLinesInTraps(byWhatTheyTell(explanations.flatMap((each) => each.faults)))
  const recorded = await withRecords(
    workspace,
    await withNamedPlace(workspace, mergeFaults(reported), options),
    explanations.flatMap((each) => each.waits),
  )
  const explained = recorded.faults
  const mudmp = explanations.flatMap((each) => each.mudmp ?? [])
  const hostCrashes = explanations.flatMap((each) => each.hostCrash ?? [])
  const waits = [...explanations, recorded].flatMap((each) => each.waits)

  const sites =
    explained.length > 0
      ? explained.map((fault) => fault.functionId ?? fault.currentFunctionId)
      : waits.map((wait) => wait.functionId)
  const involved = [...new Set<FunctionId>(sites.filter((id) => id !== null))].map((id) =>
    workspace.catalog.function(id),
  )
  const { audit, ptxas, warnings } = await check(workspace, involved, explained)
  const confirmed = confirmDivergence(audit.findings, explained, waits)
  // A record has the host stack of the launch itself, so it is preferred. A log only has the stack where the error was
  // noticed.
  const context = explained[0]?.launchedFrom ? null : (explanations.find((each) => each.context)?.context ?? null)
  const beside = explanations.flatMap((each) => each.besideFault ?? [])
  const faults = explained.map((fault, nth) =>
    wordFault(
      combined(
        withFindings(fault, audit.findings),
        { facts: helperFacts(fault) },
        ...(nth === 0 ? [{ facts: [...confirmed, ...beside] }, context] : []),
      ),
    ),
  )
  const verdict = verdictOf(faults[0], withRecordedOutcome(explanations, recorded), audit, confirmed)
  const hostSignal = faults.length === 0 ? explanations.find((each) => each.hostSignal)?.hostSignal : undefined
  const died = hostSignal && waits.length === 0 ? [`the host process got ${hostSignal}`] : []
  if (faults.length === 0) verdict.headline = [verdict.headline, ...died, ...whatIsMissing(workspace)].join('; ')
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
    ...(hostSignal && { hostSignal }),
    ...audit,
    warnings: [
      ...new Set([
        ...damage,
        ...[...explanations, recorded].flatMap((each) => each.warnings),
        ...warnings,
        ...sourceWarnings,
      ]),
    ],
  }
}

/** Lists what could not be read, since a fault that was not found may be in there. */
function whatIsMissing({ inputs }: Workspace): string[] {
  const unread = inputs.flatMap((input) => input.unread ?? []).length
  return present([
    inputs.some(({ dump }) => dump?.tree.isDamaged) && 'the dump is damaged',
    inputs.some(({ formats, record }) => formats.includes(RECORD_FORMAT.name) && !record) && 'a record is damaged',
    unread > 0 && `${counted(unread, 'file')} could not be read`,
  ])
}

function verdictOf(
  fault: Fault | undefined,
  explanations: readonly Explanation[],
  audit: Audit,
  confirmed: Fact[],
): Verdict {
  if (fault) return { headline: faultHeadline(fault), claims: fault.claims, unknowns: fault.unknowns }
  let earlierWaits = 0
  const shifted = (item: Evidence): Evidence =>
    item.kind === 'wait' ? { ...item, index: item.index + earlierWaits } : item
  for (const { outcome, waits } of explanations) {
    const facts = outcome?.facts.map((each) => ({ ...each, evidence: each.evidence.map(shifted) })) ?? []
    if (outcome)
      return { headline: say(HEADLINES, outcome.headline), ...inWords({ ...outcome, facts: [...facts, ...confirmed] }) }
    earlierWaits += waits.length
  }
  const wasChecked = audit.coverage.functions > 0
  const headline = wasChecked ? auditHeadline(audit) : 'No crash in these inputs'
  return { headline, ...inWords({ facts: [], gaps: [gap('noCrash', { wasChecked })] }) }
}

/**
 * Gives the report that the first case among the inputs was saved with. It is not computed again, since a case keeps
 * only part of a dump.
 */
function savedReport({ inputs, catalog }: Workspace, { pc, choose = [] }: InspectOptions): Report | null {
  const input = inputs.find(({ savedCase }) => savedCase)
  if (!input?.savedCase) return null
  // A case that was made from logs keeps everything that its report used, so the report can be redone with added code.
  const hasMoreCode = catalog.modules.some((module) => module.input !== input)
  if (input.savedCase.logs.some(({ log }) => log) && (hasMoreCode || choose.length > 0)) return null
  const firstModule = catalog.modules.findIndex((module) => module.input === input)
  const report = renumber(input.savedCase.report, {
    function: (id) => withFirstNumber(id, (module) => module + firstModule),
    warp: (id) => withFirstNumber(id, (nth) => nth + inputs.indexOf(input)),
  })
  const passedOver = inputs
    .filter(
      (other) => other !== input && (isDump(other) || (other.savedCase ?? other.log ?? other.mudmp ?? other.hostCore)),
    )
    .map(({ name }) => name)
  const warnings = [...passedOver, ...(pc === undefined ? [] : [pc])].map(
    (what) => `${what} is not explained, since ${input.name} is a case and shows the report that it was saved with`,
  )
  return { ...report, warnings: [...report.warnings, ...warnings] }
}
