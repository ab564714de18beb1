import type { ReactElement, ReactNode } from 'react'
import './sheet.css'

/** A titled part of a page that is read from top to bottom. */
export function Part({ title, children }: { title: string; children: ReactNode }): ReactElement {
  return (
    <section className="part" aria-label={title}>
      <h2>{title}</h2>
      {children}
    </section>
  )
}

export interface SheetRow {
  cells: ReactNode[]
  /** Highlights the row that the crash points to. One of its cells must also say so in text. */
  isMarked?: boolean
}

/** A short table that is shown whole. */
export function SheetTable({ headings, rows }: { headings: string[]; rows: SheetRow[] }): ReactElement {
  return (
    <table className="sheet-table">
      <thead>
        <tr>
          {headings.map((heading) => (
            <th key={heading}>{heading}</th>
          ))}
        </tr>
      </thead>
      <tbody className="mono">
        {rows.map(({ cells, isMarked }, index) => (
          <tr key={index} className={isMarked ? 'marked-line is-fault' : undefined}>
            {cells.map((cell, column) => (
              <td key={column}>{cell}</td>
            ))}
          </tr>
        ))}
      </tbody>
    </table>
  )
}
