import { type ReactElement, useEffect, useState } from 'react'
import type { DiffSide, FunctionDiff } from '../../../analysis/model/diff'
import { counted, grouped, listingOffset } from '../../../analysis/model/format'
import type { Report } from '../../../analysis/model/report'
import type { Counterpart } from '../../../analysis/views/counterparts'
import type { ListingView } from '../../../analysis/views/listing'
import { CommandButton } from '../../commands/command-button'
import { useAnswer } from '../../engine/ask'
import { goTo } from '../../state/code'
import { checkFunction } from '../../state/findings'
import { useFunctionName, useInputName } from '../../state/names'
import { showFinding } from '../../state/navigation'
import { blankNote, changeNote, deleteNote, useNotes } from '../../state/notes'
import { useViews } from '../../state/views'
import { FunctionName, InputName } from '../../ui/names'
import { Answered, Empty, Link, Sign } from '../../ui/parts'
import { DiffEditor } from './diff-editor'
import { lastComparedWith, rememberComparison, type Sides, sidesOf } from './sides'
import './diff.css'

const LONGEST_CHOICE = 140

function Side({
  title,
  side,
  isSame,
  reason,
}: {
  title: string
  side: DiffSide
  isSame: boolean
  reason?: string
}): ReactElement {
  const { functionName, module, arch, ptxas, instructions, ownFindings } = side
  const facts = [`ptxas ${ptxas ?? 'unknown'}`, arch, counted(instructions, 'instruction')]
  return (
    <section aria-label={title}>
      <p className="clip">
        <b>{isSame ? 'Same' : title}</b> <InputName name={module} />{' '}
        {reason && !isSame && (
          <span className="dim" title={reason}>
            ({reason})
          </span>
        )}
      </p>
      <p className="clip mono">
        <FunctionName name={functionName} />
      </p>
      <p className="dim clip">{facts.filter(Boolean).join('  ·  ')}</p>
      {ownFindings.map((finding, nth) => (
        <p key={nth} className="clip" title={finding.message}>
          <Sign kind={finding.severity} /> Only here:{' '}
          <Link onClick={() => showFinding(finding)}>
            {finding.rule} at {listingOffset(finding.offsets[0] ?? 0)}
          </Link>
        </p>
      ))}
    </section>
  )
}

function InReport({ diff: { good, bad } }: { diff: FunctionDiff }): ReactElement {
  const notes = useNotes((state) => state.notes).filter(
    ({ anchor }) =>
      anchor.kind === 'diff' && anchor.codeHash === bad.codeHash && anchor.good.codeHash === good.codeHash,
  )
  function toggle(): void {
    if (notes.length > 0) return notes.forEach(deleteNote)
    const [own, other] = [bad, good].map((side) => ({ codeHash: side.codeHash, function: side.function }))
    changeNote(blankNote({ kind: 'diff', ...own!, good: other! }, bad.functionId, good.functionId), {})
  }
  return (
    <label>
      <input type="checkbox" checked={notes.length > 0} onChange={toggle} /> In the report
    </label>
  )
}

/** Which other functions differ between the two inputs. */
function DifferingFunctions({ good, bad }: Sides): ReactElement | null {
  // Comparing every function of two libraries is slow, and would hold up the diff on screen. So it starts only once
  // that diff has arrived.
  const hasPair = useAnswer('diffFunctions', [good, bad]).isFresh
  const { data, isFresh } = useAnswer('compareInputs', hasPair ? [good, bad] : null)
  if (!data || !isFresh) return null
  const { differing, same, untold, onlyInGood, onlyInBad } = data.counts
  const facts = [
    `${grouped(same)} the same`,
    untold > 0 && `${grouped(untold)} to be told only by their text`,
    onlyInGood > 0 && `${grouped(onlyInGood)} only in the good input`,
    onlyInBad > 0 && `${grouped(onlyInBad)} only in the bad input`,
  ]
  function show(functionId: string, goodFunctionId: string): void {
    rememberComparison({ functionId, goodFunctionId, isSwapped: false })
    void goTo(functionId, 0, { keepsTab: true })
  }
  return (
    <nav className="diff-functions" aria-label="Functions that differ">
      {counted(differing, 'function differs', 'functions differ')}{' '}
      <span className="dim">({facts.filter(Boolean).join(', ')})</span>
      {data.differing.map(({ functionId, goodFunctionId, functionName }) => (
        <button
          key={functionId}
          className="link clip mono"
          aria-current={functionId === bad}
          onClick={() => show(functionId, goodFunctionId)}
        >
          <FunctionName name={functionName} />
        </button>
      ))}
      {differing > data.differing.length && ` and ${grouped(differing - data.differing.length)} more`}
    </nav>
  )
}

