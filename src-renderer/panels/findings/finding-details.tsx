import type { ReactElement } from 'react'
import type { Finding } from '../../../analysis/model/findings'
import { listingOffset } from '../../../analysis/model/format'
import { witnessLines } from '../../../analysis/model/verified'
import { goTo } from '../../state/code'
import { showWitness } from '../../state/witness'
import { Link, Sign } from '../../ui/parts'
import { FindingReview } from '../notes/finding-review'
import './findings.css'

const MOST_LINKS = 24

/** Shows a link for each offset in `places`, which are hex strings or numbers. */
export function OffsetLinks({ functionId, places }: { functionId: string; places: (string | number)[] }): ReactElement {
  return (
    <span className="links mono">
      {places.slice(0, MOST_LINKS).map((offset) => (
        <Link key={offset} onClick={() => goTo(functionId, `0x${listingOffset(offset)}`)}>
          {listingOffset(offset)}
        </Link>
      ))}
      {places.length > MOST_LINKS && <span className="dim">and {places.length - MOST_LINKS} more</span>}
    </span>
  )
}

export function WitnessLink({ finding }: { finding: Finding }): ReactElement {
  return <Link onClick={() => showWitness(finding.functionId)}>Step through PTX and SASS</Link>
}

export function FindingDetails({ finding }: { finding: Finding }): ReactElement {
  const { severity, rule, message, functionId, offsets, related, advice } = finding
  return (
    <article className={`finding stack is-${severity}`}>
      <h3>
        <Sign kind={severity} /> {severity}: {rule} <OffsetLinks functionId={functionId} places={offsets} />
      </h3>
      <p>{message}</p>
      {related.slice(0, MOST_LINKS).map((item, index) => (
        <p key={index} className="hanging">
          <OffsetLinks functionId={functionId} places={[item.offset]} />
          <span className="dim">{item.message}</span>
        </p>
      ))}
      {witnessLines(finding).map((text) => (
        <p key={text} className="dim">
          {text}
        </p>
      ))}
      {finding.witness && (
        <p>
          <WitnessLink finding={finding} />
        </p>
      )}
      {advice.map((sentence) => (
        <p key={sentence} className="hanging">
          <span aria-hidden>→</span>
          {sentence}
        </p>
      ))}
      <FindingReview finding={finding} />
    </article>
  )
}
