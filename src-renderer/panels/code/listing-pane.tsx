import { type ReactElement, useEffect, useLayoutEffect, useMemo } from 'react'
import type { ListingView } from '../../../analysis/views/listing'
import { type Decoration, type Editor, wholeLine } from '../../editor/monaco'
import { useAnswer } from '../../engine/ask'
import { useCode } from '../../state/code'
import { useMarks } from '../../state/marks'
import { usePreferences } from '../../state/preferences'
import { markDecorations, traceDecorations } from './decorations'
import { listingEditor } from './listing-editor'

function decorate(editor: Editor, decorations: Decoration[]): () => void {
  const collection = editor.createDecorationsCollection(decorations)
  return () => collection.clear()
}

export function ListingPane({ listing }: { listing: ListingView }): ReactElement {
  const { index, jumps, trace, linked } = useCode()
  const { showsControlBits, showsEncodings } = usePreferences()
  const marks = useMarks()
  const wantsEncodings = listing.hasEncodings && (showsControlBits || showsEncodings)
  const { data, isFresh } = useAnswer('encodings', wantsEncodings ? [listing.functionId] : null)
  const control = isFresh && showsControlBits ? data?.control : undefined
  const words = isFresh && showsEncodings ? data?.words : undefined
  // New text takes its decorations with it, so all of them depend on this.
  const shown = useMemo(() => ({ view: listingEditor(), listing, control, words }), [listing, control, words])
  const { view } = shown

  useLayoutEffect(() => shown.view.show(shown.listing, shown), [shown])
  useEffect(() => {
    // The pane has its final size only after the split around it has been laid out.
    const frame = requestAnimationFrame(() => view.reveal(useCode.getState().index))
    return () => cancelAnimationFrame(frame)
  }, [view, listing, jumps])
  useEffect(() => decorate(shown.view.kept.editor, markDecorations(shown.view, shown.listing, marks)), [shown, marks])
  useEffect(
    () => decorate(shown.view.kept.editor, traceDecorations(shown.view, shown.listing, trace, linked)),
    [shown, trace, linked],
  )
  useEffect(
    () => decorate(shown.view.kept.editor, [wholeLine(index + 1, { className: 'selected-line' })]),
    [shown, index],
  )

  return <div className="editor listing" ref={view.kept.attach} />
}
