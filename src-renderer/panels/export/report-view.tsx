import { type ReactElement, useEffect, useMemo, useState } from 'react'
import { counted } from '../../../analysis/model/format'
import type { Report } from '../../../analysis/model/report'
import type { Inclusions } from '../../../reports/redaction'
import { desktop, useLink } from '../../engine/connection'
import { useNotes } from '../../state/notes'
import { type SharedFormat, useSharing } from '../../state/sharing'
import { Choice, Empty } from '../../ui/parts'
import { Split } from '../../ui/split'
import { CaseNotes } from '../notes/case-notes'
import {
  canReproduce,
  casePathOf,
  copy,
  download,
  downloadCase,
  inclusionsOf,
  prepare,
  type Prepared,
  saveCase,
} from './sharing'
import './export.css'

const PAUSE_MS = 200
const LONGEST_PREVIEW = 200_000
const FORMAT_NAMES = {
  markdown: 'Markdown',
  html: 'HTML',
  json: 'JSON',
  sarif: 'SARIF',
  case: 'Case file',
  reproducer: 'Reproducer',
}
const INCLUSIONS: ['source' | 'memory' | 'names', string, string][] = [
  [
    'source',
    'Source and PTX',
    'Lines of the source files that the input names, and the PTX of functions with findings',
  ],
  [
    'memory',
    'Memory',
    'Structs passed by value and, in a case, GPU memory near the fault; in a reproducer, the real data',
  ],
  ['names', 'Folders and hosts', 'The folders in paths, and the names of hosts'],
]

interface Preview {
  format: SharedFormat
  exported?: Prepared
  error?: string
  isFresh: boolean
}

/** Prepares the export's preview, and again `PAUSE_MS` after each change. */
function usePreview(
  report: Report,
  format: SharedFormat,
  { names, memory, source, hidesKernels, hiddenWords }: Inclusions,
): Preview | null {
  const notes = useNotes((state) => state.notes)
  // `greeting` changes whenever the page reconnects to the engine. Depending on it retries a preview that failed while
  // the connection was down.
  const greeting = useLink((link) => link.greeting)
  const request = useMemo(
    () => ({ report, notes, format, include: { names, memory, source, hidesKernels, hiddenWords } }),
    [report, notes, format, names, memory, source, hidesKernels, hiddenWords],
  )
  const [last, setLast] = useState<{ request: typeof request; exported?: Prepared; error?: string } | null>(null)
  useEffect(() => {
    let isWanted = true
    const timer = setTimeout(() => {
      prepare(request.format, request.include).then(
        (exported) => isWanted && setLast({ request, exported }),
        ({ message }: Error) => isWanted && setLast({ request, error: message }),
      )
    }, PAUSE_MS)
    return () => {
      isWanted = false
      clearTimeout(timer)
    }
  }, [request, greeting])
  return last && last.request.format === format ? { ...last, format, isFresh: last.request === request } : null
}

function CaseSaver(): ReactElement {
  const sharing = useSharing()
  const path = casePathOf(sharing)
  return (
    <div className="stack export-case">
      <p>A case opens in Faultline on any machine, without the dump or a CUDA toolkit.</p>
      <form
        onSubmit={(event) => {
          event.preventDefault()
          void saveCase(true)
        }}
      >
        {!desktop && (
          <input
            className="field mono grow"
            aria-label="Path of the case, on the machine that Faultline runs on"
            value={path}
            onChange={({ target }) => useSharing.setState({ casePath: target.value, saved: null })}
          />
        )}
        <button className="button primary" disabled={!path.trim()}>
          Save the case{desktop && '…'}
        </button>
      </form>
      {!desktop && (
        <p>
          <button className="button" onClick={() => void downloadCase()}>
            Download the case
          </button>
        </p>
      )}
      <p role="status">{sharing.saved}</p>
    </div>
  )
}

function TextPreview({ format, text }: { format: SharedFormat; text: string }): ReactElement {
  if (format === 'html') return <iframe className="export-page" title="Preview" sandbox="" srcDoc={text} />
  return (
    <pre className="scroll export-text" tabIndex={0} aria-label="Preview">
      {text.slice(0, LONGEST_PREVIEW)}
      {text.length > LONGEST_PREVIEW && '\n… The preview ends here, and the export goes on.'}
    </pre>
  )
}

