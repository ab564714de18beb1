import { type ReactElement, useEffect } from 'react'
import { create } from 'zustand'
import type { DiffRow, FunctionDiff } from '../../../analysis/model/diff'
import { listingOffset } from '../../../analysis/model/format'
import { createEditor, type Decoration, type KeptEditor, monaco, wholeLine } from '../../editor/monaco'
import { goTo } from '../../state/code'
import { remark } from '../../state/frame'
import { Link } from '../../ui/parts'

// Monaco's own diff editor compares text, and would report every renamed register as a change. So two plain editors
// show the engine's alignment instead, with one row on each line and each build's own text.

const SIDES = ['good', 'bad'] as const
type Side = (typeof SIDES)[number]

const MOST_DECORATED = 3000

/** The rows that are shown, which of them are marked, and the one that the caret is on. */
const useRows = create<{ rows: DiffRow[]; marked: boolean[]; current: number }>(() => ({
  rows: [],
  marked: [],
  current: 0,
}))

function createEditors(): Record<Side, KeptEditor> {
  const [good, bad] = SIDES.map((side) =>
    createEditor(`The ${side} function`, { fontSize: 11, lineNumbersMinChars: 5.5, lineDecorationsWidth: 14 }),
  ) as [KeptEditor, KeptEditor]
  for (const [{ editor: own }, { editor: other }] of [
    [good, bad],
    [bad, good],
  ] as const) {
    own.onDidScrollChange(({ scrollTop, scrollTopChanged }) => scrollTopChanged && other.setScrollTop(scrollTop))
    own.onDidChangeCursorPosition(
      ({ position, source }) => source !== 'model' && useRows.setState({ current: position.lineNumber - 1 }),
    )
  }
  return { good, bad }
}

let kept: Record<Side, KeptEditor> | undefined

const editors = (): Record<Side, KeptEditor> => (kept ??= createEditors())

function showRow(current: number): void {
  useRows.setState({ current })
  editors().bad.editor.revealLineInCenterIfOutsideViewport(current + 1, monaco.editor.ScrollType.Immediate)
}

/** Moves to the start of the next or the previous run of marked rows, and wraps round at the ends. */
export function stepDifference(to: 'next' | 'previous'): void {
  const { marked, current } = useRows.getState()
  const starts = marked.flatMap((isMarked, row) => (isMarked && !marked[row - 1] ? row : []))
  const next =
    to === 'next'
      ? (starts.find((row) => row > current) ?? starts[0])
      : (starts.findLast((row) => row < current) ?? starts.at(-1))
  if (next === undefined) remark('There is no difference.')
  else showRow(next)
}

const isChange = ({ status }: DiffRow): boolean => status !== 'same' && status !== 'moved'
const isRenamed = ({ status, good, bad }: DiffRow): boolean => status === 'moved' || good?.text !== bad?.text

function decorationsOf(side: Side, rows: DiffRow[], marked: boolean[]): Decoration[] {
  const runs: { first: number; last: number; kind: string }[] = []
  rows.forEach((row, at) => {
    const kind = !row[side] ? 'gap' : !marked[at] ? null : isChange(row) ? side : 'renamed'
    const last = runs.at(-1)
    if (last?.kind === kind && last.last === at - 1) last.last = at
    else if (kind) runs.push({ first: at, last: at, kind })
  })
  const isMinor = ({ kind }: { kind: string }): number => Number(kind !== side)
  return runs
    .sort((a, b) => isMinor(a) - isMinor(b))
    .slice(0, MOST_DECORATED)
    .map(({ first, last, kind }) => ({
      range: new monaco.Range(first + 1, 1, last + 1, 1),
      options: {
        isWholeLine: true,
        className: `diff-${kind}`,
        linesDecorationsClassName: `diff-sign diff-sign-${kind}`,
        overviewRuler:
          kind === side
            ? { color: side === 'bad' ? '#e5483c' : '#35a065', position: monaco.editor.OverviewRulerLane.Full }
            : null,
      },
    }))
}

function decorate(decorationsFor: (side: Side) => Decoration[]): () => void {
  const collections = SIDES.map((side) => editors()[side].editor.createDecorationsCollection(decorationsFor(side)))
  return () => collections.forEach((collection) => collection.clear())
}

function loadSide(side: Side, rows: DiffRow[]): void {
  const own = editors()[side]
  own.editor.updateOptions({
    lineNumbers: (line) => (rows[line - 1]?.[side] ? listingOffset(rows[line - 1]![side]!.offset) : ''),
  })
  own.setText(rows.map((row) => row[side]?.text ?? '').join('\n'), 'sass')
  own.editor.layout()
}

export function DiffEditor({ diff, marksRenaming }: { diff: FunctionDiff; marksRenaming: boolean }): ReactElement {
  const { rows } = diff
  const current = useRows((shown) => shown.current)
  const isLoaded = useRows((shown) => shown.rows === rows)
  useEffect(() => {
    if (useRows.getState().rows === rows) return
    useRows.setState({ rows: [], marked: [] })
    // A giant function is slow to load, so each side gets a task of its own.
    const timers = SIDES.map((side) => setTimeout(() => loadSide(side, rows)))
    timers.push(
      setTimeout(() => {
        useRows.setState({ rows })
        showRow(Math.max(0, rows.findIndex(isChange)))
      }),
    )
    return () => timers.forEach(clearTimeout)
  }, [rows])
  useEffect(() => {
    if (!isLoaded) return
    const marked = rows.map((row) => isChange(row) || (marksRenaming && isRenamed(row)))
    useRows.setState({ marked })
    return decorate((side) => decorationsOf(side, rows, marked))
  }, [isLoaded, rows, marksRenaming])
  useEffect(
    () => (isLoaded ? decorate(() => [wholeLine(current + 1, { className: 'selected-line' })]) : undefined),
    [isLoaded, rows, current],
  )

  const row = isLoaded ? rows[current] : undefined
  return (
    <>
      <div className="diff-editor" style={{ opacity: isLoaded ? 1 : 0 }}>
        {SIDES.map((side) => (
          <div key={side} className={`editor diff-of-${side}`} ref={editors()[side].attach} />
        ))}
      </div>
      <p className="diff-reason" role="status">
        {row && <b>{row.status === 'same' && isRenamed(row) ? 'the same, but for names' : row.status}</b>} {row?.reason}{' '}
        <span className="links">
          {SIDES.map((side) => {
            const own = row?.[side]
            return (
              own && (
                <Link key={side} title="Show it in Code" onClick={() => goTo(diff[side].functionId, own.offset)}>
                  {side} at {listingOffset(own.offset)}
                </Link>
              )
            )
          })}
        </span>
      </p>
    </>
  )
}
