import { type ReactElement, useEffect, useState, useSyncExternalStore } from 'react'
import type { ListingView } from '../../../analysis/views/listing'
import { type Decoration, LINE_HEIGHT, wholeLine } from '../../editor/monaco'
import { useAnswer } from '../../engine/ask'
import { useCode } from '../../state/code'
import { useMarks } from '../../state/marks'
import { usePreferences } from '../../state/preferences'
import { markDecorations, NEAR, traceDecorations } from './decorations'
import { type ListingEditor, listingEditor } from './listing-editor'

function decorate({ kept }: ListingEditor, decorations: Decoration[]): () => void {
  const collection = kept.editor.createDecorationsCollection(decorations)
  return () => collection.clear()
}

/**
 * Loads a listing into the editor. The result is null until that is done. It is a new object each time that the text
 * changes, so that the decorations are applied again.
 */
function useListingText(listing: ListingView): { editor: ListingEditor; listing: ListingView } | null {
  const { showsControlBits, showsEncodings } = usePreferences()
  const wantsEncodings = listing.hasEncodings && (showsControlBits || showsEncodings)
  const { data, isFresh } = useAnswer('encodings', wantsEncodings ? [listing.functionId] : null)
  const control = isFresh && showsControlBits ? data?.control : undefined
  const words = isFresh && showsEncodings ? data?.words : undefined
  const [shown, setShown] = useState<ReturnType<typeof useListingText>>(null)
  useEffect(() => {
    let isWanted = true
    async function load(): Promise<void> {
      await listingEditor().show(listing, { control, words })
      if (isWanted) setShown({ editor: listingEditor(), listing })
    }
    // Loading gets a task of its own, since a giant function takes as long to load as all the rest takes to draw.
    const timer = setTimeout(() => void load())
    return () => {
      isWanted = false
      clearTimeout(timer)
    }
  }, [listing, control, words])
  return shown?.listing === listing ? shown : null
}

function onScroll(listener: () => void): () => void {
  const listening = listingEditor().kept.editor.onDidScrollChange(listener)
  return () => listening.dispose()
}

/** The index of an instruction near the viewport. It is rounded, so that it changes only every few screens. */
const roughPlace = (): number => Math.round(listingEditor().kept.editor.getScrollTop() / LINE_HEIGHT / NEAR) * NEAR

export function ListingPane({ listing }: { listing: ListingView }): ReactElement {
  const { index, jumps, trace, linked } = useCode()
  const marks = useMarks()
  const shown = useListingText(listing)
  const editor = shown?.editor
  const around = useSyncExternalStore(onScroll, roughPlace)

  useEffect(() => editor?.reveal(useCode.getState().index), [editor, listing, jumps])
  useEffect(
    () => (shown ? decorate(shown.editor, markDecorations(shown.editor, shown.listing, marks)) : undefined),
    [shown, marks],
  )
  useEffect(
    () =>
      shown ? decorate(shown.editor, traceDecorations(shown.editor, shown.listing, trace, linked, around)) : undefined,
    [shown, trace, linked, around],
  )
  useEffect(
    () => (shown ? decorate(shown.editor, [wholeLine(index + 1, { className: 'selected-line' })]) : undefined),
    [shown, index],
  )

  return <div className="editor listing" style={{ opacity: shown ? 1 : 0 }} ref={listingEditor().kept.attach} />
}
