import type { DiffReport, DiffRow, FunctionDiff } from '../../analysis/model/diff'
import type { FunctionPlace } from '../../analysis/model/findings'
import { counted, listingOffset } from '../../analysis/model/format'
import { type Block, code, codeBlock, type CodeLine, fold, list, nameOf, paragraph, section, table } from './blocks'
import { stretchesAround } from './excerpt'
import { findingBlocks } from './findings'

const LINES_AROUND = 2
const NO_OFFSET = '    '

function rowLines({ status, good, bad, reason }: DiffRow): CodeLine[] {
  const [from, to] = [good ? listingOffset(good.offset) : NO_OFFSET, bad ? listingOffset(bad.offset) : NO_OFFSET]
  const why = reason ? `   // ${reason}` : ''
  if (status === 'same') return [{ text: `  ${from} ${to}  ${bad?.text ?? ''}` }]
  if (status === 'moved') return bad ? [{ text: `~ ${from} ${to}  ${bad.text}${why}`, mark: 'comment' }] : []
  return [
    ...(good ? [{ text: `- ${from} ${NO_OFFSET}  ${good.text}`, mark: 'removed' as const }] : []),
    ...(bad ? [{ text: `+ ${NO_OFFSET} ${to}  ${bad.text}${why}`, mark: 'added' as const }] : []),
  ]
}

/** Each line has the good offset, then the bad one. Instructions that only moved are shown if nothing else differs. */
export function diffLines({ rows }: FunctionDiff): CodeLine[] {
  const differs = ({ status }: DiffRow): boolean => status !== 'same' && status !== 'moved'
  const isWanted = rows.some(differs) ? differs : ({ status }: DiffRow): boolean => status === 'moved'
  return stretchesAround(rows, isWanted, LINES_AROUND).flatMap((stretch, nth) => [
    ...(nth > 0 ? [{ text: '  …', mark: 'comment' as const }] : []),
    ...stretch.flatMap(rowLines),
  ])
}

/** With `inFull` false, each side's findings are only named, since the report has them. */
export function diffBlocks(diff: FunctionDiff, inFull: boolean): Block[] {
  const sides = [
    ['Good (-)', diff.good],
    ['Bad (+)', diff.bad],
  ] as const
  return [
    ...table(
      ['Side', 'Function', 'From', 'Architecture', 'ptxas', 'Findings of its own'],
      sides.map(([title, { functionName, module, arch, ptxas, ownFindings }]) => [
        title,
        nameOf(functionName),
        code(module),
        arch,
        ptxas ?? 'unknown',
        [...new Set(ownFindings.map(({ rule }) => rule))].join(', ') || 'none',
      ]),
    ),
    paragraph(
      `${diff.headline}. Shifted offsets and renamed registers do not count; each line has the good offset, then the bad one.`,
    ),
    ...codeBlock(diffLines(diff), 'diff'),
    ...sides.flatMap(([title, side]) =>
      inFull
        ? fold(
            `Findings of one side only: ${title}`,
            side.ownFindings.flatMap((finding) => findingBlocks(finding)),
          )
        : [],
    ),
  ]
}

export function diffDocument({ headline, diffs, omitted, onlyInGood, onlyInBad }: DiffReport): Block[] {
  const names = (places: FunctionPlace[]): Block[] => list(places.map(({ functionName }) => [nameOf(functionName)]))
  return [
    { kind: 'heading', level: 1, line: [headline] },
    ...diffs.flatMap((diff): Block[] => [
      { kind: 'heading', level: 2, line: [nameOf(diff.bad.functionName)] },
      ...diffBlocks(diff, true),
    ]),
    ...(omitted > 0 ? [paragraph(`Not compared: ${counted(omitted, 'more function')} with other code.`)] : []),
    ...section('Only in the good build', names(onlyInGood)),
    ...section('Only in the bad build', names(onlyInBad)),
  ]
}
