import { type Audit, bySeverity, type Finding } from '../../analysis/model/findings'
import { counted, listingOffset } from '../../analysis/model/format'
import { notesOnFinding, type PlacedNote, statusOf } from '../../analysis/model/notes'
import type { Report } from '../../analysis/model/report'
import { witnessLines } from '../../analysis/model/verified'
import { present } from '../../parsers/lazy'
import { noteQuote } from './note-text'
import {
  code,
  dim,
  firstFew,
  fold,
  type Line,
  line,
  list,
  nameOf,
  paragraph,
  type Passage,
  strong,
  table,
} from './passages'
import { policyTable } from './policies'

const MOST_OFFSETS = 8
const MOST_IN_FULL = 20

const LEADS = { confirmed: 'Confirmed', dismissed: 'Dismissed' }

function offsetsText({ offsets }: Finding): string {
  const more = offsets.length > MOST_OFFSETS ? ` and ${offsets.length - MOST_OFFSETS} more` : ''
  return offsets.slice(0, MOST_OFFSETS).map(listingOffset).join(', ') + more
}

function noteOnFinding(note: PlacedNote): Passage {
  const status = statusOf(note)
  return noteQuote([strong(status ? LEADS[status] : 'Note')], note.text)
}

const relatedLines = ({ related }: Finding): Line[] =>
  related.map(({ offset, message }) => ['  ', code(listingOffset(offset)), `  ${message}`])

export function briefFinding(finding: Finding, showsModule = false): Passage[] {
  const { severity, rule, functionName, arch, module, message, advice } = finding
  const place = [' in ', nameOf(functionName), `${arch ? ` (${arch})` : ''} at ${offsetsText(finding)}`]
  return list([
    [{ style: severity === 'note' ? 'dim' : severity, text: severity }, ' ', strong(rule), ...place],
    ...(showsModule ? [[dim(`  ${module}`)]] : []),
    [`  ${message}`],
    ...firstFew(relatedLines(finding), MOST_OFFSETS, 'places', line),
    ...witnessLines(finding).map((text) => [dim(`  ${text}`)]),
    ...advice.map((sentence) => [`  → ${sentence}`]),
  ])
}

export function findingPassages(finding: Finding, notes: readonly PlacedNote[] = []): Passage[] {
  const { severity, rule, functionName, arch, module, message, advice } = finding
  const place = ` (${present([arch, module]).join(', ')}) at `
  return [
    { kind: 'heading', level: 3, line: [`${severity[0]!.toUpperCase()}${severity.slice(1)}: ${rule}`] },
    paragraph('In ', nameOf(functionName), place, code(offsetsText(finding)), '.'),
    paragraph(message),
    ...list(relatedLines(finding).slice(0, MOST_OFFSETS)),
    ...list(witnessLines(finding).map((text) => [text])),
    ...notes.map(noteOnFinding),
    ...fold('What to try', list(advice.map((sentence) => [sentence]))),
  ]
}

/** Shows the most severe findings and those with notes in full, and the rest as a table. */
export function findingsPassages({ findings, notes = [] }: Report): Passage[] {
  const sorted = bySeverity(findings)
  const inFull = sorted.filter((finding, nth) => nth < MOST_IN_FULL || notesOnFinding(notes, finding).length > 0)
  const rest = sorted.filter((finding) => !inFull.includes(finding))
  const rows = rest.map((each) => [
    each.severity,
    each.rule,
    nameOf(each.functionName),
    code(offsetsText(each)),
    each.message,
  ])
  return [
    ...inFull.flatMap((finding) => findingPassages(finding, notesOnFinding(notes, finding))),
    ...fold(`${rest.length} more`, table(['Severity', 'Rule', 'Function', 'At', 'Finding'], rows)),
  ]
}

/** Which checks ran and on how much, and then what they could not see. */
export function coverageLines({ coverage, checks }: Audit): Line[] {
  if (coverage.functions === 0) return []
  const unknown = coverage.unknownInstructions > 0 ? `, ${coverage.unknownInstructions} of them unknown` : ''
  const amount = `${counted(coverage.functions, 'function')} (${counted(coverage.instructions, 'instruction')}${unknown})`
  const rules = checks.map(({ rule }) => rule).join(', ')
  return [
    [
      dim(
        coverage.unanalysedFunctions === coverage.functions
          ? `Read ${amount}, which could not be analysed.`
          : `Checked ${amount} for ${rules}.`,
      ),
    ],
    ...checks.flatMap(({ rule, blindSpots }) => blindSpots.map((spot) => [dim(`  ${rule}: ${spot}`)])),
  ]
}

export function checksPassages(report: Report): Passage[] {
  const [coverage, ...blindSpots] = coverageLines(report)
  return [
    ...fold('Accesses with a cache policy', policyTable(report.policies)),
    ...(coverage ? [paragraph(...coverage, ' Faults of other kinds are not ruled out.')] : []),
    ...list(blindSpots),
  ]
}