function ExportPane({ report }: { report: Report }): ReactElement {
  const sharing = useSharing()
  const { format } = sharing
  const include = inclusionsOf(sharing, useNotes())
  const preview = usePreview(report, format, include)
  const settings = format === 'case' ? 'chosenForCase' : 'chosen'
  const choose = (more: Partial<Inclusions>): void =>
    useSharing.setState({ [settings]: { ...sharing[settings], ...more }, saved: null })
  const zip = preview?.isFresh ? preview.exported?.zip : undefined
  // Only what the preview shows can be copied.
  const text = preview?.isFresh ? preview.exported?.text : undefined
  return (
    <section className="pane" aria-label="Export" aria-busy={!preview?.isFresh}>
      <header className="export-bar">
        <Choice
          label="Format"
          values={[
            'markdown',
            'html',
            'json',
            'sarif',
            'case',
            ...(canReproduce(report) ? (['reproducer'] as const) : []),
          ]}
          names={FORMAT_NAMES}
          value={format}
          onChange={(next) => useSharing.setState({ format: next })}
        />
        {format !== 'case' && format !== 'reproducer' && (
          <span className="export-actions">
            <button className="button" disabled={!text} onClick={() => text && download(text, format)}>
              Save…
            </button>
            <button className="button primary" disabled={!text} onClick={() => text && void copy(text)}>
              Copy
            </button>
          </span>
        )}
      </header>
      <div className="export-bar" role="group" aria-label="Include">
        <span className="dim">Include</span>
        {INCLUSIONS.map(([what, title, meaning]) => (
          <label key={what} title={meaning}>
            <input
              type="checkbox"
              checked={include[what]}
              onChange={({ target }) => choose({ [what]: target.checked })}
            />
            {title}
          </label>
        ))}
      </div>
      <div className="export-bar" role="group" aria-label="Hide">
        <span className="dim">Hide</span>
        <label>
          <input
            type="checkbox"
            checked={include.hidesKernels ?? false}
            onChange={({ target }) => choose({ hidesKernels: target.checked })}
          />
          Kernel names
        </label>
        <input
          key={settings}
          className="field grow"
          aria-label="Words to hide"
          placeholder="Other words"
          defaultValue={include.hiddenWords?.join(' ')}
          onChange={({ target }) => choose({ hiddenWords: target.value.split(/\s+/).filter(Boolean) })}
        />
      </div>
      <ul className="export-contents" aria-label="What goes in">
        {preview?.exported?.contents.map((line) => (
          <li key={line}>{line}</li>
        ))}
        {format === 'markdown' && preview?.exported && (
          <li>{counted(preview.exported.text.length, 'character')} of GitHub's 65,536.</li>
        )}
      </ul>
      {preview?.error ? (
        <Empty>
          <p role="alert">{preview.error}</p>
        </Empty>
      ) : format === 'case' ? (
        <CaseSaver />
      ) : format === 'reproducer' ? (
        <div className="stack export-case">
          <p>
            Unpack it on a machine with such a GPU, and run <code>python3 repro.py</code>. It needs only NVIDIA's
            driver.
          </p>
          <p>
            <button className="button primary" disabled={!zip} onClick={() => zip && download(zip, format)}>
              Save the reproducer…
            </button>
          </p>
        </div>
      ) : (
        preview?.exported && <TextPreview format={format} text={preview.exported.text} />
      )}
    </section>
  )
}

export function ReportView({ report }: { report: Report }): ReactElement {
  const isReady = useNotes(({ openCase }) => openCase !== null)
  if (!isReady) return <div className="empty is-waiting">Reading…</div>
  return (
    <Split
      id="report"
      orientation="horizontal"
      panes={[
        { id: 'notes', size: '30%', least: 150, content: <CaseNotes /> },
        { id: 'export', least: 200, content: <ExportPane report={report} /> },
      ]}
    />
  )
}
