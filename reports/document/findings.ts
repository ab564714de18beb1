import { policyText } from '../../analysis/checks/cache-policy/describe'
import type { Finding } from '../../analysis/model/findings'
import { listingOffset } from '../../analysis/model/format'
import { notesOnFinding, type PlacedNote, statusOf } from '../../analysis/model/notes'
import type { Report } from '../../analysis/model/report'
import { present } from '../../parsers/lazy'
import { coverageLines } from '../text/findings'
import { NO_COLOURS } from '../text/palette'
import { type Block, code, fold, type Line, list, nameOf, paragraph, table } from './blocks'

const MOST_OFFSETS = 8
const MOST_IN_FULL = 20
const SEVERITIES = ['error', 'warning', 'note']
const LEADS = { confirmed: 'Confirmed', dismissed: 'Dismissed' }

function offsetsText({ offsets }: Finding): string {
  const more = offsets.length > MOST_OFFSETS ? `, and ${offsets.length - MOST_OFFSETS} more` : ''
  return offsets.slice(0, MOST_OFFSETS).map(listingOffset).join(', ') + more
}

function noteOnFinding(note: PlacedNote): Block {
  const status = statusOf(note)
  return { kind: 'quote', lead: [{ strong: status ? LEADS[status] : 'Note' }], text: note.text }
}

export function findingBlocks(finding: Finding, notes: readonly PlacedNote[] = []): Block[] {
  const { severity, rule, functionName, arch, module, message, related, advice } = finding
  return [
    { kind: 'heading', level: 3, line: [`${severity[0]!.toUpperCase()}${severity.slice(1)}: ${rule}`] },
    paragraph(
      'In ',
      nameOf(functionName),
      ` (${present([arch, module]).join(', ')}) at `,
      code(offsetsText(finding)),
      '.',
    ),
    paragraph(message),
    ...list(related.slice(0, MOST_OFFSETS).map((item): Line => [code(listingOffset(item.offset)), ` ${item.message}`])),
    ...notes.map(noteOnFinding),
    ...fold('What to try', list(advice.map((sentence) => [sentence]))),
  ]
}

/** The most severe and the annotated ones in full, and the rest as a table. */
export function findingsBlocks({ findings, notes = [] }: Report): Block[] {
  const sorted = findings
    .map((finding) => ({ finding, notes: notesOnFinding(notes, finding) }))
    .sort((a, b) => SEVERITIES.indexOf(a.finding.severity) - SEVERITIES.indexOf(b.finding.severity))
  const isInFull = (each: (typeof sorted)[number], nth: number): boolean => nth < MOST_IN_FULL || each.notes.length > 0
  const rest = sorted.filter((each, nth) => !isInFull(each, nth))
  return [
    ...sorted.filter(isInFull).flatMap((each) => findingBlocks(each.finding, each.notes)),
    ...fold(
      `${rest.length} more`,
      table(
        ['Severity', 'Rule', 'Function', 'At', 'Finding'],
        rest.map(({ finding }) => [
          finding.severity,
          finding.rule,
          nameOf(finding.functionName),
          code(offsetsText(finding)),
          finding.message,
        ]),
      ),
    ),
  ]
}

export function checksBlocks(report: Report): Block[] {
  const policies = [...report.policies].sort((a, b) => Number(b.status === 'broken') - Number(a.status === 'broken'))
  const hasOneFunction = new Set(policies.map(({ functionId }) => functionId)).size === 1
  const [coverage, ...blindSpots] = coverageLines(report, NO_COLOURS)
  return [
    ...fold(
      'Accesses with a cache policy',
      table(
        ['Function', 'At', 'Instruction', 'Policy', 'Status'],
        policies.map((use) => [
          !hasOneFunction && nameOf(use.functionName),
          code(listingOffset(use.offset)),
          code(use.instruction),
          policyText(use),
          use.status,
        ]),
      ),
    ),
    ...(coverage ? [paragraph(`${coverage} Faults of other kinds are not ruled out.`)] : []),
    ...list(blindSpots.map((spot) => [spot.trim()])),
  ]
}