function Difference({ sides }: { sides: Sides }): ReactElement {
  const marksRenaming = useViews((views) => views.marksRenaming)
  const asked = useAnswer('diffFunctions', [sides.good, sides.bad])
  return (
    <Answered asked={asked.isFresh ? asked : { ...asked, data: undefined }}>
      {(diff) => (
        <>
          <div className="diff-sides">
            <Side title="Good" side={diff.good} isSame={diff.good.codeHash === diff.bad.codeHash} />
            <Side title="Bad" side={diff.bad} isSame={diff.good.codeHash === diff.bad.codeHash} reason={sides.reason} />
          </div>
          <DiffEditor diff={diff} marksRenaming={marksRenaming} />
          <footer className="toolbar diff-footer">
            <b className="clip" title={diff.headline}>
              {diff.headline}
            </b>
            <span className="grow">
              <CommandButton id="previous-difference" label="↑" quiet />
              <CommandButton id="next-difference" label="↓" quiet />
            </span>
            <label>
              <input
                type="checkbox"
                checked={marksRenaming}
                onChange={() => useViews.setState({ marksRenaming: !marksRenaming })}
              />{' '}
              Mark renaming and moves
            </label>
            <InReport diff={diff} />
          </footer>
        </>
      )}
    </Answered>
  )
}

/** Runs the checks on both functions, and says when they are done. Their findings decide which side is the bad one. */
function useAreChecked(shown: string, other: string): boolean {
  const [checked, setChecked] = useState('')
  useEffect(() => {
    void Promise.all([shown, other].map(checkFunction)).then(() => setChecked(other))
  }, [shown, other])
  return checked === other
}

function Comparison({
  listing,
  others,
  report,
}: {
  listing: ListingView
  others: Counterpart[]
  report: Report
}): ReactElement {
  const shown = listing.functionId
  const [functionName, inputName] = [useFunctionName(), useInputName()]
  const comparisons = useViews((views) => views.comparisons)
  const noted = useNotes(
    ({ notes }) =>
      notes.find(({ functionId, goodFunctionId }) => functionId === shown && goodFunctionId)?.goodFunctionId,
  )
  // By default, do not compare a function with the listing that its own disassembly came from, since that is the same
  // code.
  const nearest = others.find(({ module, hasSameCode }) => !hasSameCode || module !== listing.textFrom) ?? others[0]!
  const other = lastComparedWith(shown, comparisons) ?? noted ?? nearest.functionId
  const isCopy = others.some(({ functionId, hasSameCode }) => functionId === other && hasSameCode)
  const sides = sidesOf([shown, other], report, comparisons)
  const isReady = useAreChecked(shown, isCopy ? shown : other)
  return (
    <>
      <header className="toolbar">
        <span className="dim">Compare with</span>
        <select
          className="field grow diff-choice"
          aria-label="The function to compare with"
          value={other}
          onChange={({ target }) =>
            rememberComparison({ functionId: shown, goodFunctionId: target.value, isSwapped: false })
          }
        >
          {others.map((each) => (
            <option key={each.functionId} value={each.functionId}>
              {inputName(each.module)}: {functionName(each.functionName).slice(0, LONGEST_CHOICE)}{' '}
              {each.arch && `(${each.arch})`}
              {each.hasSameCode && ', the same code'}
            </option>
          ))}
        </select>
        <button
          className="button"
          onClick={() => rememberComparison({ functionId: sides.good, goodFunctionId: sides.bad, isSwapped: true })}
        >
          Swap sides
        </button>
      </header>
      {isReady && <DifferingFunctions {...sides} />}
      {isReady ? <Difference sides={sides} /> : <div className="empty is-waiting">Reading…</div>}
    </>
  )
}

/** The function that is shown, against another build of it or a sibling. */
export function DiffView({ listing, report }: { listing: ListingView; report: Report }): ReactElement {
  const asked = useAnswer('counterparts', [listing.functionId])
  return (
    <Answered asked={asked}>
      {(others) =>
        others.length > 0 ? (
          <Comparison listing={listing} others={others} report={report} />
        ) : (
          <Empty>
            <p>There is no other code to compare with. Add a build that works.</p>
            <CommandButton id="add" />
          </Empty>
        )
      }
    </Answered>
  )
}
