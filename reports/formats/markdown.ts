import { type Line, type Passage, shortened, type Span } from '../document/passages'
import { plainText } from './plain-text'

/** The most characters that GitHub accepts in an issue or a comment. */
export const LONGEST_MARKDOWN = 65_536

interface Limits {
  /** The most lines, rows or items in a block that is outside a fold, and in one that is inside. */
  rows: number
  foldedRows: number
  /** The most characters in a span or a line. */
  text: number
}

/** These limits are tried in order until the report fits. */
const LIMITS: Limits[] = [
  { rows: Infinity, foldedRows: Infinity, text: Infinity },
  { rows: 400, foldedRows: 600, text: 8000 },
  { rows: 200, foldedRows: 200, text: 8000 },
  { rows: 100, foldedRows: 40, text: 4000 },
  { rows: 40, foldedRows: 0, text: 1000 },
  { rows: 12, foldedRows: 0, text: 300 },
]
const SHORTENED = '_Shortened to fit a GitHub issue. The HTML export has all of it._'

function passageMarkdown(passage: Passage, limits: Limits): string {
  const cut = (span: Span): Span =>
    typeof span === 'string' ? shortened(span, limits.text) : { ...span, text: shortened(span.text, limits.text) }
  const line = (spans: Line, isInTable = false): string => lineMarkdown(spans.map(cut), isInTable)
  const firstRows = <T>(rows: T[], render: (row: T) => string, more: (words: string) => string): string[] => [
    ...rows.slice(0, limits.rows).map(render),
    ...(rows.length > limits.rows ? [more(`… and ${rows.length - limits.rows} more`)] : []),
  ]
  switch (passage.kind) {
    case 'heading':
      return `${'#'.repeat(passage.level)} ${line(passage.line)}`
    case 'paragraph':
      return line(passage.line)
    case 'quote': {
      const partOf = (part: (typeof passage.body)[number]): string =>
        'line' in part
          ? indentOf(part.line) + line(part.line)
          : passageMarkdown({ kind: 'code', language: 'text', lines: part.code.map((text) => ({ text })) }, limits)
      const parts = [line(passage.lead), ...firstRows(passage.body, partOf, String)].filter(
        (text, nth) => text || nth > 0,
      )
      // A backslash at the end keeps a line break.
      const isProse = (text: string | undefined): boolean => Boolean(text) && !text!.includes('\n')
      const lines = parts.flatMap((text, nth) =>
        `${text}${isProse(text) && isProse(parts[nth + 1]) ? '\\' : ''}`.split('\n'),
      )
      return lines.map((text) => `> ${text}`.trimEnd()).join('\n')
    }
    case 'list':
      return firstRows(
        passage.items,
        (item) => `- ${line(item)}`,
        (words) => `- ${words}`,
      ).join('\n')
    case 'table': {
      const row = (cells: Span[]): string => `| ${cells.map((cell) => line([cell], true)).join(' | ')} |`
      const rule = `|${' --- |'.repeat(passage.head.length)}`
      return [row(passage.head), rule, ...firstRows(passage.rows, row, (words) => row([words]))].join('\n')
    }
    case 'code': {
      const body = firstRows(passage.lines, ({ text }) => plainText(shortened(text, limits.text)), String).join('\n')
      const fence = fenceFor(body, 3)
      return `${fence}${passage.language}\n${body}\n${fence}`
    }
    case 'fold': {
      const title = plainText(passage.title).replace(/[^\w ,:()+-]/g, '')
      if (limits.foldedRows === 0) return `Left out for length: ${line([title])}.`
      const inside = passage.passages.map((each) => passageMarkdown(each, { ...limits, rows: limits.foldedRows }))
      return [`<details>\n<summary>${title}</summary>`, ...inside, '</details>'].join('\n\n')
    }
  }
}

export function renderMarkdown(passages: readonly Passage[]): string {
  let parts: string[] = []
  for (const limits of LIMITS) {
    parts = passages.map((passage) => passageMarkdown(passage, limits))
    const text = `${[...parts, ...(limits === LIMITS[0] ? [] : [SHORTENED])].join('\n\n')}\n`
    if (text.length <= LONGEST_MARKDOWN) return text
  }
  // Whole passages are dropped from the end, so that no fence is left open.
  let room = LONGEST_MARKDOWN - SHORTENED.length - 1
  return `${[...parts.filter((part) => (room -= part.length + 2) >= 0), SHORTENED].join('\n\n')}\n`
}

/**
 * Matches the words that GitHub turns into mentions, references, links and emoji even if they are escaped. Only a code
 * span prevents that.
 */
const ACTIVE_WORD = /@|#\d|:\/\/|\bwww\.|\bGH-\d|:[\w+-]+:/i
const SIGNIFICANT = /[\\`*[\]<>|~&$#]|(?<![A-Za-z\d])_|_(?![A-Za-z\d])/g

/** A run of backticks longer than any in the text. */
function fenceFor(text: string, shortest: number): string {
  const longest = (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 0)
  return '`'.repeat(Math.max(shortest, longest + 1))
}

function codeSpan(text: string, isInTable: boolean): string {
  const fence = fenceFor(text, 1)
  const padding = /^`|`$/.test(text) ? ' ' : ''
  return text.trim() && fence + padding + (isInTable ? text.replaceAll('|', '\\|') : text) + padding + fence
}

function prose(text: string, isInTable: boolean): string {
  return text.replace(/\S+/g, (word) =>
    ACTIVE_WORD.test(word) ? codeSpan(word, isInTable) : word.replace(SIGNIFICANT, '\\$&'),
  )
}

function spanMarkdown(span: Span, isInTable: boolean): string {
  if (typeof span === 'string') return prose(plainText(span), isInTable)
  const text = plainText(span.text)
  if (span.style === 'code' || span.style === 'quiet') return codeSpan(text, isInTable)
  return span.style === 'strong'
    ? `**${prose(text, isInTable)}**`
    : span.style === 'tag'
      ? `_(${prose(text, isInTable)})_`
      : prose(text, isInTable)
}

/**
 * Turns a line's indentation into `&nbsp;`. Markdown would drop the spaces or make a code block of the line, and a
 * note's nested list would lose its levels.
 */
function indentOf([first]: Line): string {
  const [indent] = /^[ \t]{0,32}/.exec(typeof first === 'string' ? first : '')!
  return indent.replaceAll('\t', '    ').replaceAll(' ', '&nbsp;')
}

/** Writes one line, escaped so that it starts no list, heading or code block. */
function lineMarkdown(line: Line, isInTable = false): string {
  return line
    .map((span) => spanMarkdown(span, isInTable))
    .reduce((joined, next) => (joined.endsWith('`') && next.startsWith('`') ? `${joined} ${next}` : joined + next), '')
    .trim()
    .replace(/^[-+=:]/, '\\$&')
    .replace(/^(\d+)([.)])(?= |$)/, '$1\\$2')
}
