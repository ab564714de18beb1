import { briefName } from '../../analysis/model/brief-name'
import type { Fault } from '../../analysis/model/faults'
import { counted } from '../../analysis/model/format'
import { type Anchor, anchorText, notesOnFinding, type PlacedNote } from '../../analysis/model/notes'
import type { Report } from '../../analysis/model/report'
import { faultHeadline } from '../../analysis/wording/verdict'
import { present } from '../../parsers/lazy'
import { leftOutSentence } from '../contents'
import type { Dossier, Exhibit } from '../dossier'
import { formulaLine } from './answer'
import { buildTable } from './builds'
import { checkingPassages } from './commands'
import { claimLines, faultEvidence, faultSummary, frameList, laneTable, unknownLines, waitTables } from './crash'
import { diffPassages } from './diff'
import { annotatedExcerpt, numberedNotes, wholeListing } from './excerpt'
import { checksPassages, findingsPassages } from './findings'
import { hostStepTable } from './host-story'
import { noteQuote } from './note-text'
import { hostCode, hostRegisters, mudmpPassages } from './other-dumps'
import {
  code,
  codeBlock,
  fold,
  type Line,
  list,
  moreInJson,
  nameOf,
  paragraph,
  type Passage,
  section,
  type Span,
  strong,
  table,
} from './passages'
import { verifiedTables } from './verified'

const MOST_INPUTS = 8
const MOST_FAULTS = 10
const LONG_GAP = /\n{40,}/g
const MOST_LISTINGS = 3

const notesOfKind = ({ notes = [] }: Report, kind: Anchor['kind']): PlacedNote[] =>
  notes.filter(({ anchor }) => anchor.kind === kind)

function verdictPassages(report: Report): Passage[] {
  const { headline, claims, unknowns } = report.verdict
  const title = notesOfKind(report, 'title').at(-1)?.text
  // The kernel's name is formatted as code, which reads better and keeps it from being taken for markup.
  const kernel = (report.faults[0] ?? report.waits[0])?.kernel?.name
  const at = kernel ? headline.indexOf(kernel) : -1
  const line: Line =
    kernel && at >= 0
      ? [headline.slice(0, at), nameOf(briefName(kernel)), headline.slice(at + kernel.length)]
      : [headline]
  return [
    { kind: 'heading', level: 1, line: title ? [title] : line },
    ...notesOfKind(report, 'summary').map(({ text }): Passage => noteQuote([], text)),
    ...(title ? section('Verdict', [paragraph(...line)]) : []),
    ...list([...claimLines(claims), ...unknownLines(unknowns)]),
    ...(report.faults[0] ? [...formulaLine(report.faults[0]), ...hostStepTable(report.faults[0])] : []),
  ]
}

function environmentPassages({ report: { environment, inputs }, exhibits }: Dossier): Passage[] {
  const { gpu, arch, driver, cuda, ptxas, time } = environment
  const [first] = exhibits
  const facts: [string, Span | null | undefined][] = [
    ['GPU', present([gpu, arch]).join(', ')],
    ['Driver', driver && `${driver}${cuda ? `, for CUDA ${cuda}` : ''}`],
    ['ptxas', ptxas ?? first?.ptxas],
    ['Time', time],
    ['Code SHA-256', first && code(first.codeHash)],
    ['Cubin SHA-256', first?.cubinHash && code(first.cubinHash)],
    ...inputs.slice(0, MOST_INPUTS).map(({ name, formats }): [string, Span] => [formats.join(', '), code(name)]),
    ['Also', inputs.length > MOST_INPUTS ? counted(inputs.length - MOST_INPUTS, 'more input') : null],
  ]
  return table(
    ['Item', 'Value'],
    facts.filter(([, value]) => value),
  )
}

function codePassages({ report, exhibits }: Dossier): Passage[] {
  const shown = exhibits.flatMap(({ functionId, functionName, arch, lines }) => {
    const excerpt = annotatedExcerpt(report, functionId, lines)
    return excerpt.length > 0
      ? [paragraph(nameOf(functionName), arch && `, for ${arch}`, ':'), ...codeBlock(excerpt)]
      : []
  })
  const [fault] = report.faults
  const id = fault?.functionId ?? fault?.currentFunctionId
  if (shown.length > 0 || !fault || !id) return shown
  const lines = fault.excerpt.map(({ offset, text, bytes }) => ({
    offset,
    text: text ?? `bytes ${bytes ?? 'unknown'}`,
  }))
  return codeBlock(annotatedExcerpt(report, id, lines))
}

