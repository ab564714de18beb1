import { type ReactElement, useState } from 'react'
import { listingOffset } from '../../../analysis/model/format'
import { indexAt, jumpTo, useCode } from '../../state/code'
import { useFrame } from '../../state/frame'
import { openText } from '../../state/opening'
import { parseHex } from '../../ui/words'
import { closeDialog, Dialog } from './dialog'
import { HostFiles } from './host-files'
import { Palette } from './palette'

function OffsetDialog(): ReactElement {
  const listing = useCode((code) => code.listing)!
  const [text, setText] = useState('')
  const index = indexAt(listing, parseHex(text))
  const range = `${listingOffset(listing.offsets[0] ?? 0)} to ${listingOffset(listing.offsets.at(-1) ?? 0)}`
  return (
    <Dialog title="Go to an offset" className="small-dialog">
      <input
        className="field mono"
        aria-label="Offset, in hex"
        value={text}
        onChange={({ target }) => setText(target.value)}
        onKeyDown={(event) => {
          if (event.key !== 'Enter' || index < 0) return
          event.preventDefault()
          closeDialog()
          void jumpTo(index)
        }}
      />
      <footer role="status">
        {index >= 0 ? (
          <code className="clip">{listing.texts[index]}</code>
        ) : (
          <span className="dim">
            {text ? 'No instruction starts there. ' : ''}In hex, from {range}.
          </span>
        )}
      </footer>
    </Dialog>
  )
}

function PasteDialog(): ReactElement {
  const [text, setText] = useState('')
  function submit(): void {
    closeDialog()
    void openText(text, 'add')
  }
  return (
    <Dialog title="Paste a log, a listing or PTX" className="large-dialog">
      <textarea
        className="field mono grow"
        aria-label="Text to open"
        spellCheck={false}
        value={text}
        onChange={({ target }) => setText(target.value)}
        onKeyDown={({ key, ctrlKey, metaKey }) => key === 'Enter' && (ctrlKey || metaKey) && text.trim() && submit()}
      />
      <footer>
        <span className="dim grow">It joins the open inputs. Pasting anywhere in the window does the same.</span>
        <button className="button" onClick={closeDialog}>
          Cancel
        </button>
        <button className="button primary" disabled={!text.trim()} onClick={submit}>
          Open
        </button>
      </footer>
    </Dialog>
  )
}

export function Dialogs(): ReactElement | null {
  const dialog = useFrame((frame) => frame.dialog)
  if (dialog === 'palette') return <Palette />
  if (dialog === 'offset') return <OffsetDialog />
  if (dialog === 'paste') return <PasteDialog />
  return dialog && <HostFiles purpose={dialog} />
}
