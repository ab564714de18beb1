import type { FunctionId } from '../../analysis/model/claims'
import type { DiffLine } from '../../analysis/model/diff'
import { listingOffset } from '../../analysis/model/format'
import type { PlacedNote } from '../../analysis/model/notes'
import type { Report } from '../../analysis/model/report'
import type { Hex } from '../../parsers/bytes/hex'
import { remember } from '../../parsers/lazy'
import type { Exhibit } from '../dossier'
import type { CodeLine } from './passages'

const LINES_AROUND = 2
const WIDEST_ALIGNED = 60
const MOST_OFFSETS = 8

/** The notes that are on a place in the code, in the order in which the report numbers them. */
export function numberedNotes({ notes = [] }: Report): PlacedNote[] {
  return notes.filter(({ anchor }) => ['instruction', 'range', 'register'].includes(anchor.kind))
}

/** Collects what the report says about a function's instructions, keyed by offset. */
function remarksOn(report: Report, id: FunctionId): { remarks: Map<Hex, Set<string>>; faulting: Set<Hex | null> } {
  const remarks = new Map<Hex, Set<string>>()
  const add = (offset: Hex | null, text: string): unknown =>
    offset && remember(remarks, offset, () => new Set()).add(text)
  const faults = report.faults.filter(({ functionId }) => functionId === id)
  for (const { offset, source } of faults) add(offset, source === 'user' ? 'the place asked about' : 'fault')
  for (const fault of report.faults)
    if (fault.currentFunctionId === id) add(fault.currentOffset, 'the warp stopped here')
  for (const wait of report.waits)
    if (wait.functionId === id)
      add(wait.waitingOnOffset ?? wait.offset, `threads ${wait.state === 'unknown' ? 'stand' : wait.state} here`)
  for (const { functionId, severity, rule, offsets, related } of report.findings) {
    if (functionId !== id || severity === 'note') continue
    for (const offset of offsets.slice(0, MOST_OFFSETS)) add(offset, `${severity}: ${rule}`)
    for (const { offset, message } of related.slice(0, MOST_OFFSETS))
      if (!remarks.has(offset)) add(offset, message.replace(/\.$/, ''))
  }
  numberedNotes(report).forEach(({ functionId, anchor }, nth) => {
    if (functionId !== id || !('offset' in anchor)) return
    add(anchor.offset, `note ${nth + 1}`)
    if (anchor.kind === 'range') add(anchor.last, `end of note ${nth + 1}`)
  })
  return { remarks, faulting: new Set(faults.map(({ offset }) => offset)) }
}

/** Gives the runs of consecutive items that lie within `reach` of a wanted item. */
export function stretchesAround<T>(items: readonly T[], isWanted: (item: T) => boolean, reach: number): T[][] {
  const wanted = items.map(isWanted)
  const stretches: T[][] = []
  let last = -2
  items.forEach((item, index) => {
    if (!wanted.slice(Math.max(0, index - reach), index + reach + 1).includes(true)) return
    if (index !== last + 1) stretches.push([])
    stretches.at(-1)!.push(item)
    last = index
  })
  return stretches
}

/** The instructions that the report says something about, with their neighbours. */
export function annotatedExcerpt(report: Report, id: FunctionId, lines: readonly DiffLine[]): CodeLine[] {
  const { remarks, faulting } = remarksOn(report, id)
  const stretches = stretchesAround(lines, ({ offset }) => remarks.has(offset), LINES_AROUND)
  const width = stretches
    .flat()
    .reduce((widest, { text }) => Math.max(widest, Math.min(text.length, WIDEST_ALIGNED)), 0)
  return stretches.flatMap((stretch, nth) => [
    ...(nth > 0 ? [{ text: '  …', mark: 'comment' as const }] : []),
    ...stretch.map(({ offset, text }): CodeLine => {
      const said = remarks.has(offset) ? `  // ${[...remarks.get(offset)!].join('; ')}` : ''
      const line =
        `${faulting.has(offset) ? '>' : ' '} ${listingOffset(offset)}  ${text.padEnd(width)}${said}`.trimEnd()
      return faulting.has(offset) ? { text: line, mark: 'fault' } : { text: line }
    }),
  ])
}

export function wholeListing({ lines }: Exhibit): CodeLine[] {
  return lines.map(({ offset, text }) => ({ text: `${listingOffset(offset)}  ${text}` }))
}
