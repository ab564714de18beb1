import type { Fault } from '../../analysis/model/faults'
import { counted } from '../../analysis/model/format'
import type { Environment, Report } from '../../analysis/model/report'
import { faultHeadline } from '../../analysis/wording/verdict'
import { claimLines, unknownLines, warningLines } from './claims'
import { faultParagraphs } from './fault'
import { coverageLines, findingLines } from './findings'
import { joinParagraphs, type Paragraph, shortened } from './layout'
import { mudmpParagraphs } from './mudmp'
import { noteParagraphs } from './notes'
import type { Palette } from './palette'
import { waitParagraphs } from './waits'

const MOST_FAULTS = 5

function environmentText({ gpu, arch, driver, ptxas }: Environment): string {
  return [gpu, arch, driver && `driver ${driver}`, ptxas && `ptxas ${ptxas}`].filter(Boolean).join(', ')
}

export function renderInspection(report: Report, palette: Palette): string {
  const { verdict, faults } = report
  const [first, ...others] = faults.slice(0, MOST_FAULTS)
  const unshown = faults.length - MOST_FAULTS
  const paragraphsOf = (fault: Fault): Paragraph[] =>
    faultParagraphs(
      fault,
      palette,
      report.hostCrashes?.find(({ input }) => input === fault.input),
    )
  return joinParagraphs([
    [`${palette.strong(shortened(verdict.headline))}      ${palette.dim(environmentText(report.environment))}`],
    ...(first ? paragraphsOf(first) : [claimLines(verdict.claims, palette), unknownLines(verdict.unknowns, palette)]),
    ...others.flatMap((fault) => [
      [palette.strong(`Also: ${shortened(faultHeadline(fault))}`)],
      ...paragraphsOf(fault),
    ]),
    unshown > 0 ? [`--format json has ${counted(unshown, 'more fault')}.`] : [],
    ...waitParagraphs(report.waits, palette),
    ...mudmpParagraphs(report.mudmp ?? [], palette),
    ...report.findings.map((finding) => findingLines(finding, palette)),
    ...noteParagraphs(report, palette),
    coverageLines(report, palette),
    warningLines(report.warnings, palette),
  ])
}
