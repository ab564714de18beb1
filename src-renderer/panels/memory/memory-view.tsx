import { type KeyboardEvent, type ReactElement, useLayoutEffect, useRef, useState } from 'react'
import type { Fault } from '../../../analysis/model/faults'
import { listingOffset } from '../../../analysis/model/format'
import type { MemoryPage, ViewedSpace } from '../../../analysis/views/memory'
import { useAnswer } from '../../engine/ask'
import { goTo } from '../../state/code'
import { remark } from '../../state/frame'
import { usePreferences } from '../../state/preferences'
import { faultOf, useSession } from '../../state/session'
import { type MemoryPlace, showMemory, useThread } from '../../state/thread'
import { MEMORY_FORMATS, type MemoryFormat } from '../../ui/numbers'
import { Answered, Choice, Empty, Link } from '../../ui/parts'
import { hexOf, parseHex, sizeText } from '../../ui/words'
import { MemoryRows } from './memory-rows'
import './memory.css'

const SPACES = ['global', 'shared', 'local', 'parameter', 'constant'] as const

/** Where the lane's faulting access went, if that is known. */
function accessOf(fault: Fault | null, warpId: string | undefined, lane: number): MemoryPlace {
  const space = SPACES.find((each) => each === fault?.access?.space)
  const address = fault?.warpId === warpId ? fault?.lanes.find((each) => each.lane === lane)?.address : null
  return space && address ? { space, address } : { space: 'parameter', address: null }
}

function FormatChoice(): ReactElement {
  const format = usePreferences((preferences) => preferences.memoryFormat)
  return (
    <select
      className="field"
      aria-label="Number format (X)"
      value={format}
      onChange={({ target }) => usePreferences.setState({ memoryFormat: target.value as MemoryFormat })}
    >
      {MEMORY_FORMATS.map((each) => (
        <option key={each}>{each}</option>
      ))}
    </select>
  )
}

/** Links to the listing if the address is a PC, since a dump stores code separately from memory. */
function CodeNotice({ page }: { page: MemoryPage }): ReactElement | null {
  const { data: code, isFresh } = useAnswer('locatePc', page.space === 'global' ? [page.pointed] : null)
  if (!code || !isFresh) return null
  return (
    <p className="notice">
      This is code.{' '}
      <Link onClick={() => goTo(code.functionId, code.offset)}>Show it, at {listingOffset(code.offset)}</Link>
    </p>
  )
}

/** The address field. It keeps the text that is being typed until the view moves to another address. */
function AddressField(props: {
  place: MemoryPlace | null
  shown: string
  onEnter(address: string): void
}): ReactElement {
  const { place, shown } = props
  const [draft, setDraft] = useState<{ text: string; place: MemoryPlace | null } | null>(null)
  function onKeyDown({ key, currentTarget }: KeyboardEvent<HTMLInputElement>): void {
    if (key !== 'Enter') return
    const typed = parseHex(currentTarget.value)
    if (typed) props.onEnter(typed)
    else remark('An address is up to 16 hex digits.')
  }
  return (
    <input
      className="field mono"
      aria-label="Address"
      value={draft?.place === place ? draft.text : shown}
      onChange={({ target }) => setDraft({ text: target.value, place })}
      onKeyDown={onKeyDown}
    />
  )
}

export function MemoryView(): ReactElement {
  const { warp, lane, memory } = useThread()
  const fault = useSession(faultOf)
  const { size = 1, ...place } = memory ?? accessOf(fault, warp?.id, lane)
  const asked = useAnswer('memory', warp && [{ warpId: warp.id, lane, ...place }])
  const page = asked.data
  const space: ViewedSpace = place.space === 'generic' ? (page?.space ?? 'global') : place.space
  const bank = place.bank ?? 0
  const show = (address: string | null): void => showMemory({ space, bank, address })

  const scroller = useRef<HTMLDivElement>(null)
  const arrivesAtEnd = useRef(false)
  useLayoutEffect(() => {
    const view = scroller.current
    if (!view || !asked.isFresh) return
    view.scrollTop = arrivesAtEnd.current ? view.scrollHeight : 0
    arrivesAtEnd.current = false
  }, [page, memory, asked.isFresh])

  /** Scrolls by one screen. It moves to the adjacent page of memory only if the view is already at that end. */
  function turn(by: 1 | -1): void {
    const view = scroller.current
    const room = !view ? 0 : by < 0 ? view.scrollTop : view.scrollHeight - view.clientHeight - view.scrollTop
    if (view && room >= 1) return view.scrollBy(0, by * view.clientHeight * 0.9)
    if (!page || (by < 0 && BigInt(page.address) === 0n)) return
    const next = BigInt(page.address) + BigInt(by * page.bytes.length)
    arrivesAtEnd.current = by < 0
    show(hexOf(next < 0n ? 0n : next))
  }
  function onPageKey(event: KeyboardEvent): void {
    if (event.key !== 'PageUp' && event.key !== 'PageDown') return
    event.preventDefault()
    turn(event.key === 'PageUp' ? -1 : 1)
  }

  return (
    <>
      <header className="toolbar memory-bar">
        <Choice
          label="Memory space"
          values={SPACES}
          value={space}
          onChange={(chosen) => showMemory({ space: chosen, address: null })}
        />
        {space === 'constant' && (
          <select
            className="field"
            aria-label="Constant bank"
            value={bank}
            onChange={({ target }) => showMemory({ space, bank: Number(target.value), address: null })}
          >
            {[...new Set([...(page?.banks ?? []), bank])].map((each) => (
              <option key={each} value={each}>{`c[${hexOf(each)}]`}</option>
            ))}
          </select>
        )}
        <AddressField place={memory} shown={page?.pointed ?? ''} onEnter={show} />
        <span className="choice">
          <button aria-label="Previous page" title="Previous page (Page Up)" onClick={() => turn(-1)}>
            ↑
          </button>
          <button aria-label="Next page" title="Next page (Page Down)" onClick={() => turn(1)}>
            ↓
          </button>
        </span>
        <select
          className="field"
          aria-label="Captured ranges"
          value=""
          disabled={!page?.ranges.length}
          onChange={({ target }) => show(target.value)}
        >
          <option value="">Ranges</option>
          {page?.ranges.map((range) => (
            <option key={range.address} value={range.address}>{`${range.address}, ${sizeText(range.size)}`}</option>
          ))}
        </select>
        <FormatChoice />
      </header>
      <Answered asked={asked}>
        {(data) => (
          <>
            <CodeNotice page={data} />
            {data.ranges.length === 0 ? (
              <Empty>{data.absence}</Empty>
            ) : (
              <>
                {data.absence && <p className="notice">{data.absence}</p>}
                <div
                  ref={scroller}
                  className="scroll"
                  tabIndex={0}
                  onKeyDown={onPageKey}
                  role="group"
                  aria-label={`${space} memory`}
                >
                  <MemoryRows page={data} marked={asked.isFresh && place.address !== null ? size : 0} />
                </div>
              </>
            )}
          </>
        )}
      </Answered>
    </>
  )
}
