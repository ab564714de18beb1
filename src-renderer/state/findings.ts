import { create } from 'zustand'
import type { FunctionId } from '../../analysis/model/claims'
import { bySeverity, type Finding, type PolicyUse } from '../../analysis/model/findings'
import type { Report } from '../../analysis/model/report'
import type { ReportId } from '../../src-main/engine/report-api'
import { ask, watchInputs } from '../engine/ask'
import { attempt } from './frame'
import { useSession } from './session'

/** The report's findings, as the lists show them. The report grows with each function that is checked. */
interface Findings {
  /** The most severe first. */
  findings: Finding[]
  policies: PolicyUse[]
  /** `asked` while the check of every function is under way. */
  wholeCheck: 'no' | 'asked' | 'done'
  /** How many functions that check had to leave out. */
  unchecked: number
  selected: Finding | null
}

export const useFindings = create<Findings>(() => ({
  findings: [],
  policies: [],
  wholeCheck: 'no',
  unchecked: 0,
  selected: null,
}))

export const findingKey = ({ functionId, rule, offsets, registers }: Finding): string =>
  [functionId, rule, offsets[0], ...registers].join(' ')

export function adoptReport(report: Report, reportId: ReportId & { task: 'inspect' }): void {
  const findings = bySeverity(report.findings)
  useFindings.setState(({ selected }) => ({
    findings,
    policies: report.policies,
    selected: findings.find((each) => selected && findingKey(each) === findingKey(selected)) ?? null,
  }))
  useSession.setState({ report, reportId })
}

let queue = Promise.resolve()

type Additions = Pick<ReportId & { task: 'inspect' }, 'checked' | 'verified'>

/**
 * Extends the report with more checked or verified functions. Calls are queued, since each builds on the previous one's
 * result. `next` returns null if there is nothing to add.
 */
export function widen(next: (present: Additions) => Additions | null): Promise<void> {
  const isCurrent = watchInputs()
  async function work(): Promise<void> {
    const { report: shown, reportId: shownId } = useSession.getState()
    const additions = shown && isCurrent() && next(shownId)
    if (!additions) return
    const reportId = { ...shownId, ...additions }
    const report = await ask('report', reportId)
    const unchecked = additions.checked === 'all' ? await ask('uncheckedFunctions') : null
    if (!isCurrent() || useSession.getState().reportId !== shownId) return
    // The faults and the waits are as before, so the panels that show them need not be drawn again.
    adoptReport({ ...report, faults: shown.faults, waits: shown.waits }, reportId)
    if (unchecked !== null) useFindings.setState({ wholeCheck: 'done', unchecked })
  }
  const done = queue.then(work)
  queue = done.catch(() => {})
  return done
}

export function checkFunction(id: FunctionId): Promise<void> {
  function withFunction({ checked = [], verified = [] }: Additions): Additions | null {
    const { faults, findings, policies } = useSession.getState().report!
    // A finding from `verify` does not mean that the other checks have run on that kernel.
    const fromChecks = findings.filter(({ witness, functionId }) => !witness || !verified.includes(functionId))
    const isKnown = [...faults, ...fromChecks, ...policies].some(({ functionId }) => functionId === id)
    return checked === 'all' || checked.includes(id) || isKnown ? null : { checked: [...checked, id] }
  }
  return attempt(() => widen(withFunction))
}

export async function checkEverything(): Promise<void> {
  const isCurrent = watchInputs()
  useFindings.setState({ wholeCheck: 'asked' })
  await attempt(() => widen(() => ({ checked: 'all' })))
  if (isCurrent() && useFindings.getState().wholeCheck === 'asked') useFindings.setState({ wholeCheck: 'no' })
}
