import type { ListingView } from '../../../analysis/views/listing'
import type { RegisterFlow } from '../../../analysis/views/register-flow'
import { type Decoration, monaco, wholeLine } from '../../editor/monaco'
import { sourceSpansOf, spansOf } from '../../editor/sass-text'
import type { Mark, MarkKind } from '../../state/marks'
import type { ListingEditor } from './listing-editor'

/** The most marks that are drawn. More would cost time without being of use to anyone. */
const MOST_DECORATED = 3000
export const NEAR = 500
const RULER_STEPS = 1000
const LONGEST_LABEL = 90

const RULER_COLOURS: Record<MarkKind | 'trace', string> = {
  fault: '#e5483c',
  error: '#e5483c',
  warning: '#d9951a',
  stop: '#4c8df0',
  step: '#4c8df0',
  wait: '#9a6de0',
  note: '#8891a0',
  related: '#8891a0',
  comment: '#35a065',
  trace: '#4c8df0',
}

const ruler = (kind: keyof typeof RULER_COLOURS): Decoration['options']['overviewRuler'] => ({
  color: RULER_COLOURS[kind],
  position: kind === 'trace' ? monaco.editor.OverviewRulerLane.Left : monaco.editor.OverviewRulerLane.Full,
})

function label(editor: ListingEditor, index: number, text: string, className: string): Decoration {
  const range = editor.rangeOf(index).collapseToEnd()
  const content = text.length > LONGEST_LABEL ? `${text.slice(0, LONGEST_LABEL)}…` : text
  const after = {
    content: content.replace(/\s/g, ' '),
    inlineClassName: className,
    inlineClassNameAffectsLetterSpacing: true,
  }
  return { range, options: { showIfCollapsed: true, after } }
}

function underlines(editor: ListingEditor, text: string, { index, kind, finding }: Mark): Decoration[] {
  if (!finding) return []
  const spans = finding.registers.flatMap((name) => sourceSpansOf(text, name))
  const ranges = spans.length > 0 ? spans.map((span) => editor.rangeOf(index, span)) : [editor.rangeOf(index)]
  return ranges.map((range) => ({ range, options: { inlineClassName: `underlined is-${kind}` } }))
}

export function markDecorations(editor: ListingEditor, listing: ListingView, marks: Mark[]): Decoration[] {
  const signed = new Set<number>()
  const faulting = new Set(marks.filter(({ kind }) => kind === 'fault').map(({ index }) => index))
  return [
    ...marks.slice(0, MOST_DECORATED).flatMap((mark) => {
      const { index, kind } = mark
      const isFirst = !signed.has(index)
      signed.add(index)
      // A finding on the faulting instruction gets no label, since the verdict names it. A `related` mark gets one only
      // if it is the line's first mark.
      const needsLabel = kind === 'related' ? isFirst : !(mark.finding && faulting.has(index))
      const line = wholeLine(index + 1, {
        glyphMarginClassName: `glyph glyph-${kind} is-${kind}`,
        className: kind === 'fault' || kind === 'stop' || kind === 'step' ? `marked-line is-${kind}` : null,
        overviewRuler: ruler(kind),
      })
      return [
        ...(isFirst ? [line] : []),
        ...(needsLabel ? [label(editor, index, mark.label, `mark-label mark-${kind} is-${kind}`)] : []),
        ...underlines(editor, listing.texts[index]!, mark),
      ]
    }),
    ...listing.localFunctions.flatMap(({ index, name }) => [
      wholeLine(index + 1, { className: 'function-start' }),
      label(editor, index, `start of ${name}`, 'mark-label mark-related is-related'),
    ]),
  ]
}

/** Groups ascending indices into runs, merging those that have at most `gap` indices between them. */
function runsOf(indices: number[], gap: number): [first: number, last: number][] {
  const runs: [number, number][] = []
  for (const index of indices) {
    const last = runs.at(-1)
    if (last && index - last[1] <= gap + 1) last[1] = index
    else runs.push([index, index])
  }
  return runs
}

/**
 * Decorates the lines of a trace. Only lines within `NEAR` of `around`, a line in view, are marked in the text, but the
 * overview ruler shows them all.
 */
export function traceDecorations(
  editor: ListingEditor,
  { texts }: ListingView,
  trace: RegisterFlow | null,
  linked: number[],
  around: number,
): Decoration[] {
  const near = (indices: number[]): number[] => indices.filter((index) => Math.abs(index - around) <= NEAR)
  const onRuler = (indices: number[]): Decoration[] =>
    runsOf(
      [...indices].sort((a, b) => a - b),
      Math.floor(texts.length / RULER_STEPS),
    ).map(([first, last]) => ({
      range: new monaco.Range(first + 1, 1, last + 1, 1),
      options: { overviewRuler: ruler('trace') },
    }))
  const tinted = (indices: number[]): Decoration[] => [
    ...near(indices).map((index) => wholeLine(index + 1, { className: 'linked-line' })),
    ...onRuler(indices),
  ]
  if (!trace) return tinted(linked)
  if (trace.kind === 'slice') return tinted([...trace.definitions, trace.index])

  const boxed = (indices: number[], role: 'definition' | 'use'): Decoration[] =>
    near(indices).flatMap((index) => {
      const text = texts[index]!
      const spans = trace.registers.flatMap((name) =>
        role === 'use' ? sourceSpansOf(text, name) : spansOf(text, name).slice(0, 1),
      )
      const starts = new Map(spans.map((span) => [span.start, span]))
      return [...starts.values()].map((span) => ({
        range: editor.rangeOf(index, span),
        options: { inlineClassName: `traced-${role}` },
      }))
    })
  return [
    ...boxed(trace.definitions, 'definition'),
    ...boxed(trace.uses, 'use'),
    ...onRuler([...trace.definitions, ...trace.uses]),
  ]
}
