import { readFileSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { fileURLToPath } from 'node:url'
import { app, Menu, session } from 'electron'
import { locateNvdisasm } from '../nvdisasm/locate'
import { confinePage, confineSession } from './confinement'
import { HANDOVER_VARIABLE, type Handover } from './handover'
import { declarePageScheme, servePage } from './page-protocol'
import { closingEngines, openWindow } from './window'

/**
 * macOS sends an `open-file` event for each file. Files that arrive within this time were opened together, and share a
 * window.
 */
const TOGETHER_MS = 100

/** A Linux file manager may give a file as a URL. */
function pathsInArguments(): string[] {
  const words = process.argv.slice(process.defaultApp ? 2 : 1).filter((word) => !word.startsWith('-'))
  return words.map((word) => (word.startsWith('file:///') ? fileURLToPath(word) : resolve(word)))
}

function start({ request, settings }: Handover): void {
  const ready = app.whenReady().then(() => {
    confineSession(session.defaultSession)
    servePage(join(__dirname, '../renderer'))
    openWindow(__dirname, { request, settings })
  })
  function openPaths(paths: string[]): void {
    void ready.then(() => openWindow(__dirname, { request: { files: paths.map((path) => ({ path })) }, settings }))
  }

  const together: string[] = []
  app.on('open-file', (event, path) => {
    event.preventDefault()
    if (!app.isReady()) request.files.push({ path })
    else if (together.push(path) === 1) setTimeout(() => openPaths(together.splice(0)), TOGETHER_MS)
  })
  // Chromium reorders the second instance's arguments and adds to them, so the paths are passed in `data` instead.
  app.on('second-instance', (_event, _argv, _folder, data) => openPaths((data as { paths: string[] }).paths))
  app.on('web-contents-created', (_event, page) => confinePage(page))
  app.on('window-all-closed', () => app.quit())
  // The exit waits until the engines have removed their temporary files, such as an unpacked dump.
  app.on('will-quit', (event) => {
    event.preventDefault()
    void Promise.allSettled(closingEngines).then(() => app.exit())
  })
}

// An AppImage's launcher adds --no-sandbox on systems that do not allow the sandbox. Electron aborts if the sandbox is
// then enabled as well.
if (!app.commandLine.hasSwitch('no-sandbox')) app.enableSandbox()
declarePageScheme()
// Electron's own menu has links to the web.
Menu.setApplicationMenu(null)

// Only a process that the desktop started may hand its files to a running instance. One that the command line started
// must open its own window, because the command line waits for it to exit.
const given = process.env[HANDOVER_VARIABLE]
const paths = pathsInArguments()
if (given) start(JSON.parse(readFileSync(given, 'utf8')) as Handover)
else if (!app.requestSingleInstanceLock({ paths })) app.exit()
else start({ request: { files: paths.map((path) => ({ path })) }, settings: { nvdisasm: locateNvdisasm() } })
