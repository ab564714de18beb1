import type { ReactElement } from 'react'
import { briefHeadline } from '../../../analysis/model/brief-name'
import { listingOffset, sourcePlace } from '../../../analysis/model/format'
import { frameToShow } from '../../../analysis/model/host-frames'
import type { Report } from '../../../analysis/model/report'
import { showFailedLaunch, showFrame, switchFault } from '../../state/navigation'
import { explainAgain } from '../../state/opening'
import { useSession } from '../../state/session'
import { recordsIn } from '../../state/tabs'
import { inThread, threadOf } from '../../state/thread'
import { Link, Sign } from '../../ui/parts'
import { CauseTerms } from './cause-terms'
import { CandidateRow, ClaimRow, FindingRow, UnknownRow, WarningRow } from './rows'
import { TensorPicture } from './tensor-picture'

const MOST_FINDINGS = 3

function FaultChooser({ report, faultIndex }: { report: Report; faultIndex: number }): ReactElement {
  return (
    <select
      className="field"
      aria-label="Fault"
      value={faultIndex}
      onChange={({ target }) => void switchFault(Number(target.value))}
    >
      {report.faults.map(({ kind, exception, offset }, index) => (
        <option key={index} value={index}>
          {`Fault ${index + 1} of ${report.faults.length}: ${exception ?? kind}${offset ? ` at ${listingOffset(offset)}` : ''}`}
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
  const frame = frameToShow(fault?.frames ?? []) ?? fault?.frames.find(({ file }) => file !== null)
  // With no crash to explain, the findings are the answer.
  const worst = (['error', 'warning'] as const).flatMap((level) =>
    report.findings.filter(({ severity }) => severity === level),
  )
  const answers = fault || report.waits.length > 0 ? [] : worst.slice(0, MOST_FINDINGS)
  const lead = fault?.cause || report.waits.length > 0 ? claims[0] : undefined
  const isInHistory = recordsIn(report).length > 0 && ['freed', 'overrun'].includes(fault?.cause?.kind ?? '')
  return (
    <section className="verdict" aria-label="Verdict">
      <header>
        <Sign kind={fault ? 'fault' : report.waits.length > 0 ? 'wait' : (worst[0]?.severity ?? 'note')} />
        <h1 className="clip" title={headline}>
          {briefHeadline(headline, (fault ?? report.waits[0])?.kernel)}
        </h1>
        <span className="verdict-place clip">
          {frame && (
            <>
              {frame.functionId ? (
                <Link onClick={() => inThread(threadOf(fault), () => showFrame(frame))}>{sourcePlace(frame)}</Link>
              ) : (
                sourcePlace(frame)
              )}{' '}
              <code className="dim">{frame.text}</code>
            </>
          )}
        </span>
        {report.faults.length > 1 && <FaultChooser report={report} faultIndex={faultIndex} />}
      </header>
      <div className="verdict-body">
        <div className="grow">
          {lead && (
            <ul className="cause" aria-label="The cause">
              <ClaimRow
                claim={lead}
                report={report}
                moreLinks={isInHistory && <Link onClick={showFailedLaunch}>Show it in History</Link>}
              >
                {fault?.cause && <CauseTerms key={faultIndex} fault={fault} cause={fault.cause} />}
              </ClaimRow>
            </ul>
          )}
          <ul tabIndex={0} aria-label="What is known">
            {answers.map((finding, index) => (
              <FindingRow key={index} finding={finding} />
            ))}
            {claims
              .filter((claim) => claim !== lead)
              .map((claim, index) => (
                <ClaimRow key={index} claim={claim} report={report} />
              ))}
            {unknowns.map((unknown, index) => (
              <UnknownRow key={index} unknown={unknown} />
            ))}
            {fault?.candidates.map((candidate) => (
              <CandidateRow key={candidate.functionId} candidate={candidate} />
            ))}
            {report.warnings.map((warning) => (
              <WarningRow key={warning} text={warning} />
            ))}
          </ul>
        </div>
        {fault?.tensorMap && <TensorPicture map={fault.tensorMap} warpId={fault.warpId} />}
      </div>
    </section>
  )
}
