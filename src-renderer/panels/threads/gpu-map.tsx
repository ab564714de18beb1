import { type KeyboardEvent, memo, type ReactElement, useEffect, useMemo, useState } from 'react'
import type { Dim3 } from '../../../analysis/model/faults'
import { counted, dim3Text, grouped, listingOffset } from '../../../analysis/model/format'
import type { Wait } from '../../../analysis/model/waits'
import type { DeviceMap, MappedSm, MappedWarp } from '../../../analysis/views/gpu-map'
import { showWarp } from '../../state/navigation'
import { useThread } from '../../state/thread'
import { STATE_SHAPES, STATE_SIGNS, STATE_WORDS, stateFinder, type WarpState } from './warp-states'

const CELL = 6
const COLUMNS = 8
const STATES = Object.keys(STATE_SIGNS) as WarpState[]

type StateOf = (warp: MappedWarp) => WarpState

const warpsOf = (sm: MappedSm): MappedWarp[] => sm.blocks.flatMap(({ warps }) => warps)

function tally(warps: MappedWarp[], stateOf: StateOf): [WarpState, MappedWarp[]][] {
  return STATES.map((state): [WarpState, MappedWarp[]] => [
    state,
    warps.filter((warp) => stateOf(warp) === state),
  ]).filter(([, some]) => some.length > 0)
}

/** A tile draws one path for all its warps of each state, since a full GPU has over eight thousand warps. */
const SmTile = memo(function SmTile(props: {
  sm: MappedSm
  rows: number
  stateOf: StateOf
  isChosen: boolean
  choose: (id: number) => void
}): ReactElement {
  const { sm, isChosen } = props
  const warps = warpsOf(sm)
  const groups = tally(warps, props.stateOf)
  const summary = groups.map(([state, some]) => `${some.length} ${STATE_WORDS[state]}`).join(', ') || 'no warps'
  const label = `SM ${sm.id}: ${summary}${sm.hasFaulted ? '; it recorded an exception' : ''}`
  const corner = (warp: MappedWarp): string =>
    `M${(warps.indexOf(warp) % COLUMNS) * CELL} ${Math.floor(warps.indexOf(warp) / COLUMNS) * CELL}`
  return (
    <button
      className="sm"
      role="radio"
      aria-checked={isChosen}
      aria-label={label}
      title={label}
      tabIndex={isChosen ? 0 : -1}
      data-faulted={sm.hasFaulted}
      onClick={() => props.choose(sm.id)}
      onFocus={() => props.choose(sm.id)}
    >
      {sm.hasFaulted ? '✕' : 'SM'} {sm.id}
      <svg width={COLUMNS * CELL} height={props.rows * CELL}>
        {groups.map(([state, some]) => (
          <path
            key={state}
            className={`is-${state}`}
            d={some.map((warp) => corner(warp) + STATE_SHAPES[state]).join('')}
          />
        ))}
      </svg>
    </button>
  )
})

function moveFocus(event: KeyboardEvent<HTMLElement>): void {
  const tiles = [...event.currentTarget.children] as HTMLElement[]
  const perRow = tiles.filter(({ offsetTop }) => offsetTop === tiles[0]!.offsetTop).length
  const by = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -perRow, ArrowDown: perRow }[event.key]
  if (!by) return
  event.preventDefault()
  tiles[tiles.indexOf(event.target as HTMLElement) + by]?.focus()
}

function threadRange(first: Dim3, last: Dim3): string {
  const isFlat = [...first.slice(1), ...last.slice(1)].every((index) => index === 0)
  return [...new Set([first, last].map((thread) => (isFlat ? String(thread[0]) : dim3Text(thread))))].join('–')
}

