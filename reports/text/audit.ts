import type { Finding, Severity } from '../../analysis/model/findings'
import { counted } from '../../analysis/model/format'
import type { AuditReport, AuditScope } from '../../analysis/tasks/audit/audit-report'
import { warningLines } from './claims'
import { coverageLines, findingLines } from './findings'
import { firstFew, joinParagraphs, type Paragraph } from './layout'
import type { Palette } from './palette'
import { policyLines } from './policies'

const MOST_SHOWN: [Severity, number][] = [
  ['error', Infinity],
  ['warning', 50],
  ['note', 5],
]
const MOST_WARNINGS = 20

function scopeLines({ modules, identicalFunctions, otherEntries, unrelatedFiles }: AuditScope): string[] {
  const facts: [shown: boolean, text: string][] = [
    [modules > 1, `The code is in ${counted(modules, 'module')}.`],
    [identicalFunctions > 0, `${counted(identicalFunctions, 'function')} had the same code as an earlier one.`],
    [
      otherEntries > 0,
      `Passed over ${counted(otherEntries, 'fatbin entry', 'fatbin entries')} of other kinds than cubin and PTX.`,
    ],
    [unrelatedFiles > 0, `Passed over ${counted(unrelatedFiles, 'file')} without GPU code.`],
  ]
  return facts.filter(([shown]) => shown).map(([, text]) => text)
}

export function renderAudit(report: AuditReport, palette: Palette): string {
  const showsModule = report.scope.modules > 1
  function paragraphOf(finding: Finding): Paragraph {
    const [title = '', ...rest] = findingLines(finding, palette)
    return showsModule ? [title, palette.dim(`  ${finding.module}`), ...rest] : [title, ...rest]
  }
  return joinParagraphs([
    [palette.strong(report.verdict.headline)],
    ...MOST_SHOWN.flatMap(([severity, most]) => {
      const findings = report.findings.filter((finding) => finding.severity === severity)
      const rest =
        findings.length > most ? [`--format json has ${counted(findings.length - most, `more ${severity}`)}.`] : []
      return [...findings.slice(0, most).map(paragraphOf), rest]
    }),
    policyLines(report.policies, showsModule, palette),
    [
      ...coverageLines(report, palette),
      palette.dim([...scopeLines(report.scope), 'Faults of other kinds are not ruled out.'].join(' ')),
    ],
    firstFew(warningLines(report.warnings, palette), MOST_WARNINGS, 'warnings'),
  ])
}
