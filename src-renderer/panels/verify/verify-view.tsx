import { type ReactElement, useMemo } from 'react'
import type { Verified } from '../../../analysis/model/findings'
import type { Report } from '../../../analysis/model/report'
import { reachText, verifyHeadline } from '../../../analysis/model/verified'
import { CommandButton } from '../../commands/command-button'
import { useCode } from '../../state/code'
import { useFunctions } from '../../state/functions'
import { useHasSeveralBuilds } from '../../state/names'
import { useVerifying } from '../../state/verifying'
import { useViews } from '../../state/views'
import { shownKernel, showWitness } from '../../state/witness'
import { List } from '../../ui/list'
import { FunctionName, InputName } from '../../ui/names'
import { Empty } from '../../ui/parts'
import { Activity } from '../frame/bars'
import { WitnessPane } from './witness-pane'
import './verify.css'

const OUTCOMES = {
  differs: { rank: 0, tone: 'is-error', sign: '✕' },
  same: { rank: 1, tone: 'is-fine', sign: '✓' },
  unchecked: { rank: 2, tone: 'is-unknown', sign: '?' },
}

function outcomeText(row: Verified): string {
  if (row.outcome === 'differs') return 'The SASS does not do what its PTX says.'
  if (row.outcome === 'unchecked') return `It is unchecked, because ${row.reason}.`
  return `Both agreed on ${reachText(row)}${row.reason ? `, but ${row.reason}` : ''}. That is no proof.`
}

function KernelRow({ row }: { row: Verified }): ReactElement {
  const { outcome, functionName, module, arch, reason } = row
  const hasSeveralBuilds = useHasSeveralBuilds()
  return (
    <div className="kernel-row">
      <span className={`toned ${OUTCOMES[outcome].tone}`}>{`${OUTCOMES[outcome].sign} ${outcome}`}</span>
      <span className="clip">
        <code>
          <FunctionName name={functionName} />
        </code>{' '}
        <span className="dim">
          {hasSeveralBuilds && (
            <>
              in <InputName name={module} />
            </>
          )}
        </span>
      </span>
      <span className="dim">{arch}</span>
      <span className="clip dim">{outcome === 'same' ? reachText(row) : reason}</span>
    </div>
  )
}

/** Runs kernels' PTX beside their SASS, and steps through both where they differ. */
export function VerifyView({ report }: { report: Report }): ReactElement {
  const { rows, waiting } = useVerifying()
  const hasListing = useCode(({ listing }) => listing !== null)
  const hasModules = useFunctions(({ modules }) => modules.length > 0)
  const sorted = useMemo(() => [...rows].sort((a, b) => OUTCOMES[a.outcome].rank - OUTCOMES[b.outcome].rank), [rows])
  const shown = shownKernel(rows, useViews())
  const finding = report.findings.find(({ witness, functionId }) => witness && functionId === shown?.functionId)
  return (
    <>
      <header className="toolbar">
        <span className="grow coverage" role="status">
          {rows.length > 0 ? verifyHeadline(rows) : 'Nothing has been verified yet'}
        </span>
        {waiting.length > 0 ? (
          <Activity />
        ) : (
          <>
            <CommandButton id="verify" label="This function" disabled={!hasListing} />
            <CommandButton id="verify-all" label="All kernels" disabled={!hasModules} />
          </>
        )}
      </header>
      {rows.length === 0 ? (
        <Empty>
          <p>
            Verifying runs a kernel's PTX beside its SASS on generated launches, and shows where they part. It needs no
            GPU. The PTX is the cubin's own if it was built with <code>-lineinfo</code>, or a file that you add.
          </p>
        </Empty>
      ) : (
        <div className={finding ? 'pane kernels is-brief' : 'pane kernels'}>
          <List
            label="Verified kernels"
            items={sorted}
            selected={sorted.indexOf(shown!)}
            onSelect={({ functionId }) => showWitness(functionId)}
          >
            {(row) => <KernelRow row={row} />}
          </List>
        </div>
      )}
      {finding ? (
        <WitnessPane key={finding.functionId} finding={finding} />
      ) : (
        shown && <p className="table-details">{outcomeText(shown)}</p>
      )}
    </>
  )
}
