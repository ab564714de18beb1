import type { ReactElement } from 'react'
import { counted } from '../../../analysis/model/format'
import type { HostFrame } from '../../../analysis/model/frames'
import { frameText, type HostSite } from '../../../analysis/model/host-frames'
import type { StepRef } from '../../../analysis/views/history'
import type { BufferRef, OverrunView } from '../../../analysis/views/history-details'
import { useAnswer } from '../../engine/ask'
import { Answered } from '../../ui/parts'
import { shortName } from '../../ui/words'
import { bufferText, Neighbours } from './neighbours'

const MOST_FRAMES = 64

interface Props {
  step: StepRef
  chosen: BufferRef | null
  /** The address of the buffer that the verdict is about, which is shown until another is chosen. */
  blamed: string | undefined
  overrun: OverrunView | null
  onBuffer: (buffer: BufferRef) => void
  /** Goes to another event that involves the buffer. */
  onStep: (step: StepRef, buffer: BufferRef) => void
}

function Life({ buffer, step, overrun, onBuffer, onStep }: Props & { buffer: BufferRef }): ReactElement {
  const { address, sequence } = buffer
  const asked = useAnswer('bufferLife', [step, { address, sequence }])
  return (
    <Answered asked={asked}>
      {({ steps, omitted, row }) => (
        <>
          <Neighbours row={row} chosen={buffer} overrun={overrun} onChoose={onBuffer} />
          <div role="group" aria-label="The buffer's life">
            {omitted > 0 && <p className="dim">{counted(omitted, 'earlier event')}, then:</p>}
            {steps.map((each) => (
              <button
                key={`${each.index} ${each.node}`}
                className="line-button history-line"
                aria-current={each.index === step.index && each.node === step.node}
                onClick={() => onStep(each, buffer)}
              >
                <span className="clip">{shortName(each.deed)}</span>
                <span className="clip mono dim">{each.site}</span>
              </button>
            ))}
          </div>
        </>
      )}
    </Answered>
  )
}

function Frames({ frames }: { frames: HostFrame[] }): ReactElement {
  return (
    <ol>
      {frames.slice(0, MOST_FRAMES).map((frame, depth) => (
        <li key={depth} className={frame.isOwn ? 'clip mono' : 'clip mono dim'} title={frame.file ?? undefined}>
          {frameText(frame)} {frame.text ?? (frame.file && frame.function)}
        </li>
      ))}
    </ol>
  )
}

/** Shows an event's host stack. The library frames that the user's own line called are collapsed. */
function HostStack({ site: { frames, isBackward } }: { site: HostSite }): ReactElement {
  const own = Math.max(
    0,
    frames.findIndex(({ isOwn }) => isOwn),
  )
  if (frames.length === 0) return <p className="dim">The record has no host stack for this event.</p>
  return (
    <section aria-label="Its host stack">
      <b>{isBackward ? 'In the backward pass of' : 'Host stack'}</b>
      {own > 0 && (
        <details>
          <summary>{counted(own, 'frame')} in libraries</summary>
          <Frames frames={frames.slice(0, own)} />
        </details>
      )}
      <Frames frames={frames.slice(own)} />
    </section>
  )
}

/** One event: its buffers, the life of one of them, and its host stack. */
export function StepPane(props: Props): ReactElement {
  const { step, chosen, blamed } = props
  const asked = useAnswer('stepDetails', [step])
  return (
    <div className="table-details history-details stack">
      <Answered asked={asked}>
        {({ site, buffers }) => {
          const shown = chosen ?? buffers.find(({ address }) => address === blamed) ?? buffers[0]
          return (
            <>
              <p className="history-buffers" role="group" aria-label="Its buffers">
                {buffers.map((buffer, nth) => (
                  <button
                    key={nth}
                    className="button"
                    aria-pressed={buffer.sequence === shown?.sequence}
                    onClick={() => props.onBuffer(buffer)}
                  >
                    <code>{buffer.name}</code> <span className="dim">{bufferText(buffer)}</span>
                    {buffer.isFreed && <span className="toned is-error"> freed</span>}
                  </button>
                ))}
              </p>
              {shown && <Life {...props} buffer={shown} />}
              <HostStack site={site} />
            </>
          )
        }}
      </Answered>
    </div>
  )
}
