import { type ReactElement, useSyncExternalStore } from 'react'
import type { ListingView } from '../../../analysis/views/listing'
import { CommandButton } from '../../commands/command-button'
import { useAnswer } from '../../engine/ask'
import { SIDE_PANES, usePreferences } from '../../state/preferences'
import { Choice, Empty } from '../../ui/parts'
import { Split } from '../../ui/split'
import './code.css'
import { FunctionBar } from './function-bar'
import { ListingPane } from './listing-pane'
import { PtxPane } from './ptx-pane'
import { MissingSourceBar, SourcePane } from './source-pane'

/** In a window that is narrower than this, the source goes under the listing. */
const wideWindow = matchMedia('(min-width: 1600px)')

function onWidth(listener: () => void): () => void {
  wideWindow.addEventListener('change', listener)
  return () => wideWindow.removeEventListener('change', listener)
}

export function CodeView({ listing }: { listing: ListingView }): ReactElement {
  const { sidePane, showsControlBits, showsEncodings } = usePreferences()
  const isWide = useSyncExternalStore(onWidth, () => wideWindow.matches)
  const hasLines = listing.files.length > 0
  // With no source to show, the PTX takes its place.
  const ptxStandsIn = Boolean(
    useAnswer('ptx', !listing.hasSource && sidePane === 'source' ? [listing.functionId] : null).data,
  )
  const showsSource = sidePane === 'both' || (sidePane === 'source' && listing.hasSource)
  const showsPtx = sidePane === 'both' || sidePane === 'ptx' || ptxStandsIn

  const source = hasLines ? (
    <SourcePane listing={listing} />
  ) : (
    <Empty>This code has no line info. Build it with -lineinfo, which costs no speed.</Empty>
  )
  const side = (
    <Split
      id="side"
      orientation={isWide ? 'vertical' : 'horizontal'}
      panes={[
        showsSource && { id: 'source', least: 80, content: source },
        showsPtx && { id: 'ptx', least: 80, content: <PtxPane listing={listing} /> },
      ]}
    />
  )
  return (
    <>
      <FunctionBar listing={listing}>
        {listing.hasEncodings && (
          <span>
            <CommandButton id="control-bits" label="Control" quiet pressed={showsControlBits} />
            <CommandButton id="encodings" label="Encoding" quiet pressed={showsEncodings} />
          </span>
        )}
        <Choice
          label="Beside the listing (P)"
          values={SIDE_PANES}
          names={{ source: 'Source', ptx: 'PTX', both: 'Both', none: 'None' }}
          value={ptxStandsIn ? 'ptx' : sidePane}
          onChange={(chosen) => usePreferences.setState({ sidePane: chosen })}
        />
      </FunctionBar>
      {listing.warnings.map((warning) => (
        <p key={warning} className="notice">
          {warning}
        </p>
      ))}
      <Split
        id="code"
        orientation={isWide ? 'horizontal' : 'vertical'}
        panes={[
          { id: 'listing', least: 120, content: <ListingPane listing={listing} /> },
          (showsSource || showsPtx) && { id: 'side', size: isWide ? '42%' : '36%', least: 90, content: side },
        ]}
      />
      {hasLines && sidePane === 'source' && !listing.hasSource && <MissingSourceBar listing={listing} />}
    </>
  )
}
