import type { Block, Line, Span } from '../document/blocks'
import { plainText } from '../plain-text'
import { fenceFor, lineMarkdown } from './escape'

/** The most that GitHub takes in an issue or a comment. */
export const LONGEST_MARKDOWN = 65_536

interface Limits {
  /** Lines, rows or items in a block outside a fold, and inside one. */
  rows: number
  foldedRows: number
  /** Characters in a span or a line. */
  text: number
}

/** Tried in order until the report fits. */
const LIMITS: Limits[] = [
  { rows: Infinity, foldedRows: Infinity, text: Infinity },
  { rows: 400, foldedRows: 600, text: 8000 },
  { rows: 200, foldedRows: 200, text: 8000 },
  { rows: 100, foldedRows: 40, text: 4000 },
  { rows: 40, foldedRows: 0, text: 1000 },
  { rows: 12, foldedRows: 0, text: 300 },
]
const SHORTENED = '_Shortened to fit a GitHub issue. The HTML export has all of it._'

function shortened(text: string, most: number): string {
  return text.length <= most ? text : `${text.slice(0, most).replace(/[\ud800-\udbff]$/, '')}…`
}

function blockMarkdown(block: Block, limits: Limits): string {
  const cut = (span: Span): Span =>
    typeof span === 'string'
      ? shortened(span, limits.text)
      : 'code' in span
        ? { code: shortened(span.code, limits.text) }
        : span
  const line = (spans: Line, isInTable = false): string => lineMarkdown(spans.map(cut), isInTable)
  const firstRows = <T>(rows: T[], render: (row: T) => string, more: (words: string) => string): string[] => [
    ...rows.slice(0, limits.rows).map(render),
    ...(rows.length > limits.rows ? [more(`… and ${rows.length - limits.rows} more`)] : []),
  ]
  switch (block.kind) {
    case 'heading':
      return `${'#'.repeat(block.level)} ${line(block.line)}`
    case 'paragraph':
      return line(block.line)
    case 'quote': {
      const texts = firstRows(block.text.trim().split(/\r?\n/), (text) => line([text]), String)
      const lines = [line(block.lead), ...texts].filter((text, nth) => text || nth > 0)
      // A backslash at the end keeps a line break.
      return lines.map((text, nth) => `> ${text}${text && lines[nth + 1] ? '\\' : ''}`.trimEnd()).join('\n')
    }
    case 'list':
      return firstRows(
        block.items,
        (item) => `- ${line(item)}`,
        (words) => `- ${words}`,
      ).join('\n')
    case 'table': {
      const row = (cells: Line[]): string => `| ${cells.map((cell) => line(cell, true)).join(' | ')} |`
      const rule = `|${' --- |'.repeat(block.head.length)}`
      return [
        row(block.head.map((title) => [title])),
        rule,
        ...firstRows(block.rows, row, (words) => row([[words]])),
      ].join('\n')
    }
    case 'code': {
      const body = firstRows(block.lines, ({ text }) => plainText(shortened(text, limits.text)), String).join('\n')
      const fence = fenceFor(body, 3)
      return `${fence}${block.language}\n${body}\n${fence}`
    }
    case 'fold': {
      const title = plainText(block.title).replace(/[^\w ,:()+-]/g, '')
      if (limits.foldedRows === 0) return `Left out for length: ${line([title])}.`
      const inside = block.blocks.map((each) => blockMarkdown(each, { ...limits, rows: limits.foldedRows }))
      return [`<details>\n<summary>${title}</summary>`, ...inside, '</details>'].join('\n\n')
    }
  }
}

export function renderMarkdown(blocks: readonly Block[]): string {
  let parts: string[] = []
  for (const limits of LIMITS) {
    parts = blocks.map((block) => blockMarkdown(block, limits))
    const text = `${[...parts, ...(limits === LIMITS[0] ? [] : [SHORTENED])].join('\n\n')}\n`
    if (text.length <= LONGEST_MARKDOWN) return text
  }
  // Whole blocks go from the end, so that no fence is left open.
  let room = LONGEST_MARKDOWN - SHORTENED.length - 1
  return `${[...parts.filter((part) => (room -= part.length + 2) >= 0), SHORTENED].join('\n\n')}\n`
}
