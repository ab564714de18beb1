import { startsWithLandmark } from './landmarks'

// Wrapped lines are recognised from the text alone: by their width, and by what they leave unfinished, such as an open
// bracket.

/** One physical line of the input, without its prefixes. A wrapped line takes several rows. */
export interface Row {
  text: string
  /** The row's width on the screen, prefixes included. */
  width: number
  isPrefixed: boolean
  /** A line number that stood before the text. */
  label?: number
}

/** The column at which the lines of a text were wrapped. */
export interface Edge {
  width: number
  /** True for a terminal, which wraps at any character. A mail program wraps only at a space, which it drops. */
  isCut: boolean
  /** The width of the prefix that a logger added to each row after the wrapping, or 0. */
  margin: number
}

const [NARROWEST, WIDEST_MAIL] = [56, 80]
const USUAL_WIDTHS = [80, 100, 120, 132]
const NAMES_GPU_ERROR = /(?:cuda|musa).{0,40}(?:error|fail)|error.{0,40}(?:cuda|musa)|: block: \[|Application: /i
/** Stands for a number whose end may be on the next line. */
const UNKNOWN_NUMBER = '?'

const isToolLine = (text: string): boolean => startsWithLandmark(text) || NAMES_GPU_ERROR.test(text)
const canContinue = (text: string): boolean => text.trim() !== '' && !startsWithLandmark(text)
/** Gives a row's text without the space that separates it from its prefix. */
export const afterPrefixes = ({ text, isPrefixed }: Row): string => (isPrefixed ? text.replace(/^ /, '') : text)
const marginOf = (row: Row): number => (row.isPrefixed ? row.width - afterPrefixes(row).length : 0)

/**
 * Whether a terminal wrapped `row`, so that `next` continues it. Reaching the wrap column is not enough, because
 * listings and tables have many lines of the same width.
 */
export function isCutBefore(row: Row, next: Row, edge: Edge): boolean {
  if (row.width !== edge.width || marginOf(next) !== edge.margin) return false
  const isEnded = /(?:;|\*\/|[|+]|[=_-]{4}|lane \d+\])$/.test(row.text.slice(-8))
  return canContinue(next.text) && !/^(?:\s{3,}|\t)/.test(afterPrefixes(next)) && !isEnded
}

/**
 * Whether `row` was word-wrapped, because the first word of `next` would not have fitted on it. Table rows and source
 * lines never count as a continuation.
 */
function isFilledBefore(row: Row, next: Row, edge: Edge): boolean {
  if (next.isPrefixed || next.label !== undefined || !canContinue(next.text)) return false
  const [word = ''] = next.text.split(' ', 1)
  return word !== '' && !/\S(?:\s{3}|\t)/.test(next.text) && row.width + 1 + word.length > edge.width
}

/** Finds the column at which a text was wrapped, from its first rows. Null if nothing shows that it was wrapped. */
export function edgeOf(rows: readonly Row[]): Edge | null {
  const widest = (some: readonly Row[]): number => Math.max(0, ...some.map(({ width }) => width))
  /**
   * Gives the pairs of rows that look as if one line was wrapped at this column. An unwrapped text can have such pairs
   * by chance, so they count only if at least one begins with a recognised line from a tool.
   */
  function breaksAt(edge: Edge): [Row, Row][] {
    const pairs = rows.slice(1).map((next, nth): [Row, Row] => [rows[nth]!, next])
    const breaks = pairs.filter(([row, next]) => (edge.isCut ? isCutBefore : isFilledBefore)(row, next, edge))
    return edge.width >= NARROWEST && breaks.some(([row]) => isToolLine(row.text)) ? breaks : []
  }

  const terminal = { width: widest(rows), isCut: true, margin: 0 }
  const usual = USUAL_WIDTHS.map((width) => ({ ...terminal, margin: terminal.width - width })).find(
    (edge) => breaksAt(edge).length > 0,
  )
  if (usual) return usual

  // Rows of a single word are ignored, because a mail program does not wrap a word that is longer than the line.
  const mail = { width: widest(rows.filter(({ text }) => /\S \S/.test(text))), isCut: false, margin: 0 }
  const [cuts, fills] = [breaksAt(terminal), breaksAt(mail)]
  const isRagged = fills.some(([row, next]) => row.width < mail.width - 1 && isInSentence(row, next))
  const isInWord = cuts.some(([row, next]) =>
    /^(?:[a-z]{2}|[\da-f_]{2}|[A-Z_]{2}|. | .)$/.test(row.text.at(-1)! + next.text[0]!),
  )
  if (new Set(cuts.map(([row]) => row.text)).size > 1 && isInWord && !isRagged) return terminal
  const isBroken = fills.length > 1 || fills.some(([row, next]) => isInSentence(row, next))
  return mail.width <= WIDEST_MAIL && isBroken ? mail : null
}

