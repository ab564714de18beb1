import { join, resolve } from 'node:path'
import { app, BrowserWindow, dialog, ipcMain, nativeTheme, session } from 'electron'
import { EngineHost } from '../engine/host'
import type { OpenRequest } from '../engine/session'
import { locateNvdisasm } from '../nvdisasm/locate'
import { type Launch, readExamples } from '../server/launch'
import type { MenuEntry } from './bridge'
import { HANDOVER_VARIABLE, type Handover, WINDOW_IS_UP } from './handover'
import { installMenu } from './menu'

/** Started by a file manager rather than by our command line, it gets only files. */
function readHandover(): Handover {
  const given = process.env[HANDOVER_VARIABLE]
  if (given) return JSON.parse(given) as Handover
  const paths = process.argv.slice(process.defaultApp ? 2 : 1).filter((word) => !word.startsWith('-'))
  const files = paths.map((path) => ({ path: resolve(path) }))
  return { request: { files }, settings: { nvdisasm: locateNvdisasm(undefined) } }
}

const handover = readHandover()
const closing = new Set<Promise<void>>()

function openWindow(request: OpenRequest): void {
  const window = new BrowserWindow({
    width: 1440,
    height: 900,
    minWidth: 900,
    minHeight: 560,
    backgroundColor: nativeTheme.shouldUseDarkColors ? '#16181d' : '#ffffff',
    webPreferences: {
      preload: join(__dirname, '../preload/index.cjs'),
      sandbox: true,
      contextIsolation: true,
      nodeIntegration: false,
      // The spell checker would download dictionaries.
      spellcheck: false,
    },
  })
  const page = window.webContents
  page.setWindowOpenHandler(() => ({ action: 'deny' }))
  page.on('will-navigate', (event) => event.preventDefault())
  page.once('did-finish-load', () => console.log(WINDOW_IS_UP))

  let host: EngineHost | null = null
  function stopEngine(): void {
    if (host) closing.add(host.close())
    host = null
  }
  page.ipc.handle('launch', (): Launch => {
    stopEngine()
    const started = (host = new EngineHost(join(__dirname, 'worker.cjs'), handover.settings))
    started.onFrame((frame) => host === started && !page.isDestroyed() && page.send('frame', frame))
    return { request, examples: readExamples(__dirname) }
  })
  page.ipc.on('frame', (_event, frame: Uint8Array) => host?.send(frame))
  page.ipc.handle('choose', async (_event, what) => {
    const properties = what === 'folder' ? (['openDirectory'] as const) : (['openFile', 'multiSelections'] as const)
    return (await dialog.showOpenDialog(window, { properties: [...properties] })).filePaths
  })
  page.ipc.handle('choose-saved', async (_event, defaultPath: string) => {
    const filters = [{ name: 'Faultline case', extensions: ['faultline'] }]
    return (await dialog.showSaveDialog(window, { defaultPath, filters })).filePath ?? ''
  })
  window.on('closed', stopEngine)
  void window.loadFile(join(__dirname, '../renderer/index.html'))
}

app.enableSandbox()
ipcMain.on('menu', (_event, entries: MenuEntry[]) => installMenu(entries))
app.on('open-file', (event, path) => {
  event.preventDefault()
  if (app.isReady()) openWindow({ files: [{ path }] })
  else handover.request.files.push({ path })
})
app.on('window-all-closed', () => app.quit())
// Temporary files, such as an unpacked dump, must be gone before the process is.
app.on('will-quit', (event) => {
  event.preventDefault()
  void Promise.allSettled(closing).then(() => app.exit())
})
void app.whenReady().then(() => {
  session.defaultSession.setPermissionRequestHandler((_page, permission, answer) =>
    answer(permission === 'clipboard-sanitized-write'),
  )
  session.defaultSession.setSpellCheckerLanguages([])
  openWindow(handover.request)
})
