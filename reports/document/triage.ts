import { counted, listingOffset } from '../../analysis/model/format'
import type { TriageGroup, TriageReport } from '../../analysis/model/triage'
import { present } from '../../parsers/lazy'
import { claimLines, unknownLines, warningLines } from './crash'
import {
  alignColumns,
  code,
  dim,
  firstFew,
  fold,
  list,
  moreInJson,
  paragraph,
  type Passage,
  shortened,
  strong,
  table,
  tag,
} from './passages'

const MOST_GROUPS = 40
const MOST_MEMBERS = 6
const MOST_ROWS = 16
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

function groupSection({ role, headline, members, offset, instruction, source, reason }: TriageGroup): Passage[] {
  const rows = members.slice(0, MOST_ROWS).map(({ input, why, gpu, time }) => [code(input), why, gpu, time])
  return [
    { kind: 'heading', level: 2, line: [`${members.length} × `, code(shortened(headline))] },
    paragraph(
      strong(role),
      `: ${reason}`,
      (source ?? instruction) && ' At ',
      (source ?? instruction) && code(present([source, offset && listingOffset(offset), instruction]).join('  ')),
    ),
    ...table(['Input', 'Cause', 'GPU', 'Time'], rows),
    ...moreInJson(members.length, MOST_ROWS, 'input'),
  ]
}

/** The triage as a Markdown or HTML page, such as the summary of a CI job. */
export function triageDocument({ verdict, groups, unusable }: TriageReport): Passage[] {
  return [
    { kind: 'heading', level: 1, line: [verdict.headline] },
    ...list([...claimLines(verdict.claims), ...unknownLines(verdict.unknowns)]),
    ...groups.slice(0, MOST_GROUPS).flatMap(groupSection),
    ...moreInJson(groups.length, MOST_GROUPS, 'group'),
    ...fold(`${counted(unusable.length, 'file')} that could not be used`, list(unusable.map(({ reason }) => [reason]))),
  ]
}
