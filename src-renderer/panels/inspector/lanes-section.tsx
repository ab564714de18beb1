import { type KeyboardEvent, type ReactElement, useEffect, useRef } from 'react'
import type { Fault, LaneAccess } from '../../../analysis/model/faults'
import { dim3Text, listingOffset } from '../../../analysis/model/format'
import type { WarpView } from '../../../analysis/views/gpu-map'
import { chooseThread, stepLane, useThread } from '../../state/thread'
import { Address } from '../../ui/addresses'
import { Facts, Section } from '../../ui/parts'

const LANES = Array.from({ length: 32 }, (_, lane) => lane)
const LANES_PER_ROW = 16

type Status = LaneAccess['status'] | 'active' | 'diverged' | 'exited'

const STATUS_WORDS: Record<Status, string> = {
  culprit: 'culprit',
  fine: 'fine',
  idle: 'did not run it',
  unknown: 'unknown',
  active: 'active',
  diverged: 'diverged',
  exited: 'exited',
}

function addressText(access: LaneAccess | undefined): string | null {
  return access?.address ?? (access?.addressHigh ? `${access.addressHigh}????????` : null)
}

function onKeyDown(event: KeyboardEvent): void {
  const by = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -LANES_PER_ROW, ArrowDown: LANES_PER_ROW }[event.key]
  if (!by || event.altKey) return
  event.preventDefault()
  void stepLane(by)
}

/** Shows the lanes of a warp. `fault` is the fault that this warp raised, if any. */
export function LanesSection({ warp, fault }: { warp: WarpView; fault: Fault | null }): ReactElement {
  const chosen = useThread((thread) => thread.lane)
  const grid = useRef<HTMLDivElement>(null)
  useEffect(() => {
    if (grid.current?.contains(document.activeElement)) (grid.current.children[chosen] as HTMLElement).focus()
  }, [chosen])

  const lanes = LANES.map((lane) => {
    const state = warp.lanes.find((each) => each.lane === lane)
    const access = fault?.lanes.find((each) => each.lane === lane)
    const status: Status = access?.status ?? (!state ? 'exited' : state.isActive ? 'active' : 'diverged')
    return { lane, state, access, status, address: addressText(access) }
  })
  const { state, access, status, address } = lanes[chosen]!
  const space = fault?.access?.space
  const statuses = [...new Set(lanes.map((each) => each.status))]
  return (
    <Section
      title="Lanes"
      aside={<span className="mono dim clip">{`block ${dim3Text(warp.block)}, SM ${warp.sm}`}</span>}
    >
      <div ref={grid} className="lanes" role="radiogroup" aria-label="Lanes of the warp" onKeyDown={onKeyDown}>
        {lanes.map((each) => {
          const label = [`Lane ${each.lane}`, STATUS_WORDS[each.status], each.address].filter(Boolean).join(', ')
          return (
            <button
              key={each.lane}
              className={`lane lane-${each.status}`}
              role="radio"
              aria-checked={each.lane === chosen}
              aria-label={label}
              title={label}
              tabIndex={each.lane === chosen ? 0 : -1}
              onClick={() => void chooseThread(warp.id, each.lane)}
            >
              {each.lane}
            </button>
          )
        })}
      </div>
      <p className="legend">
        {statuses.map((each) => (
          <span key={each}>
            <i className={`lane lane-${each}`} />
            {lanes.filter((lane) => lane.status === each).length} {STATUS_WORDS[each]}
          </span>
        ))}
      </p>
      <Facts
        facts={[
          [
            `Lane ${chosen}`,
            [state && `thread ${dim3Text(state.thread)}`, STATUS_WORDS[status]].filter(Boolean).join(', '),
          ],
          [
            'Address',
            address && (
              <code>
                {access?.address && space && space !== 'tensor' && space !== 'constant' ? (
                  <Address space={space} address={access.address} />
                ) : (
                  address
                )}
              </code>
            ),
          ],
          ['Stopped at', !access && state && <code>{state.offset ? listingOffset(state.offset) : state.pc}</code>],
        ]}
      />
      {lanes.some((each) => each.address) && (
        <details>
          <summary>Every lane’s address</summary>
          <div className="lane-addresses">
            {lanes.map((each) => (
              <button
                key={each.lane}
                className="line-button mono"
                aria-current={each.lane === chosen}
                tabIndex={-1}
                onClick={() => void chooseThread(warp.id, each.lane)}
              >
                <span className="dim number">{each.lane}</span>
                <span className={each.status === 'culprit' ? 'toned is-culprit' : ''}>
                  {each.address ?? '–'}
                  {each.status === 'culprit' && ' ✕'}
                </span>
              </button>
            ))}
          </div>
        </details>
      )}
    </Section>
  )
}
