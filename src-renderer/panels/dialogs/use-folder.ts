import { useEffect, useState } from 'react'
import type { FolderView } from '../../../src-main/engine/host-files'
import { ask } from '../../engine/ask'
import { usePreferences } from '../../state/preferences'

interface Browsing {
  folder: FolderView | null
  error: string | null
  /** A path that is being typed. */
  typed: string | null
  setTyped: (path: string | null) => void
  /** Goes to a folder, and gives null if the folder cannot be listed. */
  visit: (path: string) => Promise<FolderView | null>
}

/** Starts in the folder that was used last or, if that is gone, in the engine's working folder. */
export function useFolder(): Browsing {
  const [folder, setFolder] = useState<FolderView | null>(null)
  const [error, setError] = useState<string | null>(null)
  const [typed, setTyped] = useState<string | null>(null)

  useEffect(() => {
    ask('listFolder', usePreferences.getState().lastFolder)
      .catch(() => ask('listFolder', ''))
      .then(setFolder, ({ message }: Error) => setError(message))
  }, [])

  async function visit(path: string): Promise<FolderView | null> {
    try {
      const found = await ask('listFolder', path, folder?.path ?? usePreferences.getState().lastFolder)
      setFolder(found)
      setError(null)
      setTyped(null)
      return found
    } catch (failure) {
      setError((failure as Error).message)
      return null
    }
  }
  return { folder, error, typed, setTyped, visit }
}
