// Checks the features that only the desktop app has: dropping files by path, reloading, the menu and the system's
// dialogs.
import assert from 'node:assert/strict'
import { execFileSync } from 'node:child_process'
import { chmodSync, copyFileSync, existsSync, mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { setTimeout as delay } from 'node:timers/promises'
import type { Locator, Page } from 'playwright-core'

const FIXTURES = new URL('../test/fixtures/', import.meta.url)
/** How long to wait for a system dialog to get the keyboard focus, since no event says that it has. */
const SETTLE_MS = 1500

const inputs = (page: Page): Locator => page.getByRole('region', { name: 'Inputs', exact: true })

/** Copies a fixture into a new folder that anyone can write to, since the app may run as another user. */
function folderWith(fixture: string, name: string): string {
  const folder = mkdtempSync(join(tmpdir(), 'faultline-check-'))
  process.once('exit', () => rmSync(folder, { recursive: true, force: true }))
  copyFileSync(new URL(fixture, FIXTURES), join(folder, name))
  chmodSync(folder, 0o777)
  return folder
}

export async function dropAndReload(page: Page): Promise<void> {
  const path = join(folderWith('code/policy.sm_90.cubin', 'dropped.cubin'), 'dropped.cubin')
  const input = await page.context().newCDPSession(page)
  const data = { items: [], files: [path], dragOperationsMask: 1 }
  const x = 0.75 * (await page.evaluate<number>('innerWidth'))
  for (const type of ['dragEnter', 'dragOver', 'drop'] as const) {
    await input.send('Input.dispatchDragEvent', { type, x, y: 300, data })
    if (type === 'dragEnter') await page.getByText('Add to the inputs').waitFor()
  }
  await inputs(page).getByTitle(path).waitFor()

  await page.getByRole('textbox', { name: 'Title' }).fill('Kept through a reload')
  await page.getByRole('tab', { name: 'Report' }).focus()
  await page.keyboard.press('v')
  await page.getByLabel('Text to open').fill('RuntimeError: CUDA error: an illegal memory access was encountered')
  await page.getByRole('button', { name: 'Open', exact: true }).click()
  await inputs(page).getByText('pasted text').waitFor()
  await page.getByLabel('Preview').waitFor()
  await page.reload()
  for (const name of ['dropped.cubin', 'pasted text']) await inputs(page).getByText(name).waitFor()
  await page.getByLabel('Preview').getByText('Kept through a reload').waitFor()
  await page.getByRole('textbox', { name: 'Title' }).fill('')
}

const xdotool = (...words: string[]): string =>
  execFileSync('xdotool', words, { encoding: 'utf8', timeout: 30_000 }).trim()

/** Gives a window the keyboard, since there may be no window manager to do so. */
async function focusWindow(title: string): Promise<string> {
  const [id] = xdotool('search', '--sync', '--onlyvisible', '--name', title).split('\n')
  await delay(SETTLE_MS)
  xdotool('windowfocus', id!)
  await delay(SETTLE_MS)
  return id!
}

async function answerDialog(title: string, text: string | null): Promise<void> {
  await focusWindow(title)
  if (text !== null) xdotool('type', text)
  await delay(SETTLE_MS)
  xdotool('key', 'Return')
}

async function untilWritten(path: string): Promise<void> {
  for (let tries = 0; tries < 100 && !existsSync(path); tries++) await delay(200)
  assert.ok(existsSync(path), `${path} was not written`)
}

/** Drives the menu and the dialogs with xdotool, so it needs X. */
export async function tryMenuAndDialogs(page: Page): Promise<void> {
  const folder = folderWith('dumps/misaligned.nvcudmp.xz', 'chosen.nvcudmp.xz')
  const window = await focusWindow('Faultline$')
  // These two clicks open the File menu and choose its first item.
  for (const [x, y] of [
    ['18', '12'],
    ['60', '42'],
  ] as const) {
    xdotool('mousemove', '--window', window, x, y, 'click', '1')
    await delay(SETTLE_MS)
  }
  await answerDialog('^Open files', join(folder, 'chosen.nvcudmp.xz'))
  await page.getByRole('heading', { name: /^Misaligned address/ }).waitFor()

  // Neither dialog is told a folder, so both must start in the one that the file came from.
  await page.getByRole('tab', { name: 'Report' }).click()
  await page.getByRole('button', { name: 'Save…' }).click()
  await answerDialog('^Save the export', null)
  await untilWritten(join(folder, 'chosen.md'))
  await page.getByRole('button', { name: 'Case file' }).click()
  await page.getByRole('button', { name: 'Save the case…' }).click()
  await answerDialog('^Save the case', null)
  await untilWritten(join(folder, 'chosen.faultline'))
}
