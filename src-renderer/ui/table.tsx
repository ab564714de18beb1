import { type ReactElement, type ReactNode, useState } from 'react'
import { List } from './list'

const COLUMN_GAP = 12

export interface Column<Item> {
  title: string
  /**
   * A CSS grid track, whose first number is its minimum width in pixels. If the table is narrower than the sum of those
   * minimums, it scrolls sideways.
   */
  width: string
  className?: string
  help?: string
  cell(item: Item): ReactNode
}

interface TableProps<Item> {
  label: string
  items: readonly Item[]
  columns: Column<Item>[]
  initial?: number
  /** For items that can change while they are shown. The selection then stays with its item, and not with its row. */
  keyOf?(item: Item): string
  onSelect?(item: Item): void
  onOpen?(item: Item): void
  /** Shown under the table, about the selected row. */
  details?(item: Item): ReactNode
  empty?: ReactNode
}

export function Table<Item>(props: TableProps<Item>): ReactElement {
  const { label, items, columns, initial = -1 } = props
  const keyAt = (index: number): string | number => props.keyOf?.(items[index]!) ?? index
  const [chosen, choose] = useState<string | number | null>(null)
  if (chosen === null && initial in items) choose(keyAt(initial))
  const selected = items.findIndex((_, index) => keyAt(index) === chosen)
  const style = { gridTemplateColumns: columns.map(({ width }) => width).join(' ') }
  const minWidth = columns.reduce((sum, { width }) => sum + Number(/\d+/.exec(width)) + COLUMN_GAP, 2 * COLUMN_GAP)
  return (
    <div className="table">
      <div className="table-grid">
        <div style={{ minWidth }}>
          <div className="table-row table-head" style={style}>
            {columns.map(({ title, className, help }) => (
              <span key={title} className={className} title={help}>
                {title}
              </span>
            ))}
          </div>
          <List
            label={label}
            items={items}
            selected={selected}
            empty={props.empty}
            onOpen={(item) => props.onOpen?.(item)}
            onSelect={(item, index) => {
              choose(keyAt(index))
              props.onSelect?.(item)
            }}
          >
            {(item) => (
              <div className="table-row" style={style}>
                {columns.map((column) => {
                  const cell = column.cell(item)
                  return (
                    <span
                      key={column.title}
                      className={column.className}
                      title={typeof cell === 'string' ? cell : undefined}
                    >
                      {cell}
                    </span>
                  )
                })}
              </div>
            )}
          </List>
        </div>
      </div>
      {props.details && selected in items && <div className="table-details">{props.details(items[selected]!)}</div>}
    </div>
  )
}
