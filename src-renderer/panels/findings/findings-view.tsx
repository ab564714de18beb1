import type { ReactElement } from 'react'
import type { Audit, Finding } from '../../../analysis/model/findings'
import { counted, grouped, listed, listingOffset } from '../../../analysis/model/format'
import type { Report } from '../../../analysis/model/report'
import { CommandButton } from '../../commands/command-button'
import { findingKey, useFindings } from '../../state/findings'
import { showFinding } from '../../state/navigation'
import { FunctionName, InputName } from '../../ui/names'
import { Facts, Sign } from '../../ui/parts'
import { type Column, Table } from '../../ui/table'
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
  {
    title: 'Rule',
    width: 'minmax(120px, 2fr)',
    cell: (finding) => (
      <>
        <FindingStatus finding={finding} /> {finding.rule}
      </>
    ),
  },
  {
    title: 'Function',
    width: 'minmax(130px, 3fr)',
    className: 'mono',
    cell: ({ functionName }) => <FunctionName name={functionName} />,
  },
  { title: 'In', width: 'minmax(100px, 2fr)', cell: ({ module }) => <InputName name={module} /> },
  { title: 'Target', width: '46px', cell: ({ arch }) => arch },
  {
    title: 'At',
    width: 'minmax(44px, 1fr)',
    className: 'mono',
    cell: ({ offsets }) => offsets.slice(0, 8).map(listingOffset).join(' '),
  },
  { title: 'Registers', width: 'minmax(60px, 1fr)', className: 'mono', cell: ({ registers }) => registers.join(' ') },
]

/** Lists the checks that ran and their blind spots, so that a result without findings can be judged. */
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

function coverageText({ coverage }: Audit, isWhole: boolean, unchecked: number): string {
  const { functions, instructions, unknownInstructions, unanalysedFunctions } = coverage
  const amount = `${counted(functions, 'function')}, ${counted(instructions, 'instruction')}`
  const gaps = [
    ...(unknownInstructions > 0 ? [`${grouped(unknownInstructions)} of those not decoded`] : []),
    ...(unanalysedFunctions > 0 ? [`${counted(unanalysedFunctions, 'function')} not analysed`] : []),
    ...(unchecked > 0 ? [`${counted(unchecked, 'function')} not checked at all`] : []),
  ]
  if (functions === 0) return 'Each function is checked as you open it.'
  if (gaps.length > 0) return `Checked only in part: ${amount}, with ${listed(gaps)}.`
  return isWhole ? `Checked all ${amount}.` : `Checked ${amount}, and each function as you open it.`
}

export function FindingsView({ report }: { report: Report }): ReactElement {
  const { findings, wholeCheck, unchecked, selected } = useFindings()
  const coverage = coverageText(report, wholeCheck === 'done', unchecked)
  return (
    <>
      <header className="toolbar">
        <span className="dim grow coverage">{coverage}</span>
        {wholeCheck === 'no' && <CommandButton id="audit" />}
      </header>
      <Table
        label="All findings"
        items={findings}
        columns={COLUMNS}
        keyOf={findingKey}
        initial={selected ? findings.indexOf(selected) : 0}
        onOpen={(finding) => void showFinding(finding)}
        details={(finding) => <FindingDetails finding={finding} />}
        empty="No findings. That does not clear the compiler: the checks have limits."
      />
      {report.checks.length > 0 && (
        <details className="table-details" open={findings.length === 0}>
          <summary>The checks, and what they cannot see</summary>
          <Checks audit={report} />
        </details>
      )}
    </>
  )
}
