import { cpSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { afterAll, expect, onTestFinished } from 'vitest'
import { launchChromium, openHostFile, openPage, serve } from '../../scripts/drive-app'
import { temporaryFolder } from '../helpers/cli'
import { fixturePath } from '../helpers/fixtures'
import { itWith } from '../helpers/programs'

let browser
export const sharedBrowser = () => (browser ??= launchChromium())
afterAll(async () => (await browser)?.close())

/** The browser logs each try to reach a server that a test has stopped. */
export const realComplaints = (complaints) => complaints.filter((text) => !text.startsWith('WebSocket connection to'))

/** The app, served with these arguments and no nvdisasm. `data` holds its user's notes. */
export async function served(args, data = temporaryFolder()) {
  const server = await serve(['serve', '--nvdisasm', 'none', ...args], { FAULTLINE_DATA_DIR: data })
  onTestFinished(server.stop)
  return { ...server, data }
}

/**
 * A test in the app, served with these arguments, or those that a function gives.
 * It fails on any console error, and on any request to another place.
 */
export function inWindow(title, args, body) {
  itWith('chromium')(title, async () => {
    const server = await served(typeof args === 'function' ? args() : args)
    const { page, complaints } = await openPage(await sharedBrowser(), server.url)
    onTestFinished(() => page.context().close())
    page.setDefaultTimeout(60_000)
    await page.locator('.welcome, .verdict h1:not(.dim)').waitFor()
    await body(page, server)
    expect(realComplaints(complaints)).toEqual([])
  })
}

/** Waits until the text of the matching elements, with its spaces evened out, passes an assertion. */
export function textOf(locator) {
  const read = async () => (await locator.allInnerTexts()).join(' ').replace(/\s+/g, ' ').trim()
  return expect.poll(read, { timeout: 60_000, interval: 150 })
}

export const region = (page, name) => page.getByRole('region', { name, exact: true })

export const selectedInstruction = (page) => textOf(page.locator('.instruction-text'))

export const operands = (page) => textOf(page.getByRole('group', { name: 'Operand values' }))

export const pointedCell = (page) => textOf(page.locator('.memory [aria-current=true]'))

export const listingLine = (page, text) => page.locator('.listing .view-line').filter({ hasText: text })

/** Pastes text into the page as if it came from the clipboard. */
export function paste(page, text) {
  return page.evaluate((pasted) => {
    const clipboardData = new DataTransfer()
    clipboardData.setData('text/plain', pasted)
    document.activeElement.dispatchEvent(new ClipboardEvent('paste', { clipboardData, bubbles: true }))
  }, text)
}

/** Drags files in from outside, onto the target with that title. */
export async function drop(page, title, files) {
  const dataTransfer = await page.evaluateHandle(
    (given) => {
      const transfer = new DataTransfer()
      for (const [name, base64] of given)
        transfer.items.add(new File([Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0))], name))
      return transfer
    },
    Object.entries(files).map(([name, bytes]) => [name, Buffer.from(bytes).toString('base64')]),
  )
  await page.dispatchEvent('body', 'dragenter', { dataTransfer })
  await page.getByText(title).dispatchEvent('drop', { dataTransfer })
}

/** Of the gather example: the bad address in its verdict, and an address at some distance from its first argument. */
export async function gatherAddresses(page) {
  const [, bad] = /read 4 bytes at (0x\w+)/.exec(await region(page, 'Verdict').innerText())
  return { bad, near: (distance) => `0x${(BigInt(bad) - (16n << 30n) + BigInt(distance)).toString(16)}` }
}

export const field = (page, name) => page.getByRole('textbox', { name, exact: true })

export const button = (scope, name) => scope.getByRole('button', { name, exact: typeof name === 'string' })

export const showTab = (page, name) => page.getByRole('tab', { name }).click()

export const shownTab = (page) => textOf(page.getByRole('tab', { selected: true }))

export const valueOf = (locator) => expect.poll(() => locator.inputValue(), { timeout: 60_000, interval: 150 })

export async function press(page, ...keys) {
  for (const key of keys) await page.keyboard.press(key)
}

export async function goToOffset(page, offset) {
  await page.locator('.instruction-text').waitFor()
  await press(page, 'g')
  await page.keyboard.type(offset)
  await press(page, 'Enter')
}

export async function addHostFile(page, path) {
  await openHostFile(page, path, 'ControlOrMeta+Shift+o')
  await region(page, 'Inputs').getByTitle(path).waitFor()
  await page.locator('.verdict h1:not(.dim)').waitFor()
}

/** Copies fixtures into a new folder, each under the path that it is listed by. */
export function folderWith(fixtures) {
  const folder = temporaryFolder()
  for (const [name, fixture] of Object.entries(fixtures)) cpSync(fixturePath(fixture), join(folder, name))
  return folder
}

export async function downloaded(page, action) {
  const [download] = await Promise.all([page.waitForEvent('download'), action()])
  return { name: download.suggestedFilename(), bytes: readFileSync(await download.path()) }
}
