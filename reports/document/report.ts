import { counted } from '../../analysis/model/format'
import { type Anchor, anchorText, notesOnFinding, type PlacedNote } from '../../analysis/model/notes'
import type { Report } from '../../analysis/model/report'
import { present } from '../../parsers/lazy'
import { leftOutSentence } from '../contents'
import type { Dossier, Exhibit } from '../dossier'
import {
  type Block,
  code,
  codeBlock,
  fold,
  type Line,
  list,
  nameOf,
  paragraph,
  section,
  type Span,
  table,
} from './blocks'
import { checkingBlocks } from './commands'
import { claimBlocks, faultEvidence, hostBlocks, mudmpBlocks, otherFaults, waitBlocks } from './crash'
import { diffBlocks } from './diff'
import { annotatedExcerpt, numberedNotes, wholeListing } from './excerpt'
import { checksBlocks, findingsBlocks } from './findings'

const MOST_INPUTS = 8
const MOST_FAULTS = 10
const MOST_LISTINGS = 3

const notesOfKind = ({ notes = [] }: Report, kind: Anchor['kind']): PlacedNote[] =>
  notes.filter(({ anchor }) => anchor.kind === kind)

function verdictBlocks(report: Report): Block[] {
  const { headline, claims, unknowns } = report.verdict
  const title = notesOfKind(report, 'title').at(-1)?.text
  // A name reads better, and is safer, as code.
  const kernel = (report.faults[0] ?? report.waits[0])?.kernel?.name
  const at = kernel ? headline.indexOf(kernel) : -1
  const line: Line =
    kernel && at >= 0 ? [headline.slice(0, at), nameOf(kernel), headline.slice(at + kernel.length)] : [headline]
  return [
    { kind: 'heading', level: 1, line: title ? [title] : line },
    ...notesOfKind(report, 'summary').map(({ text }): Block => ({ kind: 'quote', lead: [], text })),
    ...(title ? section('Verdict', [paragraph(...line)]) : []),
    ...claimBlocks(claims, unknowns),
  ]
}

function environmentBlocks({ report: { environment, inputs }, exhibits }: Dossier): Block[] {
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

function codeBlocks({ report, exhibits }: Dossier): Block[] {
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

/** Those that no other section shows: on code, and on findings and diffs that the report no longer has. */
function noteBlocks({ report, exhibits }: Dossier): Block[] {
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
  return [...numbered, ...strays].map(({ anchor, functionId, text, status }, nth): Block => {
    const isElsewhere = 'function' in anchor && functionId !== exhibits[0]?.functionId
    const name =
      isElsewhere && nameOf(exhibits.find((each) => each.functionId === functionId)?.functionName ?? anchor.function)
    return {
      kind: 'quote',
      lead: present([
        { strong: `Note ${nth + 1}` },
        ', on ',
        code(anchorText(anchor)),
        name && ' of ',
        name,
        status && `: ${status}`,
      ]),
      text,
    }
  })
}

function comparisonBlocks(report: Report): Block[] {
  return (report.diffs ?? []).flatMap((diff) => [
    ...diffBlocks(diff, false),
    ...notesOfKind(report, 'diff')
      .filter(
        (note) => note.text && note.functionId === diff.bad.functionId && note.goodFunctionId === diff.good.functionId,
      )
      .map(({ text }): Block => ({ kind: 'quote', lead: [{ strong: 'Note' }], text })),
  ])
}

function attachmentBlocks({ report, exhibits }: Dossier): Block[] {
  const isGood = ({ functionId }: Exhibit): boolean =>
    (report.diffs ?? []).some(({ good }) => good.functionId === functionId)
  const shown = exhibits.slice(0, MOST_LISTINGS)
  const texts = new Map(shown.flatMap((exhibit) => (exhibit.ptx ? [[exhibit.ptx, exhibit]] : [])))
  return [
    // Its lines keep their numbers, which findings refer to.
    ...[...texts].flatMap(([ptx, { module }]) =>
      fold('PTX', [
        paragraph('Of ', code(module), '.'),
        ...codeBlock(
          ptx
            .trimEnd()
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

/** A bug report, as blocks that Markdown and HTML are both made from. */
export function reportDocument(dossier: Dossier): Block[] {
  const { report, version, include } = dossier
  const [fault, ...others] = report.faults
  const more =
    others.length > MOST_FAULTS
      ? [paragraph(`The JSON report has ${counted(others.length - MOST_FAULTS, 'more fault')}.`)]
      : []
  return [
    ...verdictBlocks(report),
    ...section('Environment', environmentBlocks(dossier)),
    ...section('Code', codeBlocks(dossier)),
    ...section('Notes', noteBlocks(dossier)),
    ...section('Evidence', [
      ...(fault ? faultEvidence(fault) : []),
      ...waitBlocks(report.waits),
      ...mudmpBlocks(report.mudmp ?? []),
      ...(report.hostCrashes ?? []).flatMap(hostBlocks),
      ...fold(counted(others.length, 'other fault'), [...otherFaults(others.slice(0, MOST_FAULTS)), ...more]),
    ]),
    ...section('Findings', [...findingsBlocks(report), ...checksBlocks(report)]),
    ...section('Compared with good code', comparisonBlocks(report)),
    ...section("Check it with NVIDIA's tools", checkingBlocks(dossier)),
    ...section('Warnings', list(report.warnings.map((warning) => [warning]))),
    ...section('Full code', attachmentBlocks(dossier)),
    paragraph(
      `Made by Faultline ${version}. `,
      report.verdict.claims.length > 0 &&
        'Recorded: the input says so. Derived: it follows from the input. Suspected: the likeliest reading. ',
      leftOutSentence(include),
    ),
  ]
}
