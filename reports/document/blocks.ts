import { type Maybe, present } from '../../parsers/lazy'

/** All text is plain. A renderer escapes it, so nothing from an input can become markup. */
export type Span = string | { code: string } | { strong: string } | { tag: string }
export type Line = Span[]

export interface CodeLine {
  text: string
  mark?: 'fault' | 'added' | 'removed' | 'comment'
}

export type Block =
  | { kind: 'heading'; level: 1 | 2 | 3; line: Line }
  | { kind: 'paragraph'; line: Line }
  /** What the user wrote, with its line breaks. */
  | { kind: 'quote'; lead: Line; text: string }
  | { kind: 'list'; items: Line[] }
  | { kind: 'table'; head: string[]; rows: Line[][] }
  | { kind: 'code'; language: 'text' | 'sh' | 'diff'; lines: CodeLine[] }
  /** Closed at first, and the first to be shortened. */
  | { kind: 'fold'; title: string; blocks: Block[] }

const LONGEST_NAME = 300

export const code = (text: string): Span => ({ code: text })

/** Template names run to thousands of characters. */
export const nameOf = (name: string | null): Span =>
  name === null ? 'unnamed code' : code(name.length > LONGEST_NAME ? `${name.slice(0, LONGEST_NAME)}…` : name)

export const paragraph = (...spans: Maybe<Span>[]): Block => ({ kind: 'paragraph', line: present(spans) })

export const list = (items: Line[]): Block[] => (items.length > 0 ? [{ kind: 'list', items }] : [])

export const codeBlock = (lines: CodeLine[], language: 'text' | 'sh' | 'diff' = 'text'): Block[] =>
  lines.length > 0 ? [{ kind: 'code', language, lines }] : []

/** Columns that are empty in every row are left out. */
export function table(head: string[], rows: Maybe<Span>[][]): Block[] {
  const isUsed = (_: unknown, column: number): boolean => rows.some((row) => row[column])
  const cells = rows.map((row) => row.filter(isUsed).map((cell) => present([cell])))
  return rows.length > 0 ? [{ kind: 'table', head: head.filter(isUsed), rows: cells }] : []
}

export const fold = (title: string, blocks: Block[]): Block[] =>
  blocks.length > 0 ? [{ kind: 'fold', title, blocks }] : []

export const section = (title: string, blocks: Block[], level: 2 | 3 = 2): Block[] =>
  blocks.length > 0 ? [{ kind: 'heading', level, line: [title] }, ...blocks] : []

export const spanText = (span: Span): string => (typeof span === 'string' ? span : Object.values(span).join(''))
