import { existsSync, readFileSync, writeFileSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { zipSync } from 'fflate'
import { describe, expect, it, vi } from 'vitest'
import { temporaryFolder } from '../../helpers/cli'
import { download, FROM_PAGE, lastArgument, launch, PAGE } from '../../helpers/electron'
import { fixturePath } from '../../helpers/fixtures'

// The built shell against a stand-in for Electron, which shows what it asks of Electron.
// scripts/check-desktop.ts tries the refusals in a real window.

describe('the desktop window', () => {
  it('is sandboxed, and can neither navigate, embed a page nor open a window', async () => {
    const { app, windows } = await launch().whenReady()
    const [{ options, loadURL, webContents }] = windows
    expect(app.enableSandbox).toHaveBeenCalled()
    const { preload: _, ...preferences } = options.webPreferences
    expect(preferences).toEqual({ sandbox: true, contextIsolation: true, nodeIntegration: false, spellcheck: false })
    expect(loadURL).toHaveBeenCalledWith(PAGE)
    expect(lastArgument(webContents.setWindowOpenHandler)({ url: PAGE })).toEqual({ action: 'deny' })
    for (const name of ['will-navigate', 'will-attach-webview']) {
      const preventDefault = vi.fn()
      webContents.emit(name, { preventDefault })
      expect(preventDefault).toHaveBeenCalled()
    }
  })

  it("does not ask for the sandbox against an AppImage launcher's word, since Electron would abort", async () => {
    const { app, windows } = await launch({ args: ['--no-sandbox'] }).whenReady()
    expect(app.enableSandbox).not.toHaveBeenCalled()
    expect(windows[0].options.webPreferences).toMatchObject({ contextIsolation: true, nodeIntegration: false })
  })

  it('opens each dialog where the last was left', async () => {
    const { windows, dialog, session } = await launch().whenReady()
    const [window] = windows
    window.webContents.ipc.emit('folder', FROM_PAGE, resolve('/last/run'))
    dialog.showOpenDialog.mockResolvedValue({ filePaths: [resolve('/crashes/a.nvcudmp')] })
    await window.ask('choose', FROM_PAGE, 'files')
    expect(lastArgument(dialog.showOpenDialog).defaultPath).toBe(resolve('/last/run'))
    expect(window.webContents.send).toHaveBeenCalledWith('folder', resolve('/crashes'))

    dialog.showSaveDialog.mockResolvedValue({ filePath: resolve('/cases/b.faultline') })
    await window.ask('choose-saved', FROM_PAGE, 'a.faultline')
    expect(lastArgument(dialog.showSaveDialog).defaultPath).toBe(resolve('/crashes/a.faultline'))

    dialog.showSaveDialog.mockClear().mockResolvedValue({ filePath: '' })
    download(session, window, 'a.md', '# A report')
    await vi.waitFor(() => expect(dialog.showSaveDialog).toHaveBeenCalled(), { timeout: 60_000 })
    expect(lastArgument(dialog.showSaveDialog).defaultPath).toBe(resolve('/cases/a.md'))
  })

  it.each([
    ['an export', Buffer.from('# A report\n')],
    ['a reproducer', Buffer.from(zipSync({ 'repro.py': Buffer.from('pass') }))],
  ])('saves %s over itself, and asks again if the name is that of a dump, an archive or a case', async (_, bytes) => {
    const { windows, dialog, session } = await launch().whenReady()
    const folder = temporaryFolder()
    const kept = {
      core: readFileSync(fixturePath('dumps/trap.nvcudmp.xz')),
      'job.zip': Buffer.from(zipSync({ 'repro.py': Buffer.from('mine') })),
      bug: readFileSync(fixturePath('cases/version-1.faultline')),
    }
    for (const [name, contents] of Object.entries(kept)) writeFileSync(join(folder, name), contents)
    for (const name of [...Object.keys(kept), 'new', 'new'])
      dialog.showSaveDialog.mockResolvedValueOnce({ filePath: join(folder, name) })
    for (const dialogs of [4, 5]) {
      const temporary = download(session, windows[0], 'a', bytes)
      await vi.waitFor(() => expect(dialog.showSaveDialog).toHaveBeenCalledTimes(dialogs), { timeout: 60_000 })
      expect([readFileSync(join(folder, 'new')), existsSync(temporary)]).toEqual([bytes, false])
    }
    expect(dialog.showMessageBox).toHaveBeenCalledTimes(3)
    for (const [name, contents] of Object.entries(kept)) expect(readFileSync(join(folder, name))).toEqual(contents)
  })

  it('has no permission but to copy, and no request leaves it', async () => {
    const { session } = await launch().whenReady()
    const permissions = ['clipboard-sanitized-write', 'clipboard-read', 'media', 'openExternal']
    const answers = []
    for (const name of permissions)
      lastArgument(session.setPermissionRequestHandler)(null, name, (is) => answers.push(is))
    expect(answers).toEqual([true, false, false, false])
    expect(permissions.map((name) => lastArgument(session.setPermissionCheckHandler)(null, name))).toEqual(answers)

    const sent = []
    for (const url of [PAGE, 'https://other.example/', 'file:///notes.txt', 'faultline://app.example/'])
      lastArgument(session.webRequest.onBeforeRequest)({ url }, ({ cancel }) => cancel || sent.push(url))
    expect(sent).toEqual([PAGE])
  })

  it("is given the page's own files under its policy, and no others", async () => {
    const { protocol } = await launch().whenReady()
    const get = (url) => lastArgument(protocol.handle)({ url })
    expect(get(PAGE).headers.get('content-security-policy')).toMatch(/^default-src 'none'; script-src 'self';/)
    for (const url of [`${PAGE}../main/cli.cjs`, `${PAGE}..%2fmain/cli.cjs`, 'faultline://else/'])
      expect(get(url).status).toBe(404)
  })

  it('is the only sender that is answered', async () => {
    const { windows, Menu } = await launch().whenReady()
    const [window] = windows
    for (const senderFrame of [null, { parent: {}, url: PAGE }, { parent: null, url: 'https://other.example/' }]) {
      for (const channel of ['launch', 'choose', 'choose-saved'])
        expect(() => window.ask(channel, { senderFrame })).toThrow('Only the page')
      window.webContents.ipc.emit('menu', { senderFrame }, [])
    }
    expect(Menu.buildFromTemplate).not.toHaveBeenCalled()
    window.webContents.ipc.emit('menu', FROM_PAGE, [])
    expect(Menu.buildFromTemplate).toHaveBeenCalled()
  })
})

describe('files from the desktop', () => {
  it('come as paths or as URLs, and from a second start into a new window', async () => {
    const { app, filesOfWindows } = await launch({
      args: ['--flag', 'a.cubin', 'file:///crashes/b%20c.sass'],
    }).whenReady()
    app.emit('second-instance', {}, [], '/', { paths: ['/d.nvcudmp'] })
    await expect.poll(filesOfWindows).toEqual([[resolve('a.cubin'), '/crashes/b c.sass'], ['/d.nvcudmp']])
  })

  it('are passed on by a second start, unless the command line made it', async () => {
    const second = await launch({ args: ['a.cubin'], isFirst: false }).whenReady()
    expect(second.app.requestSingleInstanceLock).toHaveBeenCalledWith({ paths: [resolve('a.cubin')] })
    expect(second.app.exit).toHaveBeenCalled()
    expect(second.windows).toEqual([])
    const env = { FAULTLINE_HANDOVER: join(temporaryFolder(), 'handover.json') }
    writeFileSync(env.FAULTLINE_HANDOVER, JSON.stringify({ request: { files: [{ path: '/b' }] }, settings: {} }))
    expect((await launch({ env, isFirst: false }).whenReady()).filesOfWindows()).toEqual([['/b']])
  })

  it('share a window when macOS opens them together, before the app is ready or after', async () => {
    const shell = launch()
    const openFiles = (...paths) => paths.forEach((path) => shell.app.emit('open-file', { preventDefault() {} }, path))
    openFiles('/a', '/b')
    await shell.whenReady()
    openFiles('/c', '/d')
    await expect.poll(shell.filesOfWindows, { timeout: 30_000 }).toEqual([
      ['/a', '/b'],
      ['/c', '/d'],
    ])
  })
})
