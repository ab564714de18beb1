import { type KeyboardEvent, type ReactElement, useState } from 'react'
import { counted } from '../../../analysis/model/format'
import type { FolderEntry } from '../../../src-main/engine/host-files'
import { chooseUploads } from '../../commands/commands'
import type { FolderPurpose } from '../../state/frame'
import { openFiles, type OpenMode, takeFolder } from '../../state/opening'
import { usePreferences } from '../../state/preferences'
import { List } from '../../ui/list'
import { sizeText } from '../../ui/words'
import { closeDialog, Dialog } from './dialog'
import { useFolder } from './use-folder'

const TITLES = {
  open: 'Open files on the host',
  add: 'Add files on the host',
  triage: 'Choose a folder of dumps, logs or reports, on the host',
  sources: 'Choose the folder of the sources, on the host',
}

/** In a browser, this replaces the native file dialog, to browse the machine that Faultline runs on. */
export function HostFiles({ purpose }: { purpose: OpenMode | FolderPurpose }): ReactElement {
  const wantsFiles = purpose === 'open' || purpose === 'add'
  const { folder, error, typed, setTyped, visit } = useFolder()
  const [selected, setSelected] = useState(-1)
  const [ticked, setTicked] = useState<string[]>([])
  const entries = [
    ...(folder?.parent ? [{ name: '..', path: folder.parent, size: null }] : []),
    ...(folder?.entries ?? []),
  ]
  const current = entries[selected]
  // The buttons act on what was touched last: the path that was typed, or else the row that is highlighted.
  const aim =
    typed?.trim() || (current && current.name !== '..' && (wantsFiles || current.size === null) ? current.path : null)

  function finish(paths: string[], at: string): void {
    closeDialog()
    usePreferences.setState({ lastFolder: at })
    void (wantsFiles
      ? openFiles(
          paths.map((path) => ({ path })),
          purpose,
        )
      : takeFolder(at, purpose))
  }
  /**
   * Opens a file or enters a folder. If the dialog is for choosing a folder and `isChoice` is set, the folder is chosen
   * instead.
   */
  async function go(path: string, isChoice: boolean): Promise<void> {
    const found = await visit(path)
    setSelected(-1)
    if (found?.file) finish([...new Set([...ticked, found.file])], found.path)
    else if (found && isChoice && !wantsFiles) finish([], found.path)
  }
  const canConfirm = !wantsFiles || ticked.length > 0 || aim !== null
  /** Handles both the button and Enter, so that they act on the same files. Only the button can choose a folder. */
  function confirm(isChoice: boolean): void {
    if (aim && (typed !== null || ticked.length === 0)) void go(aim, isChoice)
    else if (folder && canConfirm && (isChoice || wantsFiles)) finish(ticked, folder.path)
  }
  function select(index: number): void {
    setSelected(index)
    setTyped(null)
  }
  function type(path: string): void {
    setSelected(-1)
    setTyped(path)
  }
  const count = ticked.length + Number(typed !== null && aim !== null && !ticked.includes(aim))
  function tick({ path, size }: FolderEntry): void {
    if (size !== null) setTicked(ticked.includes(path) ? ticked.filter((each) => each !== path) : [...ticked, path])
  }
  function onListKey(event: KeyboardEvent): void {
    if (event.key === ' ' && current) tick(current)
    else if (event.key === 'Enter' && wantsFiles && current?.size !== null) confirm(false)
    else return
    event.preventDefault()
    event.stopPropagation()
  }

  return (
    <Dialog title={TITLES[purpose]} className="large-dialog">
      <input
        className="field mono"
        aria-label="Path"
        value={typed ?? (ticked.length === 0 ? aim : null) ?? folder?.path ?? ''}
        onChange={({ target }) => type(target.value)}
        onKeyDown={({ key }) => key === 'Enter' && confirm(false)}
      />
      {error && (
        <p className="notice" role="alert">
          {error}
        </p>
      )}
      <div className="pane grow" onKeyDownCapture={onListKey}>
        <List
          label="Files"
          items={entries}
          selected={selected}
          onSelect={(_, index) => select(index)}
          onOpen={({ path }) => void go(path, false)}
        >
          {(entry) => (
            <>
              {entry.size === null || !wantsFiles ? (
                <span className="tick" />
              ) : (
                <input
                  className="tick"
                  type="checkbox"
                  tabIndex={-1}
                  aria-label={`Include ${entry.name}`}
                  checked={ticked.includes(entry.path)}
                  onChange={() => tick(entry)}
                />
              )}
              <span className="clip grow">{entry.size === null ? `${entry.name}/` : entry.name}</span>
              <span className="dim">{entry.size === null ? 'folder' : sizeText(entry.size)}</span>
            </>
          )}
        </List>
      </div>
      <footer>
        {wantsFiles && (
          <button
            className="button"
            onClick={() => {
              closeDialog()
              chooseUploads(purpose)
            }}
          >
            Upload from this computer…
          </button>
        )}
        <span className="dim clip grow">
          {Boolean(folder?.omitted) && `${counted(folder!.omitted, 'more file')}; type a path`}
        </span>
        <button className="button" onClick={closeDialog}>
          Cancel
        </button>
        <button className="button primary" disabled={!canConfirm} onClick={() => confirm(true)}>
          {!wantsFiles ? 'Use this folder' : count > 1 ? `Open ${count} files` : 'Open'}
        </button>
      </footer>
    </Dialog>
  )
}
