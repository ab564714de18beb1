import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, onTestFinished } from 'vitest'
import { faultlineJson, ROOT } from '../helpers/cli'
import { download, FROM_PAGE, lastArgument, launch, PAGE } from '../helpers/electron'
import { FAULTS_SOURCE } from '../helpers/fixtures'
import { itWith } from '../helpers/programs'
import { button, downloaded, folderWith, press, region, sharedBrowser, showTab, textOf } from './window'

// The built page, preload script, shell and engine run together here. Chromium shows the page, and the stand-in for
// Electron carries the messages between them and answers the dialogs.

/** No server listens there: each request is answered by the shell's own protocol handler. */
const ORIGIN = 'http://localhost/'

/** Runs in the page, and gives the preload script what it requires of Electron. */
function electronInPage() {
  const listeners = (window.listeners = {})
  return {
    contextBridge: { exposeInMainWorld: (name, bridge) => (window[name] = bridge) },
    ipcRenderer: {
      send: (...message) => void window.sendToShell(...message),
      invoke: (...question) => window.askShell(...question),
      on: (channel, listener) => (listeners[channel] ??= []).push(listener),
    },
  }
}

async function openDesktop() {
  const shell = await launch().whenReady()
  const [window] = shell.windows
  const page = await (await (await sharedBrowser()).newContext({ viewport: { width: 1440, height: 900 } })).newPage()
  onTestFinished(() => page.context().close())
  page.setDefaultTimeout(60_000)
  await page.route('**', async (route) => {
    const response = lastArgument(shell.protocol.handle)({ url: route.request().url().replace(ORIGIN, PAGE) })
    const body = Buffer.from(await response.arrayBuffer())
    await route.fulfill({ status: response.status, headers: Object.fromEntries(response.headers), body })
  })
  await page.exposeFunction('sendToShell', (channel, message) =>
    window.webContents.ipc.emit(channel, FROM_PAGE, message),
  )
  await page.exposeFunction('askShell', (channel, question) => window.ask(channel, FROM_PAGE, question))
  window.webContents.send.mockImplementation((...sent) => {
    // A message is lost if the page is being reloaded, as it is in Electron.
    page
      .evaluate(([channel, message]) => globalThis.listeners[channel]?.forEach((each) => each({}, message)), sent)
      .catch(() => {})
  })
  const preload = readFileSync(join(ROOT, 'out/preload/index.cjs'), 'utf8')
  await page.addInitScript(`((require) => { ${preload}\n})(${electronInPage})`)
  await page.goto(ORIGIN)
  await page.locator('.welcome').waitFor()
  return { ...shell, window, page }
}

itWith('chromium')("opens, adds, locates and saves through the desktop's own dialogs", async () => {
  const folder = folderWith({
    'crash/gather.xz': 'dumps/gather.nvcudmp.xz',
    'build/k.cubin': 'code/policy.sm_90.cubin',
    'src/faults.cu': FAULTS_SOURCE,
  })
  const { page, dialog, session, window } = await openDesktop()
  async function choose(key, ...names) {
    dialog.showOpenDialog.mockClear().mockResolvedValue({ filePaths: names.map((name) => join(folder, name)) })
    await press(page, key)
    await expect.poll(() => dialog.showOpenDialog.mock.calls.length, { timeout: 60_000 }).toBe(1)
    return lastArgument(dialog.showOpenDialog)
  }

  expect((await choose('ControlOrMeta+o', 'crash/gather.xz')).properties).toEqual(['openFile', 'multiSelections'])
  await textOf(region(page, 'Verdict')).toContain('arg1[70]')
  expect((await choose('ControlOrMeta+Shift+o', 'build/k.cubin')).defaultPath).toBe(join(folder, 'crash'))
  await textOf(region(page, 'Inputs')).toMatch(/gather\.xz .* k\.cubin \d+ KiB/)

  // The page remembers the folder, and a dialog that is cancelled changes nothing.
  await page.reload()
  await page.locator('.instruction-text').waitFor()
  expect((await choose('ControlOrMeta+o')).defaultPath).toBe(join(folder, 'build'))
  expect((await choose('Shift+L', 'src')).properties).toEqual(['openDirectory'])
  await textOf(region(page, 'Verdict')).toContain('index[70]')
  await textOf(region(page, 'Inputs')).toMatch(/gather\.xz .* k\.cubin .* sources/)

  await page.locator('.instruction-text').waitFor()
  await showTab(page, 'Report')
  dialog.showSaveDialog.mockResolvedValue({ filePath: join(folder, 'bug.md') })
  const { name, bytes } = await downloaded(page, () => button(page, 'Save…').click())
  download(session, window, name, bytes)
  await expect
    .poll(() => readFileSync(join(folder, 'bug.md'), 'utf8'), { timeout: 60_000 })
    .toBe(await page.getByLabel('Preview').textContent())

  const path = join(folder, 'bug.faultline')
  dialog.showSaveDialog.mockResolvedValue({ filePath: path })
  await button(page, 'Case file').click()
  await button(page, 'Save the case…').click()
  await textOf(region(page, 'Export').getByRole('status')).toContain(`Saved ${path}`)
  expect(lastArgument(dialog.showSaveDialog).defaultPath).toBe(join(folder, 'gather.faultline'))
  expect((await faultlineJson(['inspect', path])).verdict.headline).toMatch(/^Illegal address in gather_rows/)
})
