import type { ReactElement, ReactNode } from 'react'
import type { Report } from '../../../analysis/model/report'
import type { ListingView } from '../../../analysis/views/listing'
import { CommandButton } from '../../commands/command-button'
import { useActivity } from '../../engine/ask'
import { useCode } from '../../state/code'
import { useFindings } from '../../state/findings'
import { showTab, type TabId, useFrame } from '../../state/frame'
import { useFunctions } from '../../state/functions'
import { useSession } from '../../state/session'
import { TABS } from '../../state/tabs'
import { useThread } from '../../state/thread'
import { Boundary } from '../../ui/boundary'
import { Empty } from '../../ui/parts'
import { CodeView } from '../code/code-view'
import { DiffView } from '../diff/diff-view'
import { ReportView } from '../export/report-view'
import { FindingsView } from '../findings/findings-view'
import { PoliciesView } from '../findings/policies-view'
import { GraphView } from '../graph/graph-view'
import { HistoryView } from '../history/history-view'
import { HostView } from '../host/host-view'
import { LogView } from '../log/log-view'
import { MemoryView } from '../memory/memory-view'
import { MudmpView } from '../mudmp/mudmp-view'
import { SizeView } from '../size/size-view'
import { ThreadsView } from '../threads/threads-view'
import { VerifyView } from '../verify/verify-view'

function NoFunction(): ReactElement {
  const isBusy = useActivity(({ pending }) => pending > 0)
  const hasCode = useFunctions(({ modules }) => modules.length > 0)
  if (isBusy) return <div className="empty is-waiting">Reading…</div>
  return (
    <Empty>
      <p>
        {hasCode
          ? 'Choose a function on the left.'
          : 'These inputs hold no machine code. Add the cubin, the library or a listing to see the instructions.'}
      </p>
      {!hasCode && <CommandButton id="add" />}
    </Empty>
  )
}

function contentOf(tab: TabId, report: Report, listing: ListingView | null): ReactNode {
  switch (tab) {
    case 'code':
      return listing ? <CodeView listing={listing} /> : <NoFunction />
    case 'graph':
      return listing && <GraphView key={listing.functionId} listing={listing} />
    case 'size':
      return listing && <SizeView key={listing.functionId} listing={listing} />
    case 'findings':
      return <FindingsView report={report} />
    case 'verify':
      return <VerifyView report={report} />
    case 'policies':
      return <PoliciesView />
    case 'threads':
      return <ThreadsView report={report} />
    case 'memory':
      return <MemoryView />
    case 'history':
      return <HistoryView report={report} />
    case 'mudmp':
      return <MudmpView records={report.mudmp!} />
    case 'host':
      return <HostView crashes={report.hostCrashes!} faults={report.faults} />
    case 'log':
      return <LogView report={report} />
    case 'diff':
      return listing && <DiffView key={listing.functionId} listing={listing} report={report} />
    case 'report':
      return <ReportView report={report} />
  }
}

export function Centre(): ReactElement {
  const chosen = useFrame((frame) => frame.tab)
  const report = useSession((session) => session.report)
  const listing = useCode((code) => code.listing)
  const { findings, policies } = useFindings()
  // These subscriptions render the component again, since the tabs that apply depend on those stores too.
  useFunctions(({ modules }) => modules)
  useThread(({ warp }) => warp !== null)

  const tabs = TABS.filter((tab) => tab.applies())
  const current = (tabs.find(({ id }) => id === chosen) ?? tabs[0])?.id ?? 'code'
  const counts: Partial<Record<TabId, number>> = { findings: findings.length, policies: policies.length }
  return (
    <main className="pane">
      <div className="tabs" role="tablist" aria-label="Views">
        {tabs.map(({ id, title, key }) => (
          <button
            key={id}
            role="tab"
            aria-selected={id === current}
            title={`${title} (${key})`}
            onClick={() => showTab(id)}
          >
            {title}
            {Boolean(counts[id]) && <span className="count">{counts[id]}</span>}
          </button>
        ))}
      </div>
      <div className="pane grow" role="tabpanel" aria-label={current}>
        <Boundary key={current}>{report && contentOf(current, report, listing)}</Boundary>
      </div>
    </main>
  )
}
