import type { Verified } from '../../analysis/model/findings'
import { counted } from '../../analysis/model/format'
import type { Report } from '../../analysis/model/report'
import { reachText, shareOf } from '../../analysis/model/verified'
import { groupBy } from '../../parsers/lazy'
import { warningLines } from './crash'
import { briefFinding } from './findings'
import { code, dim, list, paragraph, type Passage, shortened, strong, table } from './passages'

const MOST_ROWS = 20
const LONGEST_NAME = 60

/** The kernels that agreed, the least covered first, and then those that were not checked, by their reasons. */
export function verifiedTables(verified: readonly Verified[]): Passage[] {
  const same = verified.filter(({ outcome }) => outcome === 'same').sort((a, b) => shareOf(a) - shareOf(b))
  const unchecked = groupBy(
    verified.filter(({ outcome }) => outcome === 'unchecked'),
    ({ reason }) => reason,
  ).sort((a, b) => b.length - a.length)
  // Two builds of one kernel for one architecture can be told apart only by their modules.
  const twins = new Set(
    groupBy(verified, (each) => `${each.arch} ${each.function}`)
      .filter(({ length }) => length > 1)
      .flat(),
  )
  const named = (row: Verified): ReturnType<typeof code> =>
    code(shortened(row.functionName ?? 'unnamed', LONGEST_NAME) + (twins.has(row) ? ` in ${row.module}` : ''))
  return [
    ...table(
      ['Outcome', 'Kernel', 'For', 'Reached', 'But'],
      same.map((each) => ['same', named(each), each.arch, reachText(each), each.reason]),
      { most: [MOST_ROWS, 'kernels'] },
    ),
    ...table(
      ['Outcome', 'Kernel', 'Because'],
      unchecked.map((alike) => [
        'unchecked',
        alike.length > 1 ? counted(alike.length, 'kernel') : named(alike[0]!),
        alike[0]!.reason,
      ]),
      { most: [MOST_ROWS, 'reasons'] },
    ),
  ]
}

export function verifySummary({ verdict, findings, verified = [], warnings }: Report): Passage[] {
  const hasModules = verified.some(({ module }) => module !== verified[0]!.module)
  return [
    paragraph(strong(verdict.headline)),
    ...findings.flatMap((finding) => briefFinding(finding, hasModules)),
    ...verifiedTables(verified),
    ...(verified.some(({ outcome }) => outcome === 'same')
      ? [paragraph(dim('"same" means that both gave the same on the launches that were tried. It is no proof.'))]
      : []),
    ...list(warningLines(warnings), { most: [MOST_ROWS, 'warnings'] }),
  ]
}
