import type { ReactElement } from 'react'
import type { Audit, Finding } from '../../../analysis/model/findings'
import { counted, grouped, listingOffset } from '../../../analysis/model/format'
import { CommandButton } from '../../commands/command-button'
import { useFindings } from '../../state/findings'
import { showFinding } from '../../state/navigation'
import { Facts, Sign } from '../../ui/parts'
import { type Column, Table } from '../../ui/table'
import { shortName } from '../../ui/words'
import { FindingStatus } from '../notes/finding-review'
import { FindingDetails } from './finding-details'

const COLUMNS: Column<Finding>[] = [
  {
    title: 'Severity',
    width: '72px',
    cell: ({ severity }) => (
      <>
        <Sign kind={severity} /> {severity}
      </>
    ),
  },
  { title: 'Rule', width: '160px', cell: ({ rule }) => rule },
  {
    title: 'Function',
    width: 'minmax(0, 3fr)',
    className: 'mono',
    cell: ({ functionName, module }) => (
      <span title={`${functionName}\n${module}`}>{shortName(functionName ?? 'unnamed code')}</span>
    ),
  },
  { title: 'Target', width: '52px', cell: ({ arch }) => arch },
  {
    title: 'At',
    width: 'minmax(44px, 1fr)',
    className: 'mono',
    cell: ({ offsets }) => offsets.slice(0, 8).map(listingOffset).join(' '),
  },
  { title: 'Registers', width: 'minmax(60px, 1fr)', className: 'mono', cell: ({ registers }) => registers.join(' ') },
  { title: 'Review', width: '68px', cell: (finding) => <FindingStatus finding={finding} /> },
]

/** A clean result says which checks ran, and what they could not see. */
function Checks({ audit: { checks, warnings = [] } }: { audit: Audit & { warnings?: string[] } }): ReactElement {
  return (
    <div className="stack checks">
      <Facts
        facts={checks.map(({ rule, blindSpots }) => [rule, blindSpots.join(' ') || 'Ran with no known blind spot.'])}
      />
      {warnings.map((warning) => (
        <p key={warning}>
          <Sign kind="warning" /> {warning}
        </p>
      ))}
    </div>
  )
}

export function FindingsView(): ReactElement {
  const { findings, audit, isWhole, selected } = useFindings()
  const { functions = 0, instructions = 0, unknownInstructions = 0 } = audit?.coverage ?? {}
  const amount = `${counted(functions, 'function')}, ${counted(instructions, 'instruction')}${unknownInstructions ? ` (${grouped(unknownInstructions)} unknown)` : ''}`
  return (
    <>
      <header className="toolbar">
        <span className="dim clip grow">
          {isWhole
            ? `Checked all ${amount}.`
            : functions > 0
              ? `Checked ${amount}, and each function as you open it.`
              : 'Each function is checked as you open it.'}
        </span>
        {!isWhole && <CommandButton id="audit" />}
      </header>
      <Table
        label="All findings"
        items={findings}
        columns={COLUMNS}
        initial={selected ? findings.indexOf(selected) : 0}
        onOpen={(finding) => void showFinding(finding)}
        details={(finding) => <FindingDetails finding={finding} />}
        empty="No findings. That does not clear the compiler: the checks have limits."
      />
      {audit && audit.checks.length > 0 && (
        <details className="table-details" open={findings.length === 0}>
          <summary>The checks, and what they cannot see</summary>
          <Checks audit={audit} />
        </details>
      )}
    </>
  )
}
