import { type ReactElement, useState } from 'react'
import type { Argument } from '../../../analysis/model/arguments'
import { fieldsToShow, type TensorMap } from '../../../analysis/model/causes'
import type { Fault } from '../../../analysis/model/faults'
import { counted, dim3Text, grouped, listingOffset, sourcePlace } from '../../../analysis/model/format'
import type { Frame } from '../../../analysis/model/frames'
import { frameToShow } from '../../../analysis/model/host-frames'
import { indexAt, useCode } from '../../state/code'
import { showFrame } from '../../state/navigation'
import { useThread } from '../../state/thread'
import { Address, WithAddresses } from '../../ui/addresses'
import { FunctionName } from '../../ui/names'
import { Choice, ConfidenceTag, Facts, Section } from '../../ui/parts'
import { hexOf, shortName } from '../../ui/words'

const MOST_FRAMES = 64
/** A longer value, such as a struct's, gets a line of its own. */
const LONGEST_INLINE_VALUE = 20

/** The frame whose instruction is selected and whose line the source pane shows. -1 if none is. */
function useShownFrame(frames: Frame[]): number {
  return useCode(({ listing, index, frame: chosen }) => {
    const here = frames.filter(
      ({ functionId, offset }) => functionId === listing?.functionId && indexAt(listing, offset) === index,
    )
    const shown =
      here.find(({ file, line }) => file === chosen?.file && line === chosen.line) ?? frameToShow(here) ?? here[0]
    return shown ? frames.indexOf(shown) : -1
  })
}

export function CallStackSection({ fault }: { fault: Fault | null }): ReactElement | null {
  const { warp, lane, state } = useThread()
  const [wanted, setWanted] = useState<'fault' | 'stop'>('fault')
  const ranTheFault =
    !warp || (warp.id === fault?.warpId && fault.lanes.find((each) => each.lane === lane)?.status !== 'idle')
  const atFault = fault && ranTheFault && (fault.offset || !state) ? fault.frames : null
  const frames = (wanted === 'fault' ? (atFault ?? state?.frames) : (state?.frames ?? atFault)) ?? []
  const shown = useShownFrame(frames)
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
            aria-current={depth === shown}
            title={[frame.function, frame.file].filter(Boolean).join('\n')}
            onClick={() => void showFrame(frame)}
          >
            <span className="dim">{frame.inlined ? 'inl.' : frame.offset ? listingOffset(frame.offset) : '?'}</span>
            <span className="clip">
              <FunctionName name={frame.function} />
            </span>
            <span className="dim clip">{sourcePlace(frame)}</span>
          </button>
        ))}
        {frames.length > MOST_FRAMES && <p className="dim">and {counted(frames.length - MOST_FRAMES, 'more frame')}</p>}
      </div>
    </Section>
  )
}

function ArgumentValue({ argument: { type, text, value } }: { argument: Argument }): ReactElement {
  const shown = text ?? value ?? 'unknown'
  return (
    <code>
      {value && type?.endsWith('*') ? (
        <Address space="generic" address={value}>
          {shown}
        </Address>
      ) : (
        <WithAddresses onlyLong text={shown} />
      )}
    </code>
  )
}

/** The most fields that are shown, since a struct can have hundreds. The field with the cause is always shown too. */
const MOST_FIELDS = 16

function ArgumentRow({
  argument,
  fault,
  isPointedOut,
}: {
  argument: Argument
  fault: Fault | null
  isPointedOut: boolean
}): ReactElement {
  const { index, name, type, size, confidence, fields, text } = argument
  const { cause = null, access = null } = fault ?? {}
  const shown = fieldsToShow(argument, cause, MOST_FIELDS)
  return (
    <li className="argument" aria-current={isPointedOut}>
      <code className="dim">{index}</code>
      <code className="clip" title={type ?? undefined}>
        {name}{' '}
        <span className={name ? 'dim' : undefined}>
          {type === null ? size && counted(size, 'byte') : shortName(type)}
        </span>
      </code>
      <span className={fields.length === 0 && (text?.length ?? 0) > LONGEST_INLINE_VALUE ? 'line-note' : undefined}>
        {confidence === 'suspected' && <ConfidenceTag confidence={confidence} />}{' '}
        {fields.length === 0 ? (
          <ArgumentValue argument={argument} />
        ) : (
          shown.length < fields.length && (
            <span className="dim">
              {shown.length} of {fields.length} fields
            </span>
          )
        )}
      </span>
      {shown.map(({ field, isCause }) => (
        <code key={field.byte} className={isCause ? 'line-note toned is-fault' : 'line-note'}>
          {field.name ? `.${field.name}` : `byte ${field.byte}`} = <WithAddresses onlyLong text={field.text} />
        </code>
      ))}
      {index === cause?.argument && <span className="line-note toned is-fault">▶ the cause is {cause.name}</span>}
      {index === access?.argument && index !== cause?.argument && (
        <span className="line-note toned is-fault">▶ the faulting address comes from this one</span>
      )}
    </li>
  )
}

export function ArgumentsSection({ given, fault }: { given: Argument[]; fault: Fault | null }): ReactElement | null {
  const pointedOut = useThread((thread) => thread.argument)
  if (given.length === 0) return null
  return (
    <Section title="Arguments">
      <ol>
        {given.map((argument) => (
          <ArgumentRow
            key={argument.index}
            argument={argument}
            fault={fault}
            isPointedOut={argument.index === pointedOut}
          />
        ))}
      </ol>
    </Section>
  )
}

export function TensorMapSection({ map }: { map: TensorMap }): ReactElement {
  const sizes = (list: number[] | null, separator: string): string | undefined => list?.map(grouped).join(separator)
  return (
    <Section title="Tensor map">
      <Facts
        facts={[
          [
            'Base',
            <code key="base">
              <Address space="global" address={map.base} />
            </code>,
          ],
          ['Elements', [map.elementType, map.mode].filter(Boolean).join(', ')],
          ['Sizes', sizes(map.dims, ' × ')],
          ['Strides in bytes', sizes(map.strides, '; ')],
          ['Box', sizes(map.box, ' × ')],
          ['Coordinates', sizes(map.coordinates, '; ')],
          [
            'Touches',
            map.touched && (
              <code>
                <WithAddresses text={map.touched.join(' to ')} />
              </code>
            ),
          ],
        ]}
      />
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
          ['GPU', fault.device && `${fault.device.id}, at PCI bus ${hexOf(fault.device.pciBus)}`],
          ['Times', count > 1 && count],
          ['Access', accessed && <WithAddresses text={accessed.filter(Boolean).join(', ')} />],
          ['Offset', offset && <code>{offset}</code>],
          [
            source === 'dump' ? 'Error PC' : 'PC',
            pc ? (
              <code>
                <WithAddresses onlyLong text={pc} />
              </code>
            ) : (
              source === 'dump' && 'not recorded'
            ),
          ],
          [
            'Stopped PC',
            currentPc && (
              <code>
                <WithAddresses onlyLong text={currentPc} />
              </code>
            ),
          ],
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
