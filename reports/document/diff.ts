import type { DiffReport, DiffRow, DiffSide, FunctionDiff } from '../../analysis/model/diff'
import type { FunctionPlace } from '../../analysis/model/findings'
import { counted, listingOffset } from '../../analysis/model/format'
import { present } from '../../parsers/lazy'
import { stretchesAround } from './excerpt'
import { briefFinding, findingPassages } from './findings'
import {
  code,
  codeBlock,
  type CodeLine,
  dim,
  fold,
  type Line,
  list,
  nameOf,
  paragraph,
  type Passage,
  section,
  strong,
  table,
} from './passages'

const LINES_AROUND = 2
const MOST_UNPAIRED = 10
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
function diffLines({ rows }: FunctionDiff): CodeLine[] {
  const differs = ({ status }: DiffRow): boolean => status !== 'same' && status !== 'moved'
  const isWanted = rows.some(differs) ? differs : ({ status }: DiffRow): boolean => status === 'moved'
  return stretchesAround(rows, isWanted, LINES_AROUND).flatMap((stretch, nth) => [
    ...(nth > 0 ? [{ text: '  …', mark: 'comment' as const }] : []),
    ...stretch.flatMap(rowLines),
  ])
}

/**
 * Shows the diff of one pair of functions. If `inFull` is false, each side's findings are only named, since the report
 * has them elsewhere.
 */
export function diffPassages(diff: FunctionDiff, inFull: boolean): Passage[] {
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
            side.ownFindings.flatMap((finding) => findingPassages(finding)),
          )
        : [],
    ),
  ]
}

const names = (places: FunctionPlace[], title?: string): Passage[] =>
  list(
    places.map(({ functionName }) => [nameOf(functionName)]),
    { title, most: [MOST_UNPAIRED, 'functions'] },
  )

const notCompared = (count: number): Passage[] =>
  count > 0
    ? [paragraph(`Not compared: ${counted(count, 'more function')} with other code. Choose with --kernel.`)]
    : []

export function diffDocument({ headline, diffs, omitted, onlyInGood, onlyInBad }: DiffReport): Passage[] {
  return [
    { kind: 'heading', level: 1, line: [headline] },
    ...diffs.flatMap((diff): Passage[] => [
      { kind: 'heading', level: 2, line: [nameOf(diff.bad.functionName)] },
      ...diffPassages(diff, true),
    ]),
    ...notCompared(omitted),
    ...section('Only in the good build', names(onlyInGood)),
    ...section('Only in the bad build', names(onlyInBad)),
  ]
}

export function briefDiff(diff: FunctionDiff): Passage[] {
  const sideLine = (lead: string, { functionName, module, arch, ptxas, instructions }: DiffSide): Line => {
    const facts = present([module, arch, `ptxas ${ptxas ?? 'unknown'}`, counted(instructions, 'instruction')])
    return [lead, nameOf(functionName), '   ', dim(facts.join(', '))]
  }
  return [
    ...list([sideLine('good: ', diff.good), sideLine('bad:  ', diff.bad), [strong(diff.headline)]]),
    ...codeBlock(diffLines(diff)),
  ]
}

export function diffSummary({ headline, diffs, omitted, onlyInGood, onlyInBad }: DiffReport): Passage[] {
  const own = (which: string, { ownFindings }: DiffSide): Passage[] =>
    section(
      `Found only in the ${which} one`,
      ownFindings.flatMap((finding) => briefFinding(finding)),
    )
  return [
    paragraph(strong(headline)),
    ...diffs.flatMap((diff) => [...briefDiff(diff), ...own('bad', diff.bad), ...own('good', diff.good)]),
    ...notCompared(omitted),
    ...names(onlyInGood, 'Functions only in the good build'),
    ...names(onlyInBad, 'Functions only in the bad build'),
  ]
}
