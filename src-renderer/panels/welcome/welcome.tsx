import type { ReactElement } from 'react'
import { baseName } from '../../../analysis/model/format'
import { CommandButton } from '../../commands/command-button'
import { desktop } from '../../engine/connection'
import { open, openFiles } from '../../state/opening'
import { usePreferences } from '../../state/preferences'
import { useSession } from '../../state/session'
import { Activity } from '../frame/bars'
import './welcome.css'

export function Welcome(): ReactElement {
  const { examples, isOpening } = useSession()
  const recent = usePreferences((preferences) => preferences.recent)
  if (isOpening)
    return (
      <main className="empty">
        <Activity />
      </main>
    )
  return (
    <main className="scroll">
      <div className="welcome">
        <section className="drop-zone">
          <h1>Drop a crash here, or paste one</h1>
          <p className="dim">
            A CUDA core dump, a .mudmp, a cubin, a library, a host core, a SASS listing, PTX, or the output of
            compute-sanitizer or cuda-gdb. Inputs that are open together are joined.
          </p>
          <p className="welcome-actions">
            <CommandButton id="open" label={desktop ? undefined : 'Open files on the host…'} />
            {!desktop && <CommandButton id="upload" />}
            <CommandButton id="paste" />
            <CommandButton id="triage" />
          </p>
        </section>
        <section aria-label="Examples">
          <h2>Examples</h2>
          {examples.map(({ name, summary, files }) => (
            <button key={name} className="entry" onClick={() => void openFiles(files, 'open')}>
              <span className="link">{name}</span>
              <span className="dim">{summary}</span>
            </button>
          ))}
          {examples.length === 0 && <p className="dim">None came with this copy.</p>}
        </section>
        <section aria-label="Recent files">
          <h2>Recent</h2>
          {recent.slice(0, 5).map((request, index) => (
            <button key={index} className="entry" onClick={() => void open(request)}>
              <span className="link clip">{request.files.map(({ path }) => baseName(path)).join(', ')}</span>
              <span className="dim clip">{request.files[0]?.path}</span>
            </button>
          ))}
          {recent.length === 0 && <p className="dim">Files that you open will be listed here.</p>}
        </section>
        <section className="capture">
          <h2>No dump yet?</h2>
          <p className="dim">
            Build with -lineinfo, then run the program in either way. The dump is written when a kernel faults.
          </p>
          <pre>
            {'faultline capture -- ./app\nCUDA_ENABLE_COREDUMP_ON_EXCEPTION=1 CUDA_COREDUMP_FILE=crash.nvcudmp ./app'}
          </pre>
        </section>
      </div>
    </main>
  )
}
