import type { Audit, Finding } from '../../analysis/model/findings'
import { counted, listingOffset } from '../../analysis/model/format'
import { firstFew, type Paragraph, shortened } from './layout'
import type { Palette } from './palette'

const MOST_OFFSETS = 8

export function findingLines(finding: Finding, palette: Palette): Paragraph {
  const { severity, rule, functionName, arch, offsets, message, related, advice } = finding
  const paint = { error: palette.error, warning: palette.warning, note: palette.dim }[severity]
  const shown = offsets.slice(0, MOST_OFFSETS).map(listingOffset).join(', ')
  const more = offsets.length > MOST_OFFSETS ? ` and ${offsets.length - MOST_OFFSETS} more` : ''
  const place = `in ${shortened(functionName ?? 'an unnamed function')}${arch ? ` (${arch})` : ''} at ${shown}${more}`
  const evidence = related.map((item) => palette.plain(`  ${listingOffset(item.offset)}  ${item.message}`))
  return [
    `${paint(severity)} ${palette.strong(rule)} ${palette.plain(place)}`,
    palette.plain(`  ${message}`),
    ...firstFew(evidence, MOST_OFFSETS, 'places'),
    ...advice.map((sentence) => palette.plain(`  → ${sentence}`)),
  ]
}

/** Which checks ran, on how much, and what they could not see. */
export function coverageLines({ coverage, checks }: Audit, palette: Palette): Paragraph {
  if (coverage.functions === 0) return []
  const unknown = coverage.unknownInstructions > 0 ? `, ${coverage.unknownInstructions} of them unknown` : ''
  const amount = `${counted(coverage.functions, 'function')} (${counted(coverage.instructions, 'instruction')}${unknown})`
  return [
    palette.dim(`Checked ${amount} for ${checks.map(({ rule }) => rule).join(', ')}.`),
    ...checks.flatMap(({ rule, blindSpots }) => blindSpots.map((spot) => palette.dim(`  ${rule}: ${spot}`))),
  ]
}
