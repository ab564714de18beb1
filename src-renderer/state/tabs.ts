import type { Report } from '../../analysis/model/report'
import { useCode } from './code'
import { useFindings } from './findings'
import type { TabId } from './frame'
import { useFunctions } from './functions'
import { useSession } from './session'
import { useThread } from './thread'
import { useVerifying } from './verifying'

export interface Tab {
  id: TabId
  title: string
  key: string
  /** Whether the open inputs have anything to show in this tab. */
  applies(): boolean
}

const hasFunction = (): boolean => useCode.getState().listing !== null
const hasCode = (): boolean => hasFunction() || useFunctions.getState().modules.length > 0

export function hasDump(): boolean {
  return useSession.getState().report?.inputs.some(({ formats }) => formats.includes('CUDA core dump')) ?? false
}

/** Gives the names of the open records. A case's report also lists the record that it was made from, which it does not hold. */
export const recordsIn = ({ inputs }: Report, { layout } = useSession.getState()): string[] =>
  inputs
    .filter(({ name, formats }) => formats.includes('record') && layout.some((open) => open.name === name))
    .map(({ name }) => name)

/** Lists the lines of text inputs that a report cites, starting with those of the fault at `faultIndex`. */
export function citedLines({ verdict, faults, mudmp = [] }: Report, faultIndex = 0): { input: string; line: number }[] {
  const claims = [faults[faultIndex] ?? verdict, verdict, ...faults].flatMap((each) => each.claims)
  return [...claims.flatMap(({ evidence }) => evidence).filter((each) => each.kind === 'line'), ...mudmp]
}

function reportHas(count: (report: Report) => number | undefined): () => boolean {
  return () => {
    const { report } = useSession.getState()
    return Boolean(report && count(report))
  }
}

/** Until the user chooses a tab, the first that applies is shown. */
export const TABS: Tab[] = [
  { id: 'mudmp', title: 'MUSA dump', key: 'M', applies: reportHas(({ mudmp }) => mudmp?.length) },
  { id: 'host', title: 'Host core', key: 'H', applies: reportHas(({ hostCrashes }) => hostCrashes?.length) },
  { id: 'code', title: 'Code', key: '1', applies: hasCode },
  { id: 'graph', title: 'Graph', key: '2', applies: hasFunction },
  { id: 'size', title: 'Size', key: '3', applies: hasFunction },
  { id: 'findings', title: 'Findings', key: '4', applies: hasCode },
  {
    id: 'verify',
    title: 'Verify',
    key: 'Shift+V',
    applies: () => hasCode() || useVerifying.getState().rows.length > 0,
  },
  { id: 'policies', title: 'Policies', key: '5', applies: () => useFindings.getState().policies.length > 0 },
  {
    id: 'threads',
    title: 'Threads',
    key: '6',
    applies: () => hasDump() || Boolean(useSession.getState().report?.waits.length),
  },
  { id: 'memory', title: 'Memory', key: '7', applies: () => useThread.getState().warp !== null },
  { id: 'history', title: 'History', key: 'Shift+H', applies: reportHas((report) => recordsIn(report).length) },
  { id: 'log', title: 'Text', key: '8', applies: reportHas((report) => citedLines(report).length) },
  { id: 'diff', title: 'Diff', key: 'Shift+D', applies: hasFunction },
  { id: 'report', title: 'Report', key: 'Mod+E', applies: reportHas(() => 1) },
]
