import { randomUUID } from 'node:crypto'
import { join } from 'node:path'
import { BrowserWindow, nativeTheme } from 'electron'
import { EngineHost } from '../engine/host'
import { type Greeting, readExamples } from '../server/launch'
import type { MenuEntry } from './bridge'
import { isFromPage } from './confinement'
import { FileDialogs } from './file-dialogs'
import { type Handover, WINDOW_IS_UP } from './handover'
import { installMenu } from './menu'
import { PAGE_URL } from './page-protocol'

/** Each of these resolves once the engine of a closed window has removed its temporary files. */
export const closingEngines = new Set<Promise<void>>()

/** Opens a window with an engine of its own. `programFolder` is the folder of the built program. */
export function openWindow(programFolder: string, { request, settings }: Handover): void {
  const window = new BrowserWindow({
    width: 1440,
    height: 900,
    minWidth: 900,
    minHeight: 560,
    backgroundColor: nativeTheme.shouldUseDarkColors ? '#16181d' : '#ffffff',
    webPreferences: {
      preload: join(programFolder, '../preload/index.cjs'),
      sandbox: true,
      contextIsolation: true,
      nodeIntegration: false,
      spellcheck: false,
    },
  })
  const page = window.webContents
  page.once('did-finish-load', () => console.log(WINDOW_IS_UP))

  function listen(channel: string, listener: (message: unknown) => void): void {
    page.ipc.on(channel, (event, message: unknown) => isFromPage(event) && listener(message))
  }
  function answer(channel: string, handler: (question: unknown) => unknown): void {
    page.ipc.handle(channel, (event, question: unknown) => {
      if (!isFromPage(event)) throw new Error('Only the page may ask that')
      return handler(question)
    })
  }

  // The engine outlasts a reload of the page, and so does the text that was pasted into it.
  let host: EngineHost | null = null
  const run = randomUUID()
  answer('launch', (): Greeting => {
    const isResumed = host !== null
    host ??= new EngineHost(join(programFolder, 'worker.cjs'), settings)
    host.detach()
    host.onFrame((frame) => !page.isDestroyed() && page.send('frame', frame))
    return { request, examples: readExamples(programFolder), run, isResumed }
  })
  listen('frame', (frame) => frame instanceof Uint8Array && host?.send(frame))

  const dialogs = new FileDialogs(window)
  answer('choose', (what) => dialogs.choose(what === 'folder'))
  answer('choose-saved', (suggested) => dialogs.chooseSaved(String(suggested)))
  listen('folder', (folder) => (dialogs.folder = String(folder)))

  // All windows share one application menu but have their own commands, so a window installs its menu when it gets the
  // focus.
  let menu: MenuEntry[] = []
  listen('menu', (entries) => installMenu((menu = entries as MenuEntry[])))
  window.on('focus', () => installMenu(menu))
  window.on('closed', () => host && closingEngines.add(host.close()))
  void window.loadURL(PAGE_URL)
}
