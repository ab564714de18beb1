import { type KeyboardEvent, type ReactElement } from 'react'
import type { Fault } from '../../../analysis/model/faults'
import type { MemoryPage, ViewedSpace } from '../../../analysis/views/memory'
import type { Hex } from '../../../parsers/bytes/hex'
import { useAnswer } from '../../engine/ask'
import { remark } from '../../state/frame'
import { usePreferences } from '../../state/preferences'
import { faultOf, useSession } from '../../state/session'
import { showMemory, useThread } from '../../state/thread'
import { wordText } from '../../ui/numbers'
import { Answered, Choice, Empty } from '../../ui/parts'
import { hexOf, parseHex, sizeText } from '../../ui/words'
import { FormatChoice } from '../inspector/registers-section'
import './memory.css'

const SPACES = ['global', 'shared', 'local', 'parameter'] as const
const ROW_SIZE = 16

/** Where the lane's faulting access went, if that is known. */
function accessOf(
  fault: Fault | null,
  warpId: string | undefined,
  lane: number,
): { space: ViewedSpace; address: Hex | null } {
  const space = SPACES.find((each) => each === fault?.access?.space)
  const address = fault?.warpId === warpId ? fault?.lanes.find((each) => each.lane === lane)?.address : null
  return space && address ? { space, address } : { space: 'parameter', address: null }
}

function Rows({ page, pointed }: { page: MemoryPage; pointed: Hex | null }): ReactElement {
  const format = usePreferences((preferences) => preferences.registerFormat)
  const start = BigInt(page.address)
  const pointedWord = pointed === null ? -1 : Number(BigInt(pointed) - start) >> 2
  const rows = Array.from({ length: page.bytes.length / ROW_SIZE }, (_, row) =>
    page.bytes.slice(row * ROW_SIZE, (row + 1) * ROW_SIZE),
  )
  const isMissing = (row: number): boolean => rows[row]?.every((byte) => byte === null) ?? false
  return (
    <table className="memory mono">
      <thead>
        <tr>
          {['Address', '+0', '+4', '+8', '+c', 'Text'].map((title) => (
            <th key={title}>{title}</th>
          ))}
        </tr>
      </thead>
      <tbody>
        {rows.map(
          (bytes, row) =>
            !(isMissing(row) && isMissing(row - 1) && isMissing(row + 1)) && (
              <tr key={row}>
                <th scope="row">{hexOf(start + BigInt(row * ROW_SIZE))}</th>
                {[0, 1, 2, 3].map((column) => {
                  const word = bytes.slice(column * 4, column * 4 + 4)
                  const value = word.includes(null)
                    ? null
                    : word.reduceRight<number>((sum, byte) => sum * 256 + byte!, 0)
                  const partial = [...word].reverse().map((byte) => byte?.toString(16).padStart(2, '0') ?? '··')
                  return (
                    <td
                      key={column}
                      className={value ? undefined : 'dim'}
                      aria-current={row * 4 + column === pointedWord}
                    >
                      {value === null ? partial.join('') : wordText(value, format)}
                    </td>
                  )
                })}
                <td className="dim">
                  {isMissing(row)
                    ? `not captured${isMissing(row + 1) ? ', from here' : isMissing(row - 1) ? ', to here' : ''}`
                    : bytes
                        .map((byte) =>
                          byte === null ? ' ' : byte >= 32 && byte < 127 ? String.fromCharCode(byte) : '.',
                        )
                        .join('')}
                </td>
              </tr>
            ),
        )}
      </tbody>
    </table>
  )
}

export function MemoryView(): ReactElement {
  const { warp, lane, memory } = useThread()
  const fault = useSession(faultOf)
  const { space, address } = memory ?? accessOf(fault, warp?.id, lane)
  const asked = useAnswer('memory', warp && [{ warpId: warp.id, lane, space, address }])
  const page = asked.data

  function turn(by: bigint): void {
    const next = page && BigInt(page.address) + by * BigInt(page.bytes.length)
    if (next !== undefined) showMemory(space, hexOf(next < 0n ? 0n : next))
  }
  function onAddressKey({ key, currentTarget }: KeyboardEvent<HTMLInputElement>): void {
    if (key !== 'Enter') return
    const typed = parseHex(currentTarget.value)
    if (typed) showMemory(space, typed)
    else remark('An address is up to 16 hex digits.')
  }

  function onPageKey(event: KeyboardEvent): void {
    if (event.key !== 'PageUp' && event.key !== 'PageDown') return
    event.preventDefault()
    turn(event.key === 'PageUp' ? -1n : 1n)
  }

  const shown = address ?? page?.address ?? ''
  return (
    <>
      <header className="toolbar memory-bar">
        <Choice label="Memory space" values={SPACES} value={space} onChange={(chosen) => showMemory(chosen, null)} />
        <input key={shown} className="field mono" aria-label="Address" defaultValue={shown} onKeyDown={onAddressKey} />
        <span className="choice">
          <button aria-label="Previous page" title="Previous page (Page Up)" onClick={() => turn(-1n)}>
            ↑
          </button>
          <button aria-label="Next page" title="Next page (Page Down)" onClick={() => turn(1n)}>
            ↓
          </button>
        </span>
        <select
          className="field"
          aria-label="Captured ranges"
          value=""
          disabled={!page?.ranges.length}
          onChange={({ target }) => showMemory(space, target.value)}
        >
          <option value="">Ranges</option>
          {page?.ranges.map((range) => (
            <option key={range.address} value={range.address}>{`${range.address}, ${sizeText(range.size)}`}</option>
          ))}
        </select>
        <span className="grow" />
        <FormatChoice />
      </header>
      <Answered asked={asked}>
        {(data) =>
          data.ranges.length === 0 ? (
            <Empty>{data.absence}</Empty>
          ) : (
            <>
              {data.absence && <p className="notice">{data.absence}</p>}
              <div
                className="scroll"
                tabIndex={0}
                onKeyDown={onPageKey}
                role="group"
                aria-label={`${space} memory, as 32-bit words`}
              >
                <Rows page={data} pointed={asked.isFresh ? address : null} />
              </div>
            </>
          )
        }
      </Answered>
    </>
  )
}
