import { baseName, counted } from '../../analysis/model/format'
import type { SizeBreakdown, SizeReport, SizeShare } from '../../analysis/views/sizes'
import { alignColumns, firstFew, joinParagraphs, type Paragraph, shortened } from './layout'
import type { Palette } from './palette'

const MOST_ROWS = 15
const HEADINGS = ['total', 'share', 'own', 'copies', 'repeats'].map((heading) => heading.padStart(7))

function table<Share extends SizeShare>(
  title: string,
  shares: Share[],
  total: number,
  describe: (share: Share) => string,
  palette: Palette,
): Paragraph {
  if (shares.length === 0) return []
  const rows = shares.map((share) => [
    ...[
      share.instructions,
      `${((100 * share.instructions) / total).toFixed(1)}%`,
      share.own,
      share.copies,
      share.repeats ? `~${share.repeats}` : '',
    ].map((cell) => String(cell).padStart(7)),
    `${baseName(share.file ?? '?')}:${share.line ?? '?'}`,
    describe(share),
  ])
  const [heading = '', ...lines] = alignColumns([[...HEADINGS, title], ...rows])
  return [palette.dim(heading), ...firstFew(lines.map(palette.plain), MOST_ROWS, 'rows')]
}

function paragraphsOf(breakdown: SizeBreakdown, palette: Palette): Paragraph[] {
  const { functionName, arch, instructions, withoutLineInfo, lines, inlined } = breakdown
  const name = palette.strong(shortened(functionName ?? 'An unnamed function'))
  const missing =
    withoutLineInfo === instructions
      ? 'It has no line info; build it with -lineinfo.'
      : `No line info covers ${counted(withoutLineInfo, 'instruction')}.`
  return [
    [
      `${name}${arch ? ` (${arch})` : ''}: ${counted(instructions, 'instruction')}`,
      ...(withoutLineInfo ? [missing] : []),
    ],
    table('source line', lines, instructions, ({ text }) => text ?? '', palette),
    table('inlined function', inlined, instructions, (share) => shortened(share.function ?? 'unnamed'), palette),
  ]
}

export function renderSizes({ matched, functions }: SizeReport, palette: Palette): string {
  const left = matched - functions.length
  return joinParagraphs([
    ...functions.flatMap((breakdown) => paragraphsOf(breakdown, palette)),
    left > 0 ? [palette.dim(`${counted(left, 'smaller function')} not shown; choose with --kernel or --top.`)] : [],
  ])
}
