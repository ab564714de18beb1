import { counted, listingOffset } from '../../analysis/model/format'
import type { TriageGroup, TriageReport } from '../../analysis/model/triage'
import { claimLines, unknownLines, warningLines } from './claims'
import { alignColumns, firstFew, joinParagraphs, type Paragraph, shortened } from './layout'
import type { Palette } from './palette'

const MOST_GROUPS = 40
const MOST_MEMBERS = 6
const MOST_UNUSABLE = 20

function groupLines(group: TriageGroup, palette: Palette): Paragraph {
  const { role, signature, headline, members, offset, instruction, source } = group
  const paint = role === 'culprit' ? palette.error : role === 'suspect' ? palette.warning : palette.dim
  const place = [source, offset && listingOffset(offset), instruction].filter(Boolean).join('  ')
  const rows = members.map(({ input, madeFrom, time }) => [input, time ?? '', madeFrom.join(', ')])
  const title = role === 'no-crash' ? 'No fault or wait' : shortened(headline)
  return [
    `${paint(role)} ${palette.strong(`${members.length} × ${title}`)}  ${palette.dim(signature)}`,
    ...(place ? [palette.plain(`  at ${place}`)] : []),
    ...firstFew(
      alignColumns(rows).map((line) => palette.plain(`    ${line}`)),
      MOST_MEMBERS,
      'inputs',
    ),
  ]
}

export function renderTriage({ verdict, groups, unusable, passedOver }: TriageReport, palette: Palette): string {
  const unshown = groups.length - MOST_GROUPS
  const reasons = unusable.map(({ reason }) => reason)
  return joinParagraphs([
    [
      palette.strong(verdict.headline),
      ...claimLines(verdict.claims, palette),
      ...unknownLines(verdict.unknowns, palette),
    ],
    ...groups.slice(0, MOST_GROUPS).map((group) => groupLines(group, palette)),
    unshown > 0 ? [`--format json has ${counted(unshown, 'more group')}.`] : [],
    firstFew(warningLines(reasons, palette), MOST_UNUSABLE, 'files that could not be used'),
    passedOver > 0 ? [palette.dim(`Passed over ${counted(passedOver, 'file')} with no crash.`)] : [],
  ])
}
