import { policyText } from '../../analysis/checks/cache-policy/describe'
import type { PolicyUse } from '../../analysis/model/findings'
import { counted, listingOffset } from '../../analysis/model/format'
import { remember } from '../../parsers/lazy'
import { alignColumns, type Paragraph, shortened } from './layout'
import type { Palette } from './palette'

const MOST_FUNCTIONS = 12
const MOST_IN_CELL = 3
const WORST_FIRST: PolicyUse['status'][] = ['broken', 'unknown', 'paired']

function grouped(uses: readonly PolicyUse[], keyOf: (use: PolicyUse) => string): PolicyUse[][] {
  const groups = new Map<string, PolicyUse[]>()
  for (const use of uses) remember(groups, keyOf(use), () => []).push(use)
  return [...groups.values()]
}

function cell(items: readonly (string | number)[]): string {
  const distinct = [...new Set(items)]
  const more = distinct.length > MOST_IN_CELL ? ` +${distinct.length - MOST_IN_CELL}` : ''
  return distinct.slice(0, MOST_IN_CELL).join(', ') + more
}

function opcodeOf({ instruction }: PolicyUse): string {
  return /^(?:@\S+ )?(\w+)/.exec(instruction)?.[1] ?? instruction
}

function ptxCell(uses: PolicyUse[]): string {
  const created = cell(uses.flatMap(({ ptx }) => ptx?.createdAt ?? []))
  const used = cell(uses.flatMap(({ ptx }) => ptx?.usedAt ?? []))
  return used && `PTX ${created && `createpolicy ${created} → `}access ${used}`
}

function functionLines(uses: PolicyUse[], showsModule: boolean, palette: Palette): Paragraph {
  const { functionName, arch, module } = uses[0]!
  const groups = grouped(uses, (use) => `${use.status} ${opcodeOf(use)} ${policyText(use)}`)
  const rows = alignColumns(
    groups.map((alike) => {
      const first = alike[0]!
      const offsets = cell(alike.map(({ offset }) => listingOffset(offset)))
      return [first.status, offsets, opcodeOf(first), policyText(first), ptxCell(alike)]
    }),
  )
  const where = showsModule ? module : (arch ?? '')
  return [
    `  ${palette.plain(shortened(functionName ?? 'an unnamed function'))}  ${palette.dim(where)}`,
    ...rows.map((row, nth) => (groups[nth]![0]!.status === 'broken' ? palette.error : palette.plain)(`    ${row}`)),
  ]
}

/** The table of accesses and their policies, the broken functions first. */
export function policyLines(policies: readonly PolicyUse[], showsModule: boolean, palette: Palette): Paragraph {
  if (policies.length === 0) return []
  const counts = WORST_FIRST.map((status) => ({
    status,
    count: policies.filter((use) => use.status === status).length,
  }))
  const tally = counts.filter(({ count }) => count > 0).map(({ status, count }) => counted(count, status, status))
  const rank = (uses: PolicyUse[]): number =>
    WORST_FIRST.findIndex((status) => uses.some((use) => use.status === status))
  const functions = grouped(policies, ({ functionId }) => functionId).sort((a, b) => rank(a) - rank(b))
  const unshown = functions.length - MOST_FUNCTIONS
  return [
    palette.strong(`Accesses with a cache policy: ${tally.join(', ')}`),
    ...functions.slice(0, MOST_FUNCTIONS).flatMap((uses) => functionLines(uses, showsModule, palette)),
    ...(unshown > 0 ? [`  --format json has ${counted(unshown, 'more function')}.`] : []),
  ]
}
