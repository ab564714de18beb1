import { EventEmitter } from 'node:events'
import { readFileSync, writeFileSync } from 'node:fs'
import { createRequire } from 'node:module'
import { join } from 'node:path'
import { compileFunction } from 'node:vm'
import { onTestFinished, vi } from 'vitest'
import { ROOT } from './cli'

// Runs the built desktop shell against a stand-in for Electron, whose own binary cannot be fetched without the internet.

const PROGRAM = join(ROOT, 'out/main/index.cjs')
export const PAGE = 'faultline://app/'
export const FROM_PAGE = { senderFrame: { parent: null, url: PAGE } }

const withSpies = (target, names) =>
  Object.assign(target, Object.fromEntries(names.split(' ').map((name) => [name, vi.fn()])))
export const lastArgument = (spy) => spy.mock.lastCall.at(-1)

export function launch({ args = [], env = {}, isFirst = true } = {}) {
  let becomeReady
  const ready = new Promise((resolve) => (becomeReady = resolve))
  const app = withSpies(new EventEmitter(), 'enableSandbox exit isReady requestSingleInstanceLock')
  app.commandLine = { hasSwitch: (name) => args.includes(`--${name}`) }
  app.whenReady = () => ready
  app.requestSingleInstanceLock.mockReturnValue(isFirst)
  const session = withSpies(
    new EventEmitter(),
    'setPermissionRequestHandler setPermissionCheckHandler setSpellCheckerLanguages',
  )
  session.webRequest = { onBeforeRequest: vi.fn() }
  const windows = []
  class BrowserWindow extends EventEmitter {
    loadURL = vi.fn()
    isDestroyed = () => false
    webContents = withSpies(new EventEmitter(), 'setWindowOpenHandler send isDestroyed')
    constructor(readonly options) {
      super()
      this.webContents.ipc = withSpies(new EventEmitter(), 'handle')
      windows.push(this)
      app.emit('web-contents-created', {}, this.webContents)
    }
    ask = (channel, event = FROM_PAGE, question = null) =>
      this.webContents.ipc.handle.mock.calls.find(([name]) => name === channel)[1](event, question)
  }
  const electron = {
    app,
    BrowserWindow,
    session: { defaultSession: session },
    protocol: withSpies({}, 'registerSchemesAsPrivileged handle'),
    Menu: withSpies({}, 'setApplicationMenu buildFromTemplate'),
    nativeTheme: {},
    dialog: withSpies({}, 'showOpenDialog showSaveDialog showMessageBox'),
  }
  const require = (name) => (name === 'electron' ? electron : createRequire(PROGRAM)(name))
  const run = compileFunction(readFileSync(PROGRAM, 'utf8'), ['require', '__dirname', 'process'])
  run(require, join(PROGRAM, '..'), { argv: ['faultline-desktop', ...args], env, platform: 'linux' })
  onTestFinished(() => windows.forEach((window) => window.emit('closed')))
  return {
    ...electron,
    session,
    windows,
    filesOfWindows: () => windows.map((window) => window.ask('launch').request.files.map(({ path }) => path)),
    async whenReady() {
      app.isReady.mockReturnValue(true)
      becomeReady()
      await ready
      return this
    },
  }
}

/** Does what Electron does with a download, and returns the path that it was told to write. */
export function download(session, window, name, contents) {
  const item = Object.assign(withSpies(new EventEmitter(), 'setSavePath'), { getFilename: () => name })
  session.emit('will-download', {}, item, window.webContents)
  writeFileSync(lastArgument(item.setSavePath), contents)
  item.emit('done', {}, 'completed')
  return lastArgument(item.setSavePath)
}
