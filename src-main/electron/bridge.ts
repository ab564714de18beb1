import type { Transport } from '../../relay/frames'
import type { Launch } from '../server/launch'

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
  launch(): Promise<Launch>
  /** Empty if the user cancelled. */
  choose(what: 'files' | 'folder'): Promise<string[]>
  /** Where to save a case. Empty if the user cancelled. */
  chooseSaved(suggested: string): Promise<string>
  /** Of a dropped file; empty if it is not on disk. */
  pathOf(file: unknown): string
  setMenu(entries: MenuEntry[]): void
  onMenu(listener: (id: string) => void): void
}
