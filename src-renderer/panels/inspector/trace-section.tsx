import type { ReactElement, ReactNode } from 'react'
import type { Fault } from '../../../analysis/model/faults'
import { counted, listingOffset } from '../../../analysis/model/format'
import type { ListingView } from '../../../analysis/views/listing'
import { CommandButton } from '../../commands/command-button'
import { goTo, jumpTo, useCode } from '../../state/code'
import { inThread, threadOf } from '../../state/thread'
import { Section, Sign } from '../../ui/parts'

const MOST_ROWS = 6

function InstructionRow(props: {
  offset: string | number
  text: string
  isCurrent?: boolean
  go(): unknown
  children?: ReactNode
}): ReactElement {
  return (
    <button
      className="line-button mono"
      aria-current={props.isCurrent}
      title={props.text}
      onClick={() => void props.go()}
    >
      <span className="dim">{listingOffset(props.offset)}</span>
      <span className="clip">{props.text}</span>
      {props.children}
    </button>
  )
}

/** Lists the few of `indices` that are nearest to the selected instruction. The listing marks them all. */
function Places({ listing, title, indices }: { listing: ListingView; title: string; indices: number[] }): ReactElement {
  const selected = useCode((code) => code.index)
  const nearest = indices.findIndex((index) => index >= selected)
  const first = Math.max(
    0,
    Math.min((nearest < 0 ? indices.length : nearest) - MOST_ROWS / 2, indices.length - MOST_ROWS),
  )
  return (
    <div role="group" aria-label={title}>
      <p className="dim">
        {title}
        {indices.length > MOST_ROWS && `; the nearest ${MOST_ROWS}`}
      </p>
      {indices.slice(first, first + MOST_ROWS).map((index) => (
        <InstructionRow
          key={index}
          offset={listing.offsets[index]!}
          text={listing.texts[index]!}
          isCurrent={index === selected}
          go={() => jumpTo(index)}
        />
      ))}
    </div>
  )
}

export function TraceSection({ listing }: { listing: ListingView }): ReactElement | null {
  const trace = useCode((code) => code.trace)
  if (!trace) return null
  const { kind, registers, definitions, uses, unwritten, isComplete, index } = trace
  return (
    <Section
      title="Trace"
      aside={
        <span className="mono dim clip">{`${registers.join(' ')} at ${listingOffset(listing.offsets[index]!)}`}</span>
      }
    >
      {unwritten.length > 0 && (
        <p>
          <Sign kind="warning" /> On some path, nothing in this code writes {unwritten.join(', ')}.
        </p>
      )}
      {kind === 'slice' ? (
        <Places
          listing={listing}
          title={`Made from ${counted(definitions.length, 'instruction')}`}
          indices={definitions}
        />
      ) : (
        <>
          <Places listing={listing} title={counted(definitions.length, 'definition')} indices={definitions} />
          <Places listing={listing} title={counted(uses.length, 'use')} indices={uses} />
        </>
      )}
      {!isComplete && (
        <p className="dim">There may be more: the search was cut short, or code or branch targets are missing.</p>
      )}
      <p className="trace-actions">
        <CommandButton id="definition" label="Definition" />
        <CommandButton id="use" label="Use" />
        <CommandButton id="slice" label="Slice" />
        <CommandButton id="escape" label="Clear" quiet />
      </p>
    </Section>
  )
}

export function SliceSection({ fault }: { fault: Fault }): ReactElement {
  return (
    <Section
      title="How the address was built"
      aside={fault.lane !== null && <span className="mono dim">lane {fault.lane}</span>}
    >
      <div>
        {fault.slice.map(({ offset, text, results }, step) => (
          <InstructionRow
            key={step}
            offset={offset}
            text={text}
            go={() => inThread(threadOf(fault), () => fault.functionId && goTo(fault.functionId, offset))}
          >
            <span className="line-note dim">
              {results
                .map(
                  ({ name, value, confidence }) =>
                    `${name} ← ${value ?? 'unknown'}${confidence === 'suspected' ? ' (suspected)' : ''}`,
                )
                .join(', ')}
            </span>
          </InstructionRow>
        ))}
      </div>
    </Section>
  )
}
