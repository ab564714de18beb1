import type { Transport } from '../../relay/frames'
import type { Greeting } from '../server/launch'

export interface MenuEntry {
  id: string
  menu: string
  title: string
  /** Such as `Mod+O` or `F`. */
  key: string | null
}

/** All that the page can ask of Electron. It appears there as `window.faultline`. */
export interface DesktopBridge extends Transport {
  /** Starts this page's engine. */
  launch(): Promise<Greeting>
  /** Empty if the user cancelled. */
  choose(what: 'files' | 'folder'): Promise<string[]>
  /** Asks where to save a case. The answer is empty if the user cancelled. */
  chooseSaved(suggested: string): Promise<string>
  /** Sets the folder in which the dialogs open. */
  setFolder(folder: string): void
  /** Calls the listener with the folder in which the user has just chosen a file. */
  onFolder(listener: (folder: string) => void): void
  /** Gives the path of a dropped file, which is empty if the file is not on disk. */
  pathOf(file: unknown): string
  setMenu(entries: MenuEntry[]): void
  onMenu(listener: (id: string) => void): void
}
