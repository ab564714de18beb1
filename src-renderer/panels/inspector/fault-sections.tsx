import { type ReactElement, useState } from 'react'
import type { Argument, Fault } from '../../../analysis/model/faults'
import { counted, dim3Text, listingOffset, sourcePlace } from '../../../analysis/model/format'
import { showFrame } from '../../state/navigation'
import { showMemory, useThread } from '../../state/thread'
import { Choice, ConfidenceTag, Facts, Link, Section } from '../../ui/parts'
import { shortName } from '../../ui/words'

const MOST_FRAMES = 64
/** A longer value, such as a struct's, gets a line of its own. */
const LONGEST_INLINE_VALUE = 20

export function CallStackSection({ fault }: { fault: Fault | null }): ReactElement | null {
  const { warp, lane, state } = useThread()
  const [wanted, setWanted] = useState<'fault' | 'stop'>('fault')
  const ranTheFault =
    !warp || (warp.id === fault?.warpId && fault.lanes.find((each) => each.lane === lane)?.status !== 'idle')
  const atFault = fault && ranTheFault && (fault.offset || !state) ? fault.frames : null
  const frames = (wanted === 'fault' ? (atFault ?? state?.frames) : (state?.frames ?? atFault)) ?? []
  if (frames.length === 0) return null
  const aside =
    atFault && state ? (
      <Choice
        label="Which call stack"
        values={['fault', 'stop']}
        names={{ fault: 'at the fault', stop: 'at the stop' }}
        value={wanted}
        onChange={setWanted}
      />
    ) : (
      state && <span className="dim">where lane {lane} stopped</span>
    )
  return (
    <Section title="Call stack" aside={aside}>
      <div>
        {frames.slice(0, MOST_FRAMES).map((frame, depth) => (
          <button
            key={depth}
            className="line-button stack-frame mono"
            title={[frame.function, frame.file].filter(Boolean).join('\n')}
            onClick={() => void showFrame(frame)}
          >
            <span className="dim">{frame.inlined ? 'inl.' : frame.offset ? listingOffset(frame.offset) : '?'}</span>
            <span className="clip">{shortName(frame.function ?? 'unnamed')}</span>
            <span className="dim clip">{sourcePlace(frame)}</span>
          </button>
        ))}
        {frames.length > MOST_FRAMES && <p className="dim">and {counted(frames.length - MOST_FRAMES, 'more frame')}</p>}
      </div>
    </Section>
  )
}

function ArgumentValue({ argument: { type, text, value } }: { argument: Argument }): ReactElement {
  if (!value || !type?.endsWith('*')) return <code>{text ?? value ?? 'unknown'}</code>
  return (
    <Link title="Show the memory that it points to" onClick={() => showMemory('global', value)}>
      <code>{text ?? value}</code>
    </Link>
  )
}

export function ArgumentsSection({ given, blamed }: { given: Argument[]; blamed: number | null }): ReactElement | null {
  const pointedOut = useThread((thread) => thread.argument)
  if (given.length === 0) return null
  return (
    <Section title="Arguments">
      <ol>
        {given.map((argument) => {
          const { index, type, size, confidence } = argument
          return (
            <li key={index} className="argument" aria-current={index === pointedOut}>
              <code className="dim">{index}</code>
              <code className="clip" title={type ?? undefined}>
                {type === null ? size && counted(size, 'byte') : shortName(type)}
              </code>
              <span className={(argument.text?.length ?? 0) > LONGEST_INLINE_VALUE ? 'line-note' : undefined}>
                {confidence === 'suspected' && <ConfidenceTag confidence={confidence} />}{' '}
                <ArgumentValue argument={argument} />
              </span>
              {index === blamed && (
                <span className="line-note toned is-fault">▶ the faulting address comes from this one</span>
              )}
            </li>
          )
        })}
      </ol>
    </Section>
  )
}

export function LaunchSection({ fault }: { fault: Fault }): ReactElement {
  const { exception, pc, currentPc, launch, block, thread, access, count, offset, source } = fault
  const accessed = access && [
    access.direction,
    access.size && counted(access.size, 'byte'),
    access.space,
    access.address,
  ]
  return (
    <Section title="Fault">
      <Facts
        facts={[
          ['Exception', exception],
          ['Times', count > 1 && count],
          ['Access', accessed?.filter(Boolean).join(', ')],
          ['Offset', offset && <code>{offset}</code>],
          [source === 'dump' ? 'Error PC' : 'PC', pc ? <code>{pc}</code> : source === 'dump' && 'not recorded'],
          ['Stopped PC', currentPc && <code>{currentPc}</code>],
          ['Block', block && dim3Text(block)],
          ['Thread', thread && dim3Text(thread)],
          ['Grid size', launch && dim3Text(launch.grid)],
          ['Block size', launch && dim3Text(launch.block)],
          ['Cluster size', launch?.cluster && dim3Text(launch.cluster)],
        ]}
      />
    </Section>
  )
}
