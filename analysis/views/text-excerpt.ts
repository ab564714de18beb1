import type { ByteSource } from '../../parsers/bytes/byte-source'
import { readLines } from '../../parsers/text/lines'

/** A log can run to gigabytes, so only this many lines on each side are shown. */
const LINES_AROUND = 1000
const LONGEST_LINE = 2000

export interface TextExcerpt {
  /** The number of its first line, from 1. */
  firstLine: number
  text: string
  /** True if the input goes on after it. */
  isCutShort: boolean
}

export function textExcerpt(source: ByteSource, line: number): TextExcerpt {
  const firstLine = Math.max(1, line - LINES_AROUND)
  const lines: string[] = []
  for (const { text, number } of readLines(source)) {
    if (number > line + LINES_AROUND) return { firstLine, text: Array.from(lines).join('\n'), isCutShort: true }
    // A progress bar redraws its line, and the editor would count each drawing as one.
    if (number >= firstLine)
      lines[number - firstLine] = `${lines[number - firstLine] ?? ''}${text}`
        .replaceAll('\r', ' ')
        .slice(0, LONGEST_LINE)
  }
  return { firstLine, text: Array.from(lines).join('\n'), isCutShort: false }
}
