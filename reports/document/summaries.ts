import { briefHeadline } from '../../analysis/model/brief-name'
import type { Fault } from '../../analysis/model/faults'
import { SEVERITIES, type Severity } from '../../analysis/model/findings'
import { counted, dim3Text, listingOffset } from '../../analysis/model/format'
import { isLibraryPath } from '../../analysis/model/host-frames'
import { anchorText, statusOf } from '../../analysis/model/notes'
import type { Report, Verdict } from '../../analysis/model/report'
import type { AuditReport } from '../../analysis/tasks/audit/audit-report'
import { faultHeadline } from '../../analysis/wording/verdict'
import { groupBy, present } from '../../parsers/lazy'
import { formulaLine } from './answer'
import { buildTable } from './builds'
import { claimLines, faultEvidence, frameList, unknownLines, waitTables, warningLines } from './crash'
import { briefDiff } from './diff'
import { briefFinding, coverageLines } from './findings'
import { bufferTable, hostStepTable } from './host-story'
import { hostCode, hostRegisters, mudmpPassages } from './other-dumps'
import { alignColumns, codeBlock, dim, list, moreInJson, paragraph, type Passage, shortened, strong } from './passages'
import { briefPolicies } from './policies'

// What `inspect` and `audit` print in a terminal. The bug report has more of the same passages.

const MOST_FAULTS = 5
const FEW_FRAMES = 4
const MOST_WARNINGS = 20
const MOST_FINDINGS: Record<Severity, number> = { error: Infinity, warning: 50, note: 5 }

function excerptOf(fault: Fault): Passage[] {
  const stoppedHere = fault.functionId === null || fault.functionId === fault.currentFunctionId
  const rows = fault.excerpt.map(({ offset, text, bytes }) => [
    `  ${offset === fault.offset ? '▶' : ' '} ${listingOffset(offset)}`,
    text ?? `bytes ${bytes ?? 'unknown'}`,
    present([
      offset === fault.offset && fault.source !== 'user' && 'fault',
      stoppedHere && offset === fault.currentOffset && 'the warp stopped here',
    ]).join('; '),
  ])
  return codeBlock(
    alignColumns(rows).map((text, nth) => ({
      text,
      mark: fault.excerpt[nth]!.offset === fault.offset ? 'fault' : undefined,
    })),
  )
}

function noteList({ notes = [] }: Report): Passage[] {
  const functions = new Set(notes.flatMap(({ anchor }) => ('codeHash' in anchor ? [anchor.codeHash] : [])))
  const lines = notes
    .filter(({ anchor, text }) => anchor.kind !== 'diff' || text)
    .flatMap((note) => {
      const { anchor, text } = note
      const where = 'function' in anchor && functions.size > 1 ? ` of ${anchor.function ?? 'unnamed code'}` : ''
      const [first = '', ...rest] = text.trim().split(/\r?\n/)
      return [
        [dim(`${present([anchorText(anchor) + where, statusOf(note)]).join(', ')}:`), ` ${first}`],
        ...rest.map((more) => [`  ${more}`]),
      ]
    })
  return list(lines, { title: 'Notes' })
}

/** Shows a fault's cause, where the fault happened, and the other main claims. */
function briefAnswer(fault: Fault): Passage[] {
  const [lead, ...rest] = fault.claims.filter(({ isDetail }) => !isDetail)
  const { cause, thread, block, offset } = fault
  const who = thread && block && !cause?.formula && dim(`thread ${dim3Text(thread)} of block ${dim3Text(block)}`)
  return [
    ...list(claimLines(lead ? [lead] : []).map((each) => ['  ', ...each])),
    ...frameList(fault, FEW_FRAMES),
    ...excerptOf({
      ...fault,
      excerpt: fault.excerpt.filter((each) => each.offset === (offset ?? fault.currentOffset)),
    }),
    ...(who ? [paragraph('  ', who)] : formulaLine(fault, '  ')),
    ...list([...claimLines(rest), ...unknownLines(fault.unknowns.filter(({ isDetail }) => !isDetail))]),
  ]
}

/**
 * The brief answer if there is a record: first the claims, then the lines of the user's host program, then the kernel's
 * code.
 */
function briefAnswerWithRecord(fault: Fault): Passage[] {
  const claims = fault.claims.filter(({ isDetail }) => !isDetail)
  const placed = fault.frames.filter(({ file }) => file !== null)
  const own = placed.filter(({ file }) => !isLibraryPath(file!))
  return [
    ...list(claimLines(claims).map((each) => ['  ', ...each])),
    ...hostStepTable(fault),
    ...frameList({ ...fault, frames: own.length > 0 ? own : placed.slice(0, 1) }, FEW_FRAMES),
    ...formulaLine(fault, '  '),
    ...bufferTable(fault),
    ...list(unknownLines(fault.unknowns.filter(({ isDetail }) => !isDetail))),
  ]
}

/**
 * Gives a key that is equal for faults which need to be shown only once. For example, an unrolled loop fails at several
 * offsets, and one bad array fails at several elements.
 */
