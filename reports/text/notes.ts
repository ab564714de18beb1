import { anchorText, statusOf } from '../../analysis/model/notes'
import type { Report } from '../../analysis/model/report'
import { diffParagraphs } from './diff'
import type { Paragraph } from './layout'
import type { Palette } from './palette'

/** The user's notes, and the diffs that they put into the report. */
export function noteParagraphs({ notes = [], diffs = [] }: Report, palette: Palette): Paragraph[] {
  const functions = new Set(notes.flatMap(({ anchor }) => ('codeHash' in anchor ? [anchor.codeHash] : [])))
  const lines = notes
    .filter(({ anchor, text }) => anchor.kind !== 'diff' || text)
    .flatMap((note) => {
      const { anchor, text } = note
      const where = 'function' in anchor && functions.size > 1 ? ` of ${anchor.function ?? 'unnamed code'}` : ''
      const lead = [anchorText(anchor) + where, statusOf(note)].filter(Boolean).join(', ')
      const [first = '', ...rest] = text.trim().split(/\r?\n/)
      return [
        `  ${palette.dim(`${lead}:`)} ${palette.plain(first)}`,
        ...rest.map((line) => palette.plain(`    ${line}`)),
      ]
    })
  return [
    lines.length > 0 ? [palette.strong('Notes'), ...lines] : [],
    ...diffs.flatMap((diff) => diffParagraphs(diff, palette)),
  ]
}
