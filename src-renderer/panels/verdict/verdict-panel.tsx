import type { ReactElement } from 'react'
import type { Claim, Evidence, Unknown } from '../../../analysis/report/claims'
import type { Candidate } from '../../../analysis/report/faults'
import type { Report } from '../../../analysis/report/report'
import { showEvidence, showFault, showFinding, showFrame } from '../../state/navigation'
import { chooseCandidate, explainAgain } from '../../state/opening'
import { useSession } from '../../state/session'
import { ConfidenceTag, Link, Sign } from '../../ui/parts'
import { baseName, locationText, offsetText } from '../../ui/words'
import './verdict.css'

const MOST_FINDINGS = 3

function evidenceText(evidence: Evidence, { findings, waits }: Report): string {
  switch (evidence.kind) {
    case 'instruction':
      return `at ${offsetText(evidence.offset)}`
    case 'lane':
      return `lane ${evidence.lane}`
    case 'argument':
      return `argument ${evidence.index}`
    case 'finding':
      return findings[evidence.index]?.rule ?? 'finding'
    case 'wait':
      return waits[evidence.index]?.offset ? `threads at ${offsetText(waits[evidence.index]!.offset!)}` : 'threads'
    case 'line':
      return `line ${evidence.line}`
  }
}

function ClaimRow({ claim, report }: { claim: Claim; report: Report }): ReactElement {
  return (
    <li>
      <ConfidenceTag confidence={claim.confidence} />
      <p>
        {claim.text}{' '}
        <span className="links">
          {claim.evidence.map((evidence, index) => (
            <Link key={index} onClick={() => showEvidence(evidence)} title="Show the evidence">
              {evidenceText(evidence, report)}
            </Link>
          ))}
        </span>
      </p>
    </li>
  )
}

function UnknownRow({ unknown: { what, because, remedy } }: { unknown: Unknown }): ReactElement {
  return (
    <li className="dim">
      <ConfidenceTag confidence={null} />
      <p>
        {what.charAt(0).toUpperCase() + what.slice(1)}, because {because}. {remedy}
      </p>
    </li>
  )
}

function CandidateRow({ candidate }: { candidate: Candidate }): ReactElement {
  const { functionId, functionName, arch, module, instruction } = candidate
  return (
    <li>
      <span className="tag tag-unknown">fits</span>
      <p className="clip" title={`${functionName}\n${module}`}>
        <Link onClick={() => chooseCandidate(functionId)}>
          Choose {[arch, baseName(module)].filter(Boolean).join(' in ')}
        </Link>{' '}
        <code>{instruction}</code> <code className="dim">{functionName}</code>
      </p>
    </li>
  )
}

function FaultChooser({ report, faultIndex }: { report: Report; faultIndex: number }): ReactElement {
  return (
    <select
      className="field"
      aria-label="Fault"
      value={faultIndex}
      onChange={({ target }) => void showFault(Number(target.value))}
    >
      {report.faults.map(({ kind, exception, offset }, index) => (
        <option key={index} value={index}>
          {`Fault ${index + 1} of ${report.faults.length}: ${exception ?? kind}${offset ? ` at ${offsetText(offset)}` : ''}`}
        </option>
      ))}
    </select>
  )
}

export function VerdictPanel(): ReactElement {
  const { report, faultIndex, isOpening } = useSession()
  if (!report)
    return (
      <section className="verdict" aria-label="Verdict">
        <header>
          <h1 className="dim">
            {isOpening ? 'Looking for the cause…' : 'The inputs are open, and have not been explained.'}
          </h1>
          {!isOpening && <Link onClick={explainAgain}>Explain them</Link>}
        </header>
      </section>
    )

  const fault = report.faults[faultIndex]
  const { claims, unknowns } = fault && faultIndex > 0 ? fault : report.verdict
  const headline =
    fault && faultIndex > 0
      ? [fault.exception ?? fault.kind, fault.kernel?.name].filter(Boolean).join(' in ')
      : report.verdict.headline
  const frame = fault?.frames.find(({ text }) => text !== null) ?? fault?.frames.find(({ file }) => file !== null)
  // With no crash to explain, the findings are the answer.
  const worst = (['error', 'warning'] as const).flatMap((level) =>
    report.findings.filter(({ severity }) => severity === level),
  )
  const answers = fault || report.waits.length > 0 ? [] : worst.slice(0, MOST_FINDINGS)
  return (
    <section className="verdict" aria-label="Verdict">
      <header>
        <Sign kind={fault ? 'fault' : report.waits.length > 0 ? 'wait' : (worst[0]?.severity ?? 'note')} />
        <h1 className="clip" title={headline}>
          {headline}
        </h1>
        <span className="verdict-place clip">
          {frame && (
            <>
              {frame.functionId ? (
                <Link onClick={() => showFrame(frame)}>{locationText(frame)}</Link>
              ) : (
                locationText(frame)
              )}{' '}
              <code className="dim">{frame.text}</code>
            </>
          )}
        </span>
        {report.faults.length > 1 && <FaultChooser report={report} faultIndex={faultIndex} />}
      </header>
      <ul tabIndex={0} aria-label="What is known">
        {answers.map((finding, index) => (
          <li key={index}>
            <span className={`tag is-${finding.severity}`}>{finding.severity}</span>
            <p>
              {finding.message} <Link onClick={() => showFinding(finding)}>{finding.rule}</Link>
            </p>
          </li>
        ))}
        {claims.map((claim, index) => (
          <ClaimRow key={index} claim={claim} report={report} />
        ))}
        {unknowns.map((unknown, index) => (
          <UnknownRow key={index} unknown={unknown} />
        ))}
        {fault?.candidates.map((candidate) => (
          <CandidateRow key={candidate.functionId} candidate={candidate} />
        ))}
        {report.warnings.map((warning) => (
          <li key={warning}>
            <span className="tag is-warning">warning</span>
            <p>{warning}</p>
          </li>
        ))}
      </ul>
    </section>
  )
}
