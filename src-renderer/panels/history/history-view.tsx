import { type ReactElement, useMemo } from 'react'
import type { Fault } from '../../../analysis/model/faults'
import { counted, grouped } from '../../../analysis/model/format'
import type { Report } from '../../../analysis/model/report'
import type { HistoryView as Steps, StepRef } from '../../../analysis/views/history'
import type { BufferRef, OverrunView } from '../../../analysis/views/history-details'
import { useAnswer } from '../../engine/ask'
import { faultOf, useSession } from '../../state/session'
import { recordsIn } from '../../state/tabs'
import { useInputName } from '../../state/names'
import { type HistoryPlace, useViews } from '../../state/views'
import { List } from '../../ui/list'
import { Answered, Sign } from '../../ui/parts'
import { shortName } from '../../ui/words'
import { StepPane } from './step-pane'
import './history.css'

const ALL_STREAMS = -1

/** The buffer that the cause lies in, or points to. */
const blamedBuffer = (fault: Fault | null): Fault['buffers'][number] | undefined =>
  fault?.buffers.find(({ argument, byte }) => argument === fault.cause?.argument && byte === fault.cause.byte)

/** Finds the overrun to draw. It is null unless the overrunning kernel is one that the verdict names. */
function useOverrun(fault: Fault | null, failed: StepRef | null): OverrunView | null {
  const victim = fault?.cause?.kind === 'overrun' ? blamedBuffer(fault) : undefined
  const { data, isFresh } = useAnswer('overrun', victim && failed ? [failed, victim.address] : null)
  const isTold = fault?.hostSteps.some(({ deed, kernel }) => deed === 'written' && kernel?.mangled === data?.kernel)
  return isFresh && data && isTold ? data : null
}

function StepList({
  place,
  steps,
  chooser,
}: {
  place: HistoryPlace
  steps: Steps
  chooser: ReactElement | false
}): ReactElement {
  const { indices, nodes, deeds, streams, sites, texts, failed } = steps
  const fault = useSession(faultOf)
  const { input, buffer } = place
  const stream = place.stream ?? ALL_STREAMS
  const row = Math.min(place.row ?? failed?.row ?? Infinity, indices.length - 1)
  const change = (parts: Partial<HistoryPlace>): void => useViews.setState({ history: { ...place, ...parts } })
  const rows = useMemo(
    () => [...streams.keys()].filter((each) => stream === ALL_STREAMS || streams[each] === stream),
    [streams, stream],
  )
  const [allStreams, unfinished] = useMemo(() => [[...new Set(steps.streams)], new Set(steps.unfinished)], [steps])
  const refOf = (at: number): StepRef => ({ input, index: indices[at]!, node: nodes[at]! })
  const isAt = (at: number, ref: StepRef): boolean => indices[at] === ref.index && nodes[at] === ref.node
  const overrun = useOverrun(fault, failed && refOf(failed.row))

  function show(ref: StepRef, chosen: BufferRef): void {
    const found = indices.findIndex((_, at) => isAt(at, ref))
    change({ row: found, buffer: chosen, stream: streams[found] === stream ? stream : null })
  }
  function statusOf(at: number): ReactElement | null {
    if (at === failed?.row)
      return (
        <span className="toned is-fault">
          <Sign kind="fault" /> {failed.confidence === 'suspected' ? 'likely failed' : 'failed'}
        </span>
      )
    if (overrun && isAt(at, overrun.step)) return <span className="toned is-error">✕ overran</span>
    return unfinished.has(at) ? (
      <span className="dim" title="The host did not see it finish">
        not awaited
      </span>
    ) : null
  }
  return (
    <>
      <header className="toolbar">
        {chooser}
        <select
          className="field"
          aria-label="Stream"
          value={stream}
          onChange={({ target }) => change({ stream: Number(target.value) })}
        >
          <option value={ALL_STREAMS}>All streams</option>
          {allStreams.map((each) => (
            <option key={each} value={each}>
              {texts[each]}
            </option>
          ))}
        </select>
        <span className="dim clip">{counted(rows.length, 'event')}, in the order that the host asked for them</span>
      </header>
      <div className="pane history-steps">
        <List
          label="Events"
          items={rows}
          selected={rows.indexOf(row)}
          onSelect={(at) => change({ row: at, buffer: null })}
          empty="The record holds no event."
        >
          {(at) => (
            <div className="history-row">
              <span className="dim number">{grouped(at + 1)}</span>
              <span className="clip" title={texts[deeds[at]!]}>
                {nodes[at]! >= 0 && '↳ '}
                {shortName(texts[deeds[at]!]!)}
              </span>
              <span className="clip">{statusOf(at)}</span>
              <span className="clip mono dim" title={texts[sites[at]!]}>
                {texts[sites[at]!]}
              </span>
              <span className="clip dim">{texts[streams[at]!]}</span>
            </div>
          )}
        </List>
      </div>
      {row >= 0 && (
        <StepPane
          step={refOf(row)}
          chosen={buffer}
          blamed={overrun && isAt(row, overrun.step) ? overrun.own : blamedBuffer(fault)?.address}
          overrun={overrun}
          onBuffer={(chosen) => change({ buffer: chosen })}
          onStep={show}
        />
      )}
    </>
  )
}

/** What the program asked of the GPU before the crash, from its record. */
export function HistoryView({ report }: { report: Report }): ReactElement {
  const records = recordsIn(report)
  const inputName = useInputName()
  const warpId = useSession((session) => faultOf(session)?.warpId ?? null)
  const kept = useViews(({ history }) => history)
  const input = records.find((each) => each === kept?.input) ?? records[0]!
  const startOf = (record: string): HistoryPlace => ({ input: record, warpId, stream: null, row: null, buffer: null })
  const place = kept?.input === input && kept.warpId === warpId ? kept : startOf(input)
  const asked = useAnswer('history', [input, warpId])
  const chooser = records.length > 1 && (
    <select
      className="field"
      aria-label="Record"
      value={input}
      onChange={({ target }) => useViews.setState({ history: startOf(target.value) })}
    >
      {records.map((each) => (
        <option key={each} value={each}>
          {inputName(each)}
        </option>
      ))}
    </select>
  )
  return (
    <Answered asked={asked.isFresh ? asked : { ...asked, data: undefined }}>
      {(steps) => <StepList key={`${input} ${warpId}`} place={place} steps={steps} chooser={chooser} />}
    </Answered>
  )
}
