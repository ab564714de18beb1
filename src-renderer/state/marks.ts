import { useMemo } from 'react'
import type { Fault } from '../../analysis/model/faults'
import type { Finding, Severity } from '../../analysis/model/findings'
import { counted, grouped, listingOffset } from '../../analysis/model/format'
import type { PlacedNote } from '../../analysis/model/notes'
import type { Wait } from '../../analysis/model/waits'
import type { ListingView } from '../../analysis/views/listing'
import { indexAt, useCode } from './code'
import { useFindings } from './findings'
import { useNotes } from './notes'
import { useSession } from './session'
import { useThread } from './thread'

export type MarkKind = 'fault' | 'stop' | 'step' | 'wait' | 'related' | 'comment' | Severity

/** An annotation on an instruction, shown in the listing and in the graph. */
export interface Mark {
  index: number
  kind: MarkKind
  label: string
  finding?: Finding
}

export const MARK_SIGNS: Record<MarkKind, string> = {
  fault: '▶',
  stop: '‖',
  step: '➜',
  wait: '◆',
  error: '✕',
  warning: '▲',
  note: '○',
  related: '↳',
  comment: '✎',
}

function marksOf(listing: ListingView, faults: Fault[], waits: Wait[], findings: Finding[]): Mark[] {
  const here = (functionId: string | null, offset: string | null): number =>
    functionId === listing.functionId ? indexAt(listing, offset) : -1
  return [
    ...faults.map(({ functionId, offset, pc, count }): Mark => {
      const label = `${pc === null ? 'fault' : 'error PC'}${count > 1 ? ` ×${count}` : ''}`
      return { index: here(functionId, offset), kind: 'fault', label }
    }),
    ...waits.map(({ functionId, offset, threads, state }): Mark => {
      const label = `${threads === null ? 'threads' : counted(threads, 'thread')}${state === 'unknown' ? '' : ` ${state}`}`
      return { index: here(functionId, offset), kind: 'wait', label }
    }),
    ...waits
      .filter(({ offset, waitingOnOffset }) => waitingOnOffset !== offset)
      .map(({ functionId, waitingOnOffset, state }): Mark => {
        const label = state === 'spinning' ? 'they poll with this' : 'they wait on this'
        return { index: here(functionId, waitingOnOffset), kind: 'related', label }
      }),
    ...findings.flatMap((finding): Mark[] => {
      const { functionId, offsets, related, severity: kind, rule } = finding
      const aside = related.filter(({ offset }) => !offsets.includes(offset))
      return [
        ...offsets.map((offset) => ({ index: here(functionId, offset), kind, label: rule, finding })),
        ...aside.map(({ offset, message }): Mark => ({
          index: here(functionId, offset),
          kind: 'related',
          label: message,
        })),
      ]
    }),
  ].filter(({ index }) => index >= 0)
}

/** Monaco draws a longer label in pieces. */
const LONGEST_NOTE = 44

function noteMarks(listing: ListingView, notes: PlacedNote[]): Mark[] {
  return notes.flatMap(({ anchor, functionId, text }): Mark[] => {
    if (functionId !== listing.functionId || !('offset' in anchor) || anchor.kind === 'finding') return []
    const scope =
      anchor.kind === 'range'
        ? `to ${listingOffset(anchor.last)}: `
        : anchor.kind === 'register'
          ? `${anchor.register}: `
          : ''
    const label = `${MARK_SIGNS.comment} ${scope}${text}`
    const index = indexAt(listing, anchor.offset)
    return index < 0
      ? []
      : [{ index, kind: 'comment', label: label.length > LONGEST_NOTE ? `${label.slice(0, LONGEST_NOTE)}…` : label }]
  })
}

/** Gives the marks of the function that is shown. Of several on one instruction, the first matters most. */
export function useMarks(): Mark[] {
  const listing = useCode((code) => code.listing)
  const { report, faultIndex } = useSession()
  const findings = useFindings((state) => state.findings)
  const { warp, lane, step } = useThread()
  const notes = useNotes((state) => state.notes)
  return useMemo(() => {
    if (!listing || !report) return []
    const marks = marksOf(listing, report.faults, report.waits, findings)
    const fault = report.faults[faultIndex]
    const stop = warp
      ? warp.lanes.find((each) => each.lane === lane)
      : fault && { functionId: fault.currentFunctionId, offset: fault.currentOffset }
    const index = stop?.functionId === listing.functionId ? indexAt(listing, stop.offset) : -1
    const isWholeWarp = !warp || warp.lanes.every(({ offset }) => offset === stop?.offset)
    const label = `${isWholeWarp ? 'the warp' : `lane ${lane}`} stopped here`
    if (index >= 0) marks.splice(marks.filter(({ kind }) => kind === 'fault').length, 0, { index, kind: 'stop', label })
    if (step?.functionId === listing.functionId)
      marks.push({ index: step.index, kind: 'step', label: `step ${grouped(step.number + 1)}` })
    return [...marks, ...noteMarks(listing, notes)]
  }, [listing, report, faultIndex, findings, warp, lane, step, notes])
}
