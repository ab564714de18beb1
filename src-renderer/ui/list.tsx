import { useVirtualizer } from '@tanstack/react-virtual'
import { type KeyboardEvent, type ReactElement, type ReactNode, useEffect, useId, useRef } from 'react'

const ROW_HEIGHT = 24

export interface ListProps<Item> {
  label: string
  items: readonly Item[]
  /** The index of the selected row, or -1 if there is none. */
  selected: number
  /** Is called when the arrow keys or a click select a row. */
  onSelect(item: Item, index: number): void
  /** Is called on Enter or a double click, or on a single click if `opensOnClick` is set. */
  onOpen?(item: Item): void
  opensOnClick?: boolean
  rowHeight?: number
  /** Keeps the selected row in the middle, so that it is level with the selected row of a list beside it. */
  centres?: boolean
  empty?: ReactNode
  children(item: Item): ReactNode
}

/** Where an arrow, page, Home or End key leads in a list; null for another key. */
export function indexAfterKey(key: string, index: number, length: number): number | null {
  const steps: Record<string, number> = {
    ArrowDown: 1,
    ArrowUp: -1,
    PageDown: 10,
    PageUp: -10,
    Home: -length,
    End: length,
  }
  return key in steps && length > 0 ? Math.max(0, Math.min(length - 1, index + steps[key]!)) : null
}

/** A list box that draws only the rows in view. */
export function List<Item>(props: ListProps<Item>): ReactElement {
  const { label, items, selected, rowHeight = ROW_HEIGHT, centres } = props
  const id = useId()
  const scroller = useRef<HTMLDivElement>(null)
  // oxlint-disable-next-line react/incompatible-library -- it concerns the React compiler, which is not used
  const rows = useVirtualizer({
    count: items.length,
    getScrollElement: () => scroller.current,
    estimateSize: () => rowHeight,
    overscan: 6,
    useFlushSync: false,
  })
  const heightToCentreIn = centres ? rows.scrollRect?.height : null
  useEffect(() => {
    if (selected >= 0) rows.scrollToIndex(selected, { align: heightToCentreIn ? 'center' : 'auto' })
  }, [rows, selected, heightToCentreIn])

  function onKeyDown(event: KeyboardEvent): void {
    const next = indexAfterKey(event.key, selected, items.length)
    if (next !== null) props.onSelect(items[next]!, next)
    else if (event.key === 'Enter' && selected in items) props.onOpen?.(items[selected]!)
    else return
    event.preventDefault()
  }

  // The first click of a double click can move the rows. So the double click opens the first click's item, and not the
  // one that is then under the pointer.
  const clicked = useRef<{ item: Item }>(null)
  function click(item: Item, index: number): void {
    clicked.current = { item }
    props.onSelect(item, index)
    if (props.opensOnClick) props.onOpen?.(item)
  }

  if (items.length === 0) return <div className="list list-empty">{props.empty}</div>
  return (
    <div
      ref={scroller}
      className="list"
      role="listbox"
      aria-label={label}
      aria-activedescendant={selected >= 0 ? `${id}${selected}` : undefined}
      tabIndex={0}
      onKeyDown={onKeyDown}
    >
      <div style={{ height: rows.getTotalSize() }}>
        {rows.getVirtualItems().map(({ index, start }) => (
          <div
            key={index}
            id={`${id}${index}`}
            className="row"
            role="option"
            aria-selected={index === selected}
            style={{ height: rowHeight, transform: `translateY(${start}px)` }}
            onClick={({ detail: clicks }) => clicks < 2 && click(items[index]!, index)}
            onDoubleClick={() => !props.opensOnClick && clicked.current && props.onOpen?.(clicked.current.item)}
          >
            {props.children(items[index]!)}
          </div>
        ))}
      </div>
    </div>
  )
}
