import { type ReactElement, useEffect } from 'react'
import { useFrame } from '../../state/frame'
import { usePreferences } from '../../state/preferences'
import { useSession } from '../../state/session'
import { useTriage } from '../../state/triage'
import { Boundary } from '../../ui/boundary'
import { Split } from '../../ui/split'
import { listingEditor } from '../code/listing-editor'
import { textEditor } from '../code/text-pane'
import { Dialogs } from '../dialogs/dialogs'
import { Inspector } from '../inspector/inspector'
import { Navigator } from '../navigator/navigator'
import { TriageView } from '../triage/triage-view'
import { VerdictPanel } from '../verdict/verdict-panel'
import { Welcome } from '../welcome/welcome'
import { Banners } from './banners'
import { StatusBar, TitleBar } from './bars'
import { Centre } from './centre'
import { DropTargets } from './drop-targets'
import './frame.css'

function Workbench(): ReactElement {
  const hasCode = useSession(({ layout }) => layout.some(({ modules }) => modules > 0))
  // The right pane starts out shown, so that the panes do not jump while a dump is being read.
  const hasSelection = useSession(
    ({ report }) => !report || hasCode || (report.faults.length > 0 && !(report.mudmp ?? report.hostCrashes)),
  )
  const showsNavigator = usePreferences((preferences) => preferences.showsNavigator)
  const showsInspector = usePreferences((preferences) => preferences.showsInspector) && hasSelection
  return (
    <>
      <Boundary>
        <VerdictPanel />
      </Boundary>
      <Split
        id="workbench"
        orientation="horizontal"
        panes={[
          showsNavigator && {
            id: 'navigator',
            size: 130 + innerWidth * 0.08,
            least: 170,
            content: (
              <Boundary>
                <Navigator />
              </Boundary>
            ),
          },
          { id: 'centre', least: 360, content: <Centre /> },
          showsInspector && {
            id: 'inspector',
            size: 155 + innerWidth * 0.14,
            least: 280,
            content: (
              <Boundary>
                <Inspector />
              </Boundary>
            ),
          },
        ]}
      />
    </>
  )
}

/** Creates the editors while the engine reads the inputs. That is slow, so each is created in a task of its own. */
function prepareEditors(): void {
  setTimeout(listingEditor)
  setTimeout(() => textEditor('Source'))
}

export function App(): ReactElement {
  const isEmpty = useSession(({ request }) => request.files.length === 0)
  const triage = useTriage(({ report }) => report)
  const showsTriage = useFrame((frame) => frame.showsTriage)
  useEffect(prepareEditors, [])
  return (
    <div className="app">
      <TitleBar />
      <Banners />
      {showsTriage && triage ? <TriageView report={triage} /> : isEmpty ? <Welcome /> : <Workbench />}
      <StatusBar />
      <Dialogs />
      <DropTargets />
    </div>
  )
}
