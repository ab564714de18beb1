import type { ReactElement } from 'react'
import type { Fault } from '../../../analysis/model/faults'
import { bufferName, DEED_LABELS, frameText, hostStackTitle, namedFrames } from '../../../analysis/model/host-frames'
import { counted } from '../../../analysis/model/format'
import type { HostFrame } from '../../../analysis/model/frames'
import { Section } from '../../ui/parts'

const MOST_FRAMES = 64

function FrameRow({ label, frame }: { label: string | null; frame: HostFrame }): ReactElement {
  return (
    <li className="clip mono" title={[frame.file, frame.text].filter(Boolean).join('\n')}>
      {label} <span className="dim">{frameText(frame)}</span> {frame.text}
    </li>
  )
}

/** What the program did on the way to the fault, and the kernel's buffers. Both need a record. */
export function HostStorySections({ fault }: { fault: Fault }): ReactElement {
  return (
    <>
      {fault.hostSteps.length > 0 && (
        <Section title="In the program">
          <ol>
            {fault.hostSteps.flatMap(({ deed, frames }, nth) =>
              namedFrames(frames).map((frame, depth) => (
                <FrameRow key={`${nth} ${depth}`} label={depth === 0 ? DEED_LABELS[deed] : 'from'} frame={frame} />
              )),
            )}
          </ol>
        </Section>
      )}
      {fault.buffers.length > 0 && (
        <Section title="Buffers">
          <ol>
            {fault.buffers.map((buffer, nth) => {
              const label = `${bufferName(buffer, fault)}: ${buffer.tensor ?? counted(buffer.size, 'byte')}`
              const [made] = namedFrames(buffer.allocatedAt)
              return made ? <FrameRow key={nth} label={label} frame={made} /> : <li key={nth}>{label}</li>
            })}
          </ol>
        </Section>
      )}
    </>
  )
}

export function HostStackSection({ fault }: { fault: Fault }): ReactElement {
  return (
    <Section title={hostStackTitle(fault)}>
      <ol>
        {fault.hostFrames.slice(0, MOST_FRAMES).map((frame, depth) => (
          <FrameRow key={depth} label={frame.file === null ? null : frame.function} frame={frame} />
        ))}
      </ol>
    </Section>
  )
}
