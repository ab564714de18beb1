import type { Line, Span } from '../document/blocks'
import { plainText } from '../plain-text'

/** GitHub makes mentions, references, links and emoji of these after it has undone backslashes, but not in code. */
const ACTIVE_WORD = /@|#\d|:\/\/|\bwww\.|\bGH-\d|:[\w+-]+:/i
const SIGNIFICANT = /[\\`*[\]<>|~&$#]|(?<![A-Za-z\d])_|_(?![A-Za-z\d])/g

/** A run of backticks longer than any in the text. */
export function fenceFor(text: string, shortest: number): string {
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
  if ('code' in span) return codeSpan(plainText(span.code), isInTable)
  return 'strong' in span
    ? `**${prose(plainText(span.strong), isInTable)}**`
    : `_(${prose(plainText(span.tag), isInTable)})_`
}

/** One line, which starts no list, heading or code block of its own. */
export function lineMarkdown(line: Line, isInTable = false): string {
  return line
    .map((span) => spanMarkdown(span, isInTable))
    .reduce((joined, next) => (joined.endsWith('`') && next.startsWith('`') ? `${joined} ${next}` : joined + next), '')
    .trim()
    .replace(/^[-+=:]/, '\\$&')
    .replace(/^(\d+)([.)])(?= |$)/, '$1\\$2')
}
