import { create } from 'zustand'
import type { FunctionId } from '../../analysis/model/claims'
import { type Audit, bySeverity, type Finding, type PolicyUse } from '../../analysis/model/findings'
import { ask, recall, watchInputs } from '../engine/ask'
import { attempt, showTab } from './frame'
import { useSession } from './session'

/** What the checks have found so far: in the report, and in each function that was looked at since. */
interface Findings {
  /** The most severe first. */
  findings: Finding[]
  policies: PolicyUse[]
  /** The run that the first of them came from. */
  audit: Audit | null
  /** True once every function has been checked. */
  isWhole: boolean
  selected: Finding | null
}

export const useFindings = create<Findings>(() => ({
  findings: [],
  policies: [],
  audit: null,
  isWhole: false,
  selected: null,
}))

export function adoptAudit(audit: Audit, isWhole: boolean): void {
  useFindings.setState({
    findings: bySeverity(audit.findings),
    policies: audit.policies,
    audit,
    isWhole,
    selected: null,
  })
}

export function checkFunction(id: FunctionId): Promise<void> {
  const isKnown = (): boolean => {
    const { isWhole, findings, policies } = useFindings.getState()
    return isWhole || [...findings, ...policies].some(({ functionId }) => functionId === id)
  }
  return attempt(async () => {
    const isCurrent = watchInputs()
    const audit = isKnown() ? null : await ask('checkFunction', id)
    if (!audit || !isCurrent() || isKnown() || audit.findings.length + audit.policies.length === 0) return
    useFindings.setState(({ findings, policies }) => ({
      findings: bySeverity([...findings, ...audit.findings]),
      policies: [...policies, ...audit.policies],
    }))
  })
}

export function checkEverything(): Promise<void> {
  return attempt(async () => {
    const isCurrent = watchInputs()
    const reportId = { task: 'audit' } as const
    const audit = await recall('report', reportId)
    if (!isCurrent()) return
    adoptAudit(audit, true)
    // With no crash to explain, the audit's verdict is the better one.
    const { report } = useSession.getState()
    if (report?.faults.length === 0 && report.waits.length === 0) useSession.setState({ report: audit, reportId })
    showTab('findings')
  })
}