function storyOf(fault: Fault): unknown {
  const { kind, kernel, launchedFrom, frames, cause, source } = fault
  const place = frames[0]?.line ? [frames[0].file, frames[0].line] : null
  const what = cause ? [cause.kind, cause.name?.replace(/\[[^\]]*\]/g, '')] : place
  return (what ?? launchedFrom) && (source === 'dump' || launchedFrom)
    ? JSON.stringify([kind, kernel, launchedFrom, what])
    : fault
}

function distinctStories(faults: Fault[]): Fault[] {
  const firstOfEach = (all: Fault[], keyOf: (fault: Fault) => unknown): Fault[] =>
    groupBy(all, keyOf).map(([first]) => first!)
  // One bad access can raise different exceptions in different warps, depending on where their addresses land.
  const instructionKey = (fault: Fault): unknown =>
    fault.source === 'dump' && fault.functionId && fault.offset && !fault.cause
      ? `${fault.functionId} ${fault.offset}`
      : fault
  return firstOfEach(
    firstOfEach(firstOfEach(faults, storyOf), instructionKey),
    (fault) => fault.claims[0]?.text ?? fault,
  )
}

/** `isBrief` leaves out the evidence for a cause that is known. */
export function inspectionSummary(report: Report, isBrief: boolean): Passage[] {
  const {
    verdict,
    faults,
    environment: { gpu, arch, driver, ptxas },
  } = report
  const told = ({ claims, unknowns }: Omit<Verdict, 'headline'>): Passage[] => [
    ...list(claimLines(claims)),
    ...list(unknownLines(unknowns)),
  ]
  const distinct = isBrief ? distinctStories(faults) : faults
  function passagesOf(fault: Fault, nth: number): Passage[] {
    const host = report.hostCrashes?.find(({ input }) => input === fault.input)
    const title =
      nth > 0 ? [paragraph(strong(`Also: ${shortened(briefHeadline(faultHeadline(fault), fault.kernel))}`))] : []
    if (isBrief && fault.launchedFrom) return [...title, ...briefAnswerWithRecord(fault)]
    if (isBrief && fault.cause) return [...title, ...briefAnswer(fault)]
    return [
      ...title,
      ...frameList(fault),
      ...(host ? hostCode(host) : excerptOf(fault)),
      ...told(fault),
      ...hostStepTable(fault),
      ...formulaLine(fault),
      ...(isBrief && fault.source === 'dump' ? [] : faultEvidence(fault)),
      ...(host ? hostRegisters(host) : []),
    ]
  }
  const setting = present([gpu, arch, driver && `driver ${driver}`, ptxas && `ptxas ${ptxas}`]).join(', ')
  return [
    paragraph(
      strong(shortened(briefHeadline(verdict.headline, (faults[0] ?? report.waits[0])?.kernel))),
      '      ',
      dim(setting),
    ),
    ...(faults.length > 0 ? distinct.slice(0, MOST_FAULTS).flatMap(passagesOf) : told(verdict)),
    ...moreInJson(distinct.length, MOST_FAULTS, 'fault'),
    ...waitTables(report.waits),
    ...mudmpPassages(report.mudmp ?? []),
    ...report.findings.flatMap((finding) => briefFinding(finding)),
    ...(report.compilers ? buildTable(report.compilers) : []),
    ...noteList(report),
    ...(report.diffs ?? []).flatMap(briefDiff),
    ...(isBrief && (faults.length > 0 || report.waits.length > 0) && report.coverage.unknownInstructions === 0
      ? []
      : list(coverageLines(report))),
    ...list(warningLines(report.warnings)),
    ...(isBrief && faults[0]?.source === 'dump'
      ? [paragraph(dim('--verbose adds the registers, the arguments and the rest of the evidence.'))]
      : []),
  ]
}

export function auditSummary(report: AuditReport): Passage[] {
  const { modules, identicalFunctions, otherEntries, unrelatedFiles } = report.scope
  const scope = present([
    modules > 1 && `The code is in ${counted(modules, 'module')}.`,
    identicalFunctions > 0 && `${counted(identicalFunctions, 'function')} had the same code as an earlier one.`,
    otherEntries > 0 &&
      `Passed over ${counted(otherEntries, 'fatbin entry', 'fatbin entries')} of other kinds than cubin and PTX.`,
    unrelatedFiles > 0 && `Passed over ${counted(unrelatedFiles, 'file')} without GPU code.`,
    'Faults of other kinds are not ruled out.',
  ])
  return [
    paragraph(strong(report.verdict.headline)),
    ...SEVERITIES.flatMap((severity) => {
      const findings = report.findings.filter((finding) => finding.severity === severity)
      const shown = findings.slice(0, MOST_FINDINGS[severity]).flatMap((finding) => briefFinding(finding, modules > 1))
      return [...shown, ...moreInJson(findings.length, MOST_FINDINGS[severity], severity)]
    }),
    ...briefPolicies(report.policies, modules > 1),
    ...list([...coverageLines(report), [dim(scope.join(' '))]]),
    ...list(warningLines(report.warnings), { most: [MOST_WARNINGS, 'warnings'] }),
  ]
}
