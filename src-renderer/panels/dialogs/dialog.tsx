import type { ReactElement, ReactNode } from 'react'
import { showDialog } from '../../state/frame'
import './dialogs.css'

export const closeDialog = (): void => showDialog(null)

/**
 * Opens the dialog, and closes it on unmount. Closing it while it is still in the DOM returns the focus to where it
 * was.
 */
function showModally(dialog: HTMLDialogElement): () => void {
  dialog.showModal()
  return () => dialog.close()
}

export function Dialog({
  title,
  className,
  children,
}: {
  title: string
  className: string
  children: ReactNode
}): ReactElement {
  return (
    <dialog
      ref={showModally}
      className={className}
      aria-label={title}
      onCancel={closeDialog}
      onMouseDown={({ target, currentTarget }) => target === currentTarget && closeDialog()}
    >
      <div className="pane">
        <h2>{title}</h2>
        {children}
      </div>
    </dialog>
  )
}
