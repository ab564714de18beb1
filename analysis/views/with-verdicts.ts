import { present } from '../../parsers/lazy'
import type { Verified } from '../model/findings'
import { counted } from '../model/format'
import type { Report } from '../model/report'
import { mergeVerified, verifyHeadline } from '../model/verified'
import type { VerifiedBatch } from '../tasks/verify/verify-worker'
import { auditHeadline } from '../wording/verdict'

const RULE = 'wrong-value'

const uncapitalised = (text: string): string => text.charAt(0).toLowerCase() + text.slice(1)

/**
 * Adds the results of `verify` to the headline of a report without a crash. A difference comes first, whereas agreement
 * comes after what the other checks found.
 */
function headlineWith(report: Report, verified: readonly Verified[], damaged: number): string {
  const own = verifyHeadline(verified, damaged).split('; ')
  const differs = verified.some(({ outcome }) => outcome === 'differs')
  // The headline of a saved case may already mention verified kernels. Those clauses are replaced.
  const outdated = [
    ...own,
    ...(report.verified ? verifyHeadline(report.verified).split('; ') : []),
    ...(differs && report.findings.length === 0 ? auditHeadline(report).split('; ', 1) : []),
  ].map(uncapitalised)
  const others = report.verdict.headline.split('; ').filter((clause) => !outdated.includes(uncapitalised(clause)))
  const [first, ...rest] = differs ? [...own, ...others] : [...others, ...own]
  return [first!.charAt(0).toUpperCase() + first!.slice(1), ...rest.map(uncapitalised)].join('; ')
}

/** Adds the kernels that the user has verified. The report's own findings keep their places, as claims cite them by number. */
export function withVerdicts(report: Report, { verdicts, damage }: VerifiedBatch): Report {
  const verified = mergeVerified(
    report,
    verdicts.map((each) => each.verified),
  )
  const taken = new Set(verified)
  const findings = present(verdicts.map((each) => taken.has(each.verified) && each.finding))
  const lost = new Set(damage.map(({ message }) => message))
  const compared = counted(verified.filter(({ outcome }) => outcome !== 'unchecked').length, 'kernel')
  const isOfCrash = report.faults.length + report.waits.length > 0
  return {
    ...report,
    verdict: isOfCrash ? report.verdict : { ...report.verdict, headline: headlineWith(report, verified, lost.size) },
    findings: [...report.findings, ...findings],
    checks: [
      ...report.checks.filter(({ rule }) => rule !== RULE),
      { rule: RULE, blindSpots: [`It compared only ${compared}, on some launches, so agreement is no proof.`] },
    ],
    verified,
    warnings: [...new Set([...report.warnings, ...lost])],
  }
}
