import { type ReactElement, useState } from 'react'
import type { DiffSide, FunctionDiff } from '../../../analysis/model/diff'
import type { FunctionPlace } from '../../../analysis/model/findings'
import { baseName, counted, listingOffset } from '../../../analysis/model/format'
import type { ListingView } from '../../../analysis/views/listing'
import { CommandButton } from '../../commands/command-button'
import { useAnswer } from '../../engine/ask'
import { showFinding } from '../../state/navigation'
import { blankNote, changeNote, deleteNote, useNotes } from '../../state/notes'
import { Answered, Empty, Link, Sign } from '../../ui/parts'
import { shortName } from '../../ui/words'
import { DiffEditor } from './diff-editor'
import './diff.css'

const LONGEST_CHOICE = 140

function Side({ title, side }: { title: string; side: DiffSide }): ReactElement {
  const { functionName, module, arch, ptxas, instructions, ownFindings } = side
  const facts = [`ptxas ${ptxas ?? 'unknown'}`, arch, counted(instructions, 'instruction'), baseName(module)]
  return (
    <section aria-label={title}>
      <p className="clip" title={functionName ?? undefined}>
        <b>{title}</b> <code>{shortName(functionName ?? 'unnamed code')}</code>
      </p>
      <p className="dim clip" title={module}>
        {facts.filter(Boolean).join('  ·  ')}
      </p>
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

function Comparison({ shown, others }: { shown: string; others: FunctionPlace[] }): ReactElement {
  const noted = useNotes(
    ({ notes }) =>
      notes.find(({ functionId, goodFunctionId }) => functionId === shown && goodFunctionId)?.goodFunctionId,
  )
  const [other, setOther] = useState(
    others.find(({ functionId }) => functionId === noted)?.functionId ?? others[0]!.functionId,
  )
  const [isSwapped, setSwapped] = useState(false)
  const [isLiteral, setLiteral] = useState(false)
  const asked = useAnswer('diffFunctions', isSwapped ? [shown, other] : [other, shown])
  return (
    <>
      <header className="toolbar">
        <span className="dim">Compare with</span>
        <select
          className="field grow"
          aria-label="The function to compare with"
          value={other}
          onChange={({ target }) => setOther(target.value)}
        >
          {others.map(({ functionId, functionName, module, arch }) => (
            <option key={functionId} value={functionId}>
              {shortName(functionName ?? 'unnamed code').slice(0, LONGEST_CHOICE)} in {baseName(module)}{' '}
              {arch && `(${arch})`}
            </option>
          ))}
        </select>
        <button className="button" onClick={() => setSwapped(!isSwapped)}>
          Swap sides
        </button>
      </header>
      <Answered asked={asked}>
        {(diff) => (
          <>
            <div className="diff-sides">
              <Side title="Good" side={diff.good} />
              <Side title="Bad" side={diff.bad} />
            </div>
            <DiffEditor rows={diff.rows} isLiteral={isLiteral} />
            <footer className="toolbar diff-footer">
              <b className="clip" title={diff.headline}>
                {diff.headline}
              </b>
              <span className="grow">
                <CommandButton id="previous-difference" label="↑" quiet />
                <CommandButton id="next-difference" label="↓" quiet />
              </span>
              <label title="Otherwise an equivalent instruction has the bad side's registers and place on both sides">
                <input type="checkbox" checked={isLiteral} onChange={() => setLiteral(!isLiteral)} /> Show renaming and
                moves
              </label>
              {asked.isFresh && <InReport diff={diff} />}
            </footer>
          </>
        )}
      </Answered>
    </>
  )
}

/** The function that is shown, against another build of it or a sibling. */
export function DiffView({ listing: { functionId } }: { listing: ListingView }): ReactElement {
  const asked = useAnswer('counterparts', [functionId])
  return (
    <Answered asked={asked}>
      {(others) =>
        others.length > 0 ? (
          <Comparison shown={functionId} others={others} />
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
