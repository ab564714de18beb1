import type { DiffReport, DiffSide, FunctionDiff } from '../../analysis/model/diff'
import type { FunctionPlace } from '../../analysis/model/findings'
import { counted } from '../../analysis/model/format'
import { diffLines } from '../document/diff'
import { findingLines } from './findings'
import { firstFew, joinParagraphs, type Paragraph, shortened } from './layout'
import type { Palette } from './palette'

const MOST_UNPAIRED = 10

const nameOf = ({ functionName }: FunctionPlace): string => shortened(functionName ?? 'unnamed code')

function sideLine(lead: string, side: DiffSide, palette: Palette): string {
  const facts = [side.module, side.arch, `ptxas ${side.ptxas ?? 'unknown'}`, counted(side.instructions, 'instruction')]
  return `${lead} ${palette.plain(nameOf(side))}   ${palette.dim(facts.filter(Boolean).join(', '))}`
}

export function diffParagraphs(diff: FunctionDiff, palette: Palette): Paragraph[] {
  const paints = { added: palette.error, fault: palette.error, removed: palette.warning, comment: palette.dim }
  return [
    [sideLine('good:', diff.good, palette), sideLine('bad: ', diff.bad, palette), palette.strong(diff.headline)],
    diffLines(diff).map(({ text, mark }) => (mark ? paints[mark] : palette.plain)(text)),
  ]
}

export function renderDiff({ headline, diffs, omitted, onlyInGood, onlyInBad }: DiffReport, palette: Palette): string {
  const ownFindings = (title: string, side: DiffSide): Paragraph[] =>
    side.ownFindings.map((finding, nth) => [
      ...(nth === 0 ? [palette.strong(title)] : []),
      ...findingLines(finding, palette),
    ])
  const unpaired = (title: string, places: FunctionPlace[]): Paragraph =>
    places.length === 0
      ? []
      : [
          palette.strong(title),
          ...firstFew(
            places.map((place) => palette.plain(`  ${nameOf(place)}`)),
            MOST_UNPAIRED,
            'functions',
          ),
        ]
  return joinParagraphs([
    [palette.strong(headline)],
    ...diffs.flatMap((diff) => [
      ...diffParagraphs(diff, palette),
      ...ownFindings('Found only in the bad one', diff.bad),
      ...ownFindings('Found only in the good one', diff.good),
    ]),
    omitted > 0 ? [`Not compared: ${counted(omitted, 'more function')} with other code. Choose with --kernel.`] : [],
    unpaired('Functions only in the good build', onlyInGood),
    unpaired('Functions only in the bad build', onlyInBad),
  ])
}
