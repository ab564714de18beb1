import { counted, listingOffset } from '../../analysis/model/format'
import type { TriageGroup, TriageReport } from '../../analysis/model/triage'
import { present } from '../../parsers/lazy'
import { claimLines, unknownLines, warningLines } from './crash'
import {
  alignColumns,
  code,
  dim,
  firstFew,
  list,
  moreInJson,
  paragraph,
  type Passage,
  shortened,
  strong,
  tag,
} from './passages'

const MOST_GROUPS = 40
const MOST_MEMBERS = 6
const MOST_UNUSABLE = 20

function groupList({ role, signature, headline, members, offset, instruction, source }: TriageGroup): Passage[] {
  const style = role === 'culprit' ? 'error' : role === 'suspect' ? 'warning' : 'dim'
  const place = present([source, offset && listingOffset(offset), instruction]).join('  ')
  const rows = alignColumns(
    members.map(({ input, madeFrom, time }) => [`    ${input}`, time ?? '', madeFrom.join(', ')]),
  )
  const told = members.find(({ why }) => why)
  const isAlike = members.every(({ why }) => why === told?.why)
  const title = role === 'no-crash' ? 'No fault or wait' : shortened(headline)
  return list([
    [{ style, text: role }, ' ', strong(`${members.length} × ${title}`), '  ', dim(signature)],
    ...(told ? [[`  ${told.why} `, tag(told.cause?.confidence ?? ''), dim(isAlike ? '' : `  in ${told.input}`)]] : []),
    ...(place ? [['  at ', code(place)]] : []),
    ...firstFew(rows, MOST_MEMBERS, 'inputs', String).map((row) => [row]),
  ])
}

export function triageSummary({ verdict, groups, unusable, passedOver }: TriageReport): Passage[] {
  return [
    ...list([[strong(verdict.headline)], ...claimLines(verdict.claims), ...unknownLines(verdict.unknowns)]),
    ...groups.slice(0, MOST_GROUPS).flatMap(groupList),
    ...moreInJson(groups.length, MOST_GROUPS, 'group'),
    ...list(warningLines(unusable.map(({ reason }) => reason)), {
      most: [MOST_UNUSABLE, 'files that could not be used'],
    }),
    ...(passedOver > 0 ? [paragraph(dim(`Passed over ${counted(passedOver, 'file')} with no crash.`))] : []),
  ]
}
