import { join } from 'node:path'
import { BrowserWindow, dialog, nativeTheme } from 'electron'
import { EngineHost } from '../engine/host'
import { type Launch, readExamples } from '../server/launch'
import type { MenuEntry } from './bridge'
import { isFromPage } from './confinement'
import { type Handover, WINDOW_IS_UP } from './handover'
import { installMenu } from './menu'
import { PAGE_URL } from './page-protocol'

/** Of the engines of closed windows, which remove their temporary files. */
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

  let host: EngineHost | null = null
  function stopEngine(): void {
    if (host) closingEngines.add(host.close())
    host = null
  }
  answer('launch', (): Launch => {
    stopEngine()
    const started = (host = new EngineHost(join(programFolder, 'worker.cjs'), settings))
    started.onFrame((frame) => host === started && !page.isDestroyed() && page.send('frame', frame))
    return { request, examples: readExamples(programFolder) }
  })
  listen('frame', (frame) => frame instanceof Uint8Array && host?.send(frame))
  answer('choose', async (what) => {
    const properties = what === 'folder' ? (['openDirectory'] as const) : (['openFile', 'multiSelections'] as const)
    return (await dialog.showOpenDialog(window, { properties: [...properties] })).filePaths
  })
  answer('choose-saved', async (suggested) => {
    const filters = [{ name: 'Faultline case', extensions: ['faultline'] }]
    return (
      (await dialog.showSaveDialog(window, { title: 'Save the case', defaultPath: String(suggested), filters }))
        .filePath ?? ''
    )
  })

  // All windows share one menu, and each has its own commands.
  let menu: MenuEntry[] = []
  listen('menu', (entries) => installMenu((menu = entries as MenuEntry[])))
  window.on('focus', () => installMenu(menu))
  window.on('closed', stopEngine)
  void window.loadURL(PAGE_URL)
}
