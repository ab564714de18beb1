import type { Explanation } from '../explain/explanation'
import { claim } from '../model/claims'
import type { Fault } from '../model/faults'
import type { Audit, Finding } from '../model/findings'
import { counted, FAULT_TITLES } from '../model/format'
import type { Verdict } from '../model/report'

/** A finding on the faulting instruction is its cause, and comes before everything else that is said. */
export function attachCauses(fault: Fault, findings: readonly Finding[]): void {
  // An undefined register is how a more specific fault, such as a broken cache policy, shows itself.
  const isSymptom = ([, { rule }]: [number, Finding]): number => Number(rule === 'undefined-register')
  const specificFirst = [...findings.entries()].sort((a, b) => isSymptom(a) - isSymptom(b))
  const causes = specificFirst.flatMap(([index, finding]) => {
    const sitsOnFault = finding.functionId === fault.functionId && finding.offsets.includes(fault.offset ?? '')
    if (!sitsOnFault || finding.severity === 'note') return []
    const confidence = finding.severity === 'error' ? 'derived' : 'suspected'
    return [claim(confidence, finding.message, { kind: 'finding', index })]
  })
  fault.claims.unshift(...causes)
}

export function faultHeadline({ kind, kernel, source, offset, exception, frames }: Fault): string {
  if (source === 'host-core') {
    const title = kind === 'other' ? exception : `${FAULT_TITLES[kind]} (${exception})`
    return `${title} on the host${frames[0]?.function ? `, in ${frames[0].function}` : ''}`
  }
  if (source === 'user') return `Offset ${offset} in ${kernel?.name}`
  return kernel ? `${FAULT_TITLES[kind]} in ${kernel.name}` : FAULT_TITLES[kind]
}

export function auditHeadline({ findings, coverage }: Audit): string {
  const counts = (['error', 'warning', 'note'] as const)
    .map((severity) => ({ severity, count: findings.filter((finding) => finding.severity === severity).length }))
    .filter(({ count }) => count > 0)
    .map(({ severity, count }) => counted(count, severity))
  return `${counts.join(', ') || 'No findings'} in ${counted(coverage.functions, 'function')}`
}

export function verdictOf(fault: Fault | undefined, explanations: readonly Explanation[], audit: Audit): Verdict {
  if (fault) return { headline: faultHeadline(fault), claims: fault.claims, unknowns: fault.unknowns }

  let earlierWaits = 0
  for (const { verdict, waits } of explanations) {
    if (verdict) return shiftWaitEvidence(verdict, earlierWaits)
    earlierWaits += waits.length
  }

  const wasChecked = audit.coverage.functions > 0
  return {
    headline: wasChecked ? auditHeadline(audit) : 'No crash in these inputs',
    claims: [],
    unknowns: [
      {
        what: 'where a crash happened',
        because: 'the inputs hold code, and no dump or log of a crash',
        remedy: wasChecked
          ? 'Open one beside them.'
          : 'Open one beside them, or check all their code with "faultline audit".',
      },
    ],
  }
}

function shiftWaitEvidence(verdict: Verdict, by: number): Verdict {
  const claims = verdict.claims.map((each) => ({
    ...each,
    evidence: each.evidence.map((item) => (item.kind === 'wait' ? { ...item, index: item.index + by } : item)),
  }))
  return { ...verdict, claims }
}