/**
 * Whether a tool's line seems to go on in the next row. A program's line seldom starts with a plain word in lower case,
 * or ends in a colon or a word of two letters.
 */
const isInSentence = ({ text }: Row, next: Row): boolean =>
  isToolLine(text) &&
  (/^[a-z]+(?:[ ,]|\.?$)/.test(next.text) || /(?:\w:| [a-z]{2})$/.test(text) || isUnfinished(text.trim(), next.text))

/**
 * Whether `next` continues a line that gdb, a mail program or a person wrapped at a space. `whole` is the line so far,
 * and `last` is its latest row.
 */
export function isBrokenBefore(whole: string, last: Row, next: Row, edge: Edge | null): boolean {
  const line = whole.trim()
  // A gdb frame with neither a number nor a PC can be recognised only by its indented second row.
  if (
    /(?:\)| at \S+:\d+)$/.test(line.slice(-400)) &&
    /^ {4}(?:at \S+:\d+(?: |$)|(?:in \S+ )?inlined from )/.test(afterPrefixes(next))
  )
    return true
  if (!isToolLine(line) && !line.startsWith('Line ')) return false
  if (!canContinue(next.text) || /^(?:\(cuda-gdb\)|\/[*/]|"|[│├└])/.test(line)) return false
  return isUnfinished(line, next.text.trim()) || (edge !== null && !edge.isCut && isFilledBefore(last, next, edge))
}

/**
 * Whether a line lacks a part that its tool always prints, or `next` starts with a part before which gdb wraps lines.
 */
function isUnfinished(line: string, next: string): boolean {
  if (/^Line \d+ of "/.test(line)) return /^(?:(?:starts|is|and ends) at|but contains|inlined from) /.test(next)
  if (/^(?:ccbToken|slot pc|warp status|mu-wrn)|^=+ +(?:Host Frame|Saved host)/.test(line)) return false
  if (/^(?:#\d|0x|The exception|=+ +(?:at|Device Frame))/.test(line) && REST_OF_FRAME.test(next)) return true
  if (line.endsWith(',')) return true
  if (line.includes(', Application: '))
    return hasOpenBracket(line) || !/(?:>>>|[\da-f}(]\)|Command (?!Dispatch)\w+)$/.test(line.slice(-40))
  if (line.includes(']-MMU:') && !line.includes('Fault (')) return true
  if (line.includes(': block: [')) return !line.includes(' failed')
  if (/^=+ +(?:at|Device Frame:)/.test(line) && !/0x[\da-f]|:\d/.test(line)) return true
  return startsWithLandmark(line) && hasOpenBracket(line)
}

/** Matches what can follow in a gdb frame: a launch, an offset, arguments, a source line, or an inlined function. */
const REST_OF_FRAME =
  /^(?:<<<|\+0x|\((?:\)|\w+=)|(?:(?:at|in|from) )?\(?[^\s:()]+\.\w+:\d+(?:\)| in .*)?$|(?:in \S+ )?inlined from )/

function hasOpenBracket(text: string): boolean {
  let depth = 0
  for (const character of text.replace(/operator ?[<>]+=?|[-=*]>/g, '')) {
    if ('([{<'.includes(character)) depth++
    else if (')]}>'.includes(character)) depth--
  }
  return depth > 0
}

/**
 * A terminal can wrap a line in the middle of a number, so that 0x210456a000 would read as 0x21. If a long row ends in
 * a number and the next row starts with more digits, this marks the number as unknown.
 */
export function withoutCutNumber(line: string, last: Row, next: Row): string {
  if (last.width < NARROWEST || !/[\da-f_]$/.test(line) || next.label !== undefined) return line
  const [digits] = /^[\da-f_]+\b/.exec(afterPrefixes(next)) ?? []
  if (!digits || !canContinue(next.text) || !(isToolLine(line) || /\.\w+:\d+$/.test(line.slice(-24)))) return line
  const [number] =
    /0x[\da-f_]+$/.exec(line.slice(-24)) ?? (/^\d+$/.test(digits) ? /\d+$/.exec(line.slice(-24)) : null) ?? []
  // After a frame, gdb prints its source line under the same number, so a repeated number was not cut.
  return !number || number === digits ? line : line.slice(0, -number.length) + UNKNOWN_NUMBER
}
