import { type DragEvent, type ReactElement, useEffect, useState } from 'react'
import { openLocalFiles, type OpenMode, openText } from '../../state/opening'
import { useSession } from '../../state/session'

/** Covers the window while something from outside is dragged over it. */
export function DropTargets(): ReactElement | null {
  const isEmpty = useSession(({ request }) => request.files.length === 0)
  const [isDragging, setDragging] = useState(false)
  const [over, setOver] = useState<OpenMode | null>(null)

  useEffect(() => {
    const listening = new AbortController()
    const options = { capture: true, signal: listening.signal }
    let isOwn = false
    window.addEventListener('dragstart', () => (isOwn = true), options)
    window.addEventListener('dragend', () => (isOwn = false), options)
    window.addEventListener('dragenter', () => setDragging(!isOwn), options)
    // By default, a browser would navigate to a file that is dropped outside a drop target.
    for (const name of ['dragover', 'drop']) window.addEventListener(name, (event) => event.preventDefault(), options)
    return () => listening.abort()
  }, [])

  function drop({ dataTransfer }: DragEvent, mode: OpenMode): void {
    setDragging(false)
    const text = dataTransfer.getData('text/plain')
    if (dataTransfer.files.length > 0) void openLocalFiles([...dataTransfer.files], mode)
    else if (text.trim()) void openText(text, mode)
  }

  if (!isDragging) return null
  const targets: [OpenMode, string][] = isEmpty
    ? [['open', 'Drop to open']]
    : [
        ['open', 'Open in place of the inputs'],
        ['add', 'Add to the inputs'],
      ]
  return (
    <div
      className="drop-targets"
      onDragLeave={({ relatedTarget }) => !relatedTarget && setDragging(false)}
      onClick={() => setDragging(false)}
    >
      {targets.map(([mode, title]) => (
        <div
          key={mode}
          data-over={over === mode}
          onDragOver={() => setOver(mode)}
          onDrop={(event) => drop(event, mode)}
        >
          {title}
        </div>
      ))}
    </div>
  )
}