/** The notes that no other section shows: those on code, and on findings and diffs that the report no longer has. */
function notePassages({ report, exhibits }: Dossier): Passage[] {
  const numbered = numberedNotes(report)
  const { notes = [], findings } = report
  const onFindings = new Set(findings.flatMap((finding) => notesOnFinding(notes, finding)))
  const strays = [
    ...notesOfKind(report, 'title').slice(0, -1),
    ...notesOfKind(report, 'finding').filter((note) => !onFindings.has(note)),
    ...notesOfKind(report, 'diff').filter(
      ({ functionId, goodFunctionId, text }) => text && !(functionId && goodFunctionId),
    ),
  ]
  return [...numbered, ...strays].map(({ anchor, functionId, text, status }, nth): Passage => {
    const isElsewhere = 'function' in anchor && functionId !== exhibits[0]?.functionId
    const name =
      isElsewhere && nameOf(exhibits.find((each) => each.functionId === functionId)?.functionName ?? anchor.function)
    return noteQuote(
      present([
        strong(`Note ${nth + 1}`),
        ', on ',
        code(anchorText(anchor)),
        name && ' of ',
        name,
        status && `: ${status}`,
      ]),
      text,
    )
  })
}

function comparisonPassages(report: Report): Passage[] {
  return (report.diffs ?? []).flatMap((diff) => [
    ...diffPassages(diff, false),
    ...notesOfKind(report, 'diff')
      .filter(
        (note) => note.text && note.functionId === diff.bad.functionId && note.goodFunctionId === diff.good.functionId,
      )
      .map(({ text }): Passage => noteQuote([strong('Note')], text)),
  ])
}

/** Findings refer to PTX by line number. So where lines are left out, a comment gives the number of the next one. */
function withGapsNamed(ptx: string): string {
  return ptx.trimEnd().replace(LONG_GAP, (gap, at: number) => {
    const next = ptx.slice(0, at + gap.length).split('\n').length
    return `\n\n// Line ${next} follows.\n`
  })
}

function attachmentPassages({ report, exhibits }: Dossier): Passage[] {
  const isGood = ({ functionId }: Exhibit): boolean =>
    (report.diffs ?? []).some(({ good }) => good.functionId === functionId)
  const shown = exhibits.slice(0, MOST_LISTINGS)
  const texts = new Map(shown.flatMap((exhibit) => (exhibit.ptx ? [[exhibit.ptx, exhibit]] : [])))
  return [
    ...[...texts].flatMap(([ptx, { module }]) =>
      fold('PTX', [
        paragraph('Of ', code(module), '.'),
        ...codeBlock(
          withGapsNamed(ptx)
            .split(/\r?\n/)
            .map((text) => ({ text })),
        ),
      ]),
    ),
    ...shown.flatMap((exhibit) =>
      exhibit.lines.length > 0
        ? fold(`SASS${isGood(exhibit) ? ' of the good code' : ''}, ${counted(exhibit.lines.length, 'instruction')}`, [
            paragraph(nameOf(exhibit.functionName), ', with code SHA-256 ', code(exhibit.codeHash), '.'),
            ...codeBlock(wholeListing(exhibit)),
          ])
        : [],
    ),
  ]
}

function faultInFull(fault: Fault): Passage[] {
  return [
    ...faultSummary(fault),
    ...frameList(fault),
    ...faultEvidence(fault),
    ...fold('The lanes of the warp', laneTable(fault)),
  ]
}

function otherFault(fault: Fault): Passage[] {
  const told = list([...claimLines(fault.claims), ...unknownLines(fault.unknowns)])
  return section(faultHeadline(fault), [...told, ...formulaLine(fault), ...faultInFull(fault)], 3)
}

/** A bug report, for Markdown and HTML. */
export function bugReport(dossier: Dossier): Passage[] {
  const { report, version, include } = dossier
  const [fault, ...others] = report.faults
  return [
    ...verdictPassages(report),
    ...section('Environment', environmentPassages(dossier)),
    ...section('Code', codePassages(dossier)),
    ...section('Notes', notePassages(dossier)),
    ...section('Evidence', [
      ...(fault ? faultInFull(fault) : []),
      ...waitTables(report.waits),
      ...mudmpPassages(report.mudmp ?? []),
      ...(report.hostCrashes ?? []).flatMap((crash) => [...hostCode(crash), ...hostRegisters(crash)]),
      ...fold(counted(others.length, 'other fault'), [
        ...others.slice(0, MOST_FAULTS).flatMap(otherFault),
        ...moreInJson(others.length, MOST_FAULTS, 'fault'),
      ]),
    ]),
    ...section('Findings', [...findingsPassages(report), ...checksPassages(report)]),
    ...section('Kernels', verifiedTables(report.verified ?? [])),
    ...section('Other compilers and levels', report.compilers ? buildTable(report.compilers) : []),
    ...section('Compared with good code', comparisonPassages(report)),
    ...section("Check it with NVIDIA's tools", checkingPassages(dossier)),
    ...section('Warnings', list(report.warnings.map((warning) => [warning]))),
    ...section('Full code', attachmentPassages(dossier)),
    paragraph(
      `Made by Faultline ${version}. `,
      report.verdict.claims.length > 0 &&
        'Recorded: the input says so. Derived: it follows from the input. Suspected: the likeliest reading. ',
      leftOutSentence(include),
    ),
  ]
}
