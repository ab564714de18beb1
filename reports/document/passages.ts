import { counted } from '../../analysis/model/format'
import { type Maybe, present } from '../../parsers/lazy'

// The document model from which terminal, Markdown and HTML output are rendered. All text in it is plain, and each
// format escapes it, so nothing from an input can become markup.

/** `tag` is a confidence mark. `quiet` is code that matters less. */
export type Style = 'code' | 'quiet' | 'strong' | 'tag' | 'dim' | 'error' | 'warning'
export type Span = string | { style: Style; text: string }
export type Line = Span[]

export interface CodeLine {
  text: string
  mark?: 'fault' | 'added' | 'removed' | 'comment'
}

/** How a list or a table is laid out in a terminal, which has no room for a header row or for every row. */
export interface Brief {
  title?: string
  showsHead?: boolean
  most?: [rows: number, noun: string]
}

export type Passage =
  | { kind: 'heading'; level: 1 | 2 | 3; line: Line }
  | { kind: 'paragraph'; line: Line }
  /** What the user wrote, with its line breaks. */
  | { kind: 'quote'; lead: Line; body: ({ line: Line } | { code: string[] })[] }
  | ({ kind: 'list'; items: Line[] } & Brief)
  | ({ kind: 'table'; head: string[]; rows: Span[][] } & Brief)
  | { kind: 'code'; language: 'text' | 'sh' | 'diff'; lines: CodeLine[] }
  /** A collapsible section. It starts closed, and is the first thing to be shortened if the output is too long. */
  | { kind: 'fold'; title: string; passages: Passage[] }

const LONGEST_NAME = 200

const styled =
  (style: Style) =>
  (text: string): Span =>
    text && { style, text }
export const code = styled('code')
export const quiet = styled('quiet')
export const strong = styled('strong')
export const tag = styled('tag')
export const dim = styled('dim')
export const spanText = (span: Span): string => (typeof span === 'string' ? span : span.text)

/** Truncates text, because template names can have thousands of characters. The JSON report has them in full. */
export const shortened = (text: string, most = LONGEST_NAME): string =>
  text.length <= most ? text : `${text.slice(0, most).replace(/[\ud800-\udbff]$/, '')}…`

export const nameOf = (name: string | null): Span => (name === null ? 'an unnamed function' : code(shortened(name)))

export const line = (...spans: Maybe<Span>[]): Line => present(spans)

export const paragraph = (...spans: Maybe<Span>[]): Passage => ({ kind: 'paragraph', line: present(spans) })

export const list = (items: Line[], brief: Brief = {}): Passage[] =>
  items.length > 0 ? [{ kind: 'list', items, ...brief }] : []

export const codeBlock = (lines: CodeLine[], language: 'text' | 'sh' | 'diff' = 'text'): Passage[] =>
  lines.length > 0 ? [{ kind: 'code', language, lines }] : []

/** Columns that are empty in every row are left out. */
export function table(head: string[], rows: Maybe<Span>[][], brief: Brief = {}): Passage[] {
  const isUsed = (_: unknown, column: number): boolean => rows.some((row) => row[column])
  const cells = rows.map((row) => row.filter(isUsed).map((cell) => cell || ''))
  return rows.length > 0 ? [{ kind: 'table', head: head.filter(isUsed), rows: cells, ...brief }] : []
}

export const fold = (title: string, passages: Passage[]): Passage[] =>
  passages.length > 0 ? [{ kind: 'fold', title, passages }] : []

export const section = (title: string, passages: Passage[], level: 2 | 3 = 2): Passage[] =>
  passages.length > 0 ? [{ kind: 'heading', level, line: [title] }, ...passages] : []

/** Says how many items beyond `most` were left out, if any were. */
export const moreInJson = (count: number, most: number, noun: string): Passage[] =>
  count > most ? [paragraph(`--format json has ${counted(count - most, `more ${noun}`)}.`)] : []

/** The first few lines, and how many more there are. */
export function firstFew<T>(lines: readonly T[], most: number, noun: string, say: (text: string) => T): T[] {
  return lines.length <= most
    ? [...lines]
    : [...lines.slice(0, most), say(`  … and ${lines.length - most} more ${noun}`)]
}

/** Pads each column but the last to its widest cell. */
export function alignColumns(rows: readonly string[][]): string[] {
  const widths: number[] = []
  for (const row of rows) row.forEach((cell, column) => (widths[column] = Math.max(widths[column] ?? 0, cell.length)))
  return rows.map((row) =>
    row
      .map((cell, column) => cell.padEnd(widths[column]!))
      .join('  ')
      .trimEnd(),
  )
}
