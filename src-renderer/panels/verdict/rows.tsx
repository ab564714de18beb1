import type { ReactElement, ReactNode } from 'react'
import type { Claim, Evidence, Unknown } from '../../../analysis/model/claims'
import type { Candidate } from '../../../analysis/model/faults'
import type { Finding } from '../../../analysis/model/findings'
import { listingOffset } from '../../../analysis/model/format'
import type { Report } from '../../../analysis/model/report'
import { showEvidence, showFinding, threadOfClaim } from '../../state/navigation'
import { chooseCandidate } from '../../state/opening'
import { faultOf, useSession } from '../../state/session'
import { AboutThread, WithAddresses } from '../../ui/addresses'
import { InputName } from '../../ui/names'
import { ConfidenceTag, Link } from '../../ui/parts'
import { WitnessLink } from '../findings/finding-details'
import './verdict.css'

function evidenceText(evidence: Evidence, { findings, waits }: Report): string {
  switch (evidence.kind) {
    case 'instruction':
      return `at ${listingOffset(evidence.offset)}`
    case 'lane':
      return `lane ${evidence.lane}`
    case 'argument':
      return `argument ${evidence.index}`
    case 'finding':
      return findings[evidence.index]?.rule ?? 'finding'
    case 'wait':
      return waits[evidence.index]?.offset ? `threads at ${listingOffset(waits[evidence.index]!.offset!)}` : 'threads'
    case 'line':
      return `line ${evidence.line}`
  }
}

/** Shows one claim. With no report, the claim's inputs are not open, so its evidence gets no links. */
export function ClaimRow({
  claim,
  report,
  moreLinks,
  children,
}: {
  claim: Claim
  report: Report | null
  moreLinks?: ReactNode
  children?: ReactNode
}): ReactElement {
  const fault = useSession(faultOf)
  const thread = report && threadOfClaim(claim, report, fault)
  const miscompile = claim.evidence
    .map((each) => (each.kind === 'finding' ? report?.findings[each.index] : undefined))
    .find((finding) => finding?.witness)
  return (
    <li className={claim.isDetail ? 'dim' : undefined}>
      <ConfidenceTag confidence={claim.confidence} />
      <div>
        <p>
          {report ? (
            <AboutThread value={thread}>
              <WithAddresses text={claim.text} />
            </AboutThread>
          ) : (
            claim.text
          )}{' '}
          <span className="links">
            {report &&
              claim.evidence.map((evidence, index) => (
                <Link key={index} onClick={() => showEvidence(evidence, thread)} title="Show the evidence">
                  {evidenceText(evidence, report)}
                </Link>
              ))}
            {miscompile && <WitnessLink finding={miscompile} />}
            {moreLinks}
          </span>
        </p>
        {children}
      </div>
    </li>
  )
}

export function UnknownRow({ unknown: { what, because, remedy } }: { unknown: Unknown }): ReactElement {
  return (
    <li className="dim">
      <ConfidenceTag confidence={null} />
      <p>
        {what.charAt(0).toUpperCase() + what.slice(1)}, because {because}. {remedy}
      </p>
    </li>
  )
}

export function CandidateRow({ candidate }: { candidate: Candidate }): ReactElement {
  const { functionId, functionName, arch, module, instruction } = candidate
  return (
    <li>
      <span className="tag tag-unknown">fits</span>
      <p className="clip" title={`${functionName}\n${module}`}>
        <Link onClick={() => chooseCandidate(functionId)}>
          Choose {arch && `${arch} in `}
          <InputName name={module} />
        </Link>{' '}
        <code>{instruction}</code> <code className="dim">{functionName}</code>
      </p>
    </li>
  )
}

export function FindingRow({ finding }: { finding: Finding }): ReactElement {
  return (
    <li>
      <span className={`tag is-${finding.severity}`}>{finding.severity}</span>
      <p>
        {finding.message} <Link onClick={() => showFinding(finding)}>{finding.rule}</Link>{' '}
        {finding.witness && <WitnessLink finding={finding} />}
      </p>
    </li>
  )
}

export function WarningRow({ text }: { text: string }): ReactElement {
  return (
    <li>
      <span className="tag is-warning">warning</span>
      <p>{text}</p>
    </li>
  )
}
