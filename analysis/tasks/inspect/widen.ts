import { combineAudits } from '../../checks/run-checks'
import type { FunctionId } from '../../model/claims'
import { gap } from '../../model/facts'
import type { Audit } from '../../model/findings'
import { counted } from '../../model/format'
import type { Report } from '../../model/report'
import { inWords } from '../../wording'
import { auditHeadline } from '../../wording/verdict'
import { passingFunctions } from '../../workspace/code/names'
import { isDump } from '../../workspace/inputs/input'
import type { Workspace } from '../../workspace/workspace'
import type { AuditReport } from '../audit/audit-report'
import { type CheckedCode, codeOutsideDumps } from './check-functions'

// An inspection checks only the code that a crash involves. The functions in this file add what was checked afterwards.
// They keep the first findings in their places, since claims cite them by number.

const functionsNamedIn = ({ findings, policies }: Audit): FunctionId[] =>
  [...findings, ...policies].map(({ functionId }) => functionId)

/** Whether the report's verdict is only about the static checks, and not about a crash or a hang. */
function isOfChecks({ inputs }: Workspace, report: Report): boolean {
  const tellsOfRun = inputs.some(
    (input) => isDump(input) || (input.log ?? input.mudmp ?? input.hostCore ?? input.savedCase),
  )
  return (
    report.faults.length + report.waits.length === 0 &&
    (!tellsOfRun || report.verdict.headline === auditHeadline(report))
  )
}

/** The functions that an inspection has checked. */
export function checkedIn(workspace: Workspace, report: Report): Set<FunctionId> {
  if (report.coverage.functions === 0) return new Set()
  const { faults, waits } = report
  const sites =
    faults.length > 0
      ? faults.map((each) => each.functionId ?? each.currentFunctionId)
      : waits.map((each) => each.functionId)
  const involved = sites.filter((id) => id !== null)
  const own = involved.length > 0 ? involved : codeOutsideDumps(workspace).map(({ id }) => id)
  return new Set([...own, ...functionsNamedIn(report)])
}

/** What a headline says after its count of findings, such as that a file could not be read. */
function caveatsOf(report: Report): string {
  const { headline } = report.verdict
  const lead = report.coverage.functions > 0 ? auditHeadline(report) : headline.split('; ')[0]!
  return headline.startsWith(lead) ? headline.slice(lead.length) : ''
}

/** Says whether the inputs have more than `checked` functions. It stops reading modules as soon as they do. */
function leavesCode({ catalog }: Workspace, checked: number): boolean {
  let count = 0
  return catalog.modules.some((module) => (count += passingFunctions(module).length) > checked)
}

export function withChecked(workspace: Workspace, report: Report, more: readonly CheckedCode[]): Report {
  if (more.length === 0) return report
  const { policies, coverage, checks } = combineAudits([report, ...more.map(({ audit }) => audit)])
  const added = more.flatMap(({ audit }) => audit.findings)
  const audit = { findings: [...report.findings, ...added], policies, coverage, checks }
  const verdict = isOfChecks(workspace, report)
    ? {
        headline:
          auditHeadline(audit) +
          (leavesCode(workspace, coverage.functions) ? '; the others are not checked yet' : '') +
          caveatsOf(report),
        ...inWords({ facts: [], gaps: [gap('noCrash', { wasChecked: true })] }),
      }
    : report.verdict
  return { ...report, ...audit, verdict }
}

export function withAudit(workspace: Workspace, report: Report, audit: AuditReport): Report {
  const warnings = [...new Set([...report.warnings, ...audit.warnings])]
  if (isOfChecks(workspace, report))
    return { ...audit, inputs: report.inputs, environment: report.environment, warnings }
  const known = new Set(functionsNamedIn(report))
  const isNew = ({ functionId }: { functionId: FunctionId }): boolean => !known.has(functionId)
  const { coverage, checks, scope } = audit
  if (scope.uncheckedFunctions > 0)
    warnings.push(`${counted(scope.uncheckedFunctions, 'function')} could not be checked`)
  return {
    ...report,
    findings: [...report.findings, ...audit.findings.filter(isNew)],
    policies: [...report.policies, ...audit.policies.filter(isNew)],
    coverage,
    checks,
    warnings,
  }
}