function SmDetails({ sm, device, stateOf }: { sm: MappedSm; device: DeviceMap; stateOf: StateOf }): ReactElement {
  const chosen = useThread(({ warp }) => warp?.id)
  return (
    <div className="sm-details stack">
      <h3>
        SM {sm.id}:{' '}
        <span className="dim">
          {counted(sm.blocks.length, 'block')}, {counted(warpsOf(sm).length, 'warp')}
        </span>
      </h3>
      {sm.blocks.map((block, index) => (
        <div key={index} role="group" aria-label={`Block ${dim3Text(block.index)}`}>
          <p className="dim">Block {dim3Text(block.index)}</p>
          <div className="warps">
            {block.warps.map((warp) => {
              const state = stateOf(warp)
              const position = device.positions[warp.position]
              const place = position?.offset ? listingOffset(position.offset) : '?'
              const threads = warp.threads && threadRange(...warp.threads)
              const label = `Warp ${warp.slot}, ${threads ? `threads ${threads}, ` : ''}${STATE_WORDS[state]}${warp.isDiverged ? ', diverged' : ''}, at ${place}`
              return (
                <button
                  key={warp.id}
                  className={`button mono is-${state}`}
                  aria-pressed={warp.id === chosen}
                  aria-label={label}
                  title={label}
                  onClick={() => void showWarp(warp.id)}
                >
                  <span className="toned">{STATE_SIGNS[state]}</span>
                  {place}
                  {warp.isDiverged && '*'}
                  <span className="dim">{threads}</span>
                </button>
              )
            })}
          </div>
        </div>
      ))}
      {warpsOf(sm).some(({ isDiverged }) => isDiverged) && <p className="dim">* has diverged lanes</p>}
    </div>
  )
}

export function GpuMap({ device, waits }: { device: DeviceMap; waits: Wait[] }): ReactElement {
  const { stateOf, totals, rows } = useMemo(() => {
    const find = stateFinder(device, waits)
    const fullest = Math.max(1, ...device.sms.map((sm) => warpsOf(sm).length))
    return { stateOf: find, totals: tally(device.sms.flatMap(warpsOf), find), rows: Math.ceil(fullest / COLUMNS) }
  }, [device, waits])
  const warpId = useThread(({ warp }) => warp?.id)
  const warpsSm = useMemo(
    () => device.sms.find((sm) => warpsOf(sm).some(({ id }) => id === warpId))?.id,
    [device, warpId],
  )
  // An SM that the user picked stays selected only until a thread is chosen.
  const [picked, pick] = useState<number | null>(null)
  useEffect(() => useThread.subscribe((now, before) => now.choices !== before.choices && pick(null)), [])
  const sms = device.sms.filter((sm) => sm.hasFaulted || sm.blocks.length > 0)
  const idle = device.sms.filter((sm) => !sms.includes(sm))
  const chosen = sms.find(({ id }) => id === (picked ?? warpsSm)) ?? sms.find(({ hasFaulted }) => hasFaulted) ?? sms[0]
  return (
    <section className="gpu" aria-label={`GPU ${device.id}`}>
      <header className="heading">
        <h2>{`GPU ${device.id}: ${device.name ?? 'unnamed'}`}</h2>
        <p className="legend">
          {totals.length === 0 ? 'No warps' : 'Warps:'}
          {totals.map(([state, warps]) => (
            <span key={state}>
              <span className={`toned is-${state}`}>{STATE_SIGNS[state]}</span>
              {grouped(warps.length)} {STATE_WORDS[state]}
            </span>
          ))}
        </p>
      </header>
      <div className="sms" role="radiogroup" aria-label="SMs" onKeyDown={moveFocus}>
        {sms.map((sm) => (
          <SmTile key={sm.id} sm={sm} rows={rows} stateOf={stateOf} isChosen={sm === chosen} choose={pick} />
        ))}
      </div>
      {idle.length > 0 && (
        <div className="idle-sms">
          <p className="dim">{`${idle.length} of the ${device.sms.length} SMs held no block`}</p>
          <ul>
            {idle.map(({ id }) => (
              <li key={id}>{id}</li>
            ))}
          </ul>
        </div>
      )}
      {chosen && <SmDetails sm={chosen} device={device} stateOf={stateOf} />}
    </section>
  )
}
