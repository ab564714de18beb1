// Runs a user's main workflow in the desktop window, and checks that the page cannot escape its sandbox.
// Usage: npx tsx scripts/check-desktop.ts PROGRAM. With CDP_URL instead, it attaches to a running window, which must be
// empty or have the gather example open. SCREENSHOT names a file for a picture of the window.
import assert from 'node:assert/strict'
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { createServer } from 'node:http'
import type { AddressInfo } from 'node:net'
import { createInterface } from 'node:readline'
import { chromium, type Page } from 'playwright-core'
import { findProgram } from '../src-main/nvdisasm/locate'
import { dropAndReload, tryMenuAndDialogs } from './desktop-shell'

const PAGE_URL = 'faultline://app/'

async function debuggerUrl(): Promise<string> {
  const [program] = process.argv.slice(2)
  if (!program) return process.env.CDP_URL ?? assert.fail('Give a program, or CDP_URL')
  const app = spawn(program, ['--remote-debugging-port=0', '--disable-gpu'], { stdio: ['ignore', 'ignore', 'pipe'] })
  process.once('exit', () => app.kill())
  for await (const line of createInterface(app.stderr)) {
    const url = /ws:\/\/\S+/.exec(line)?.[0]
    if (url) return url
    console.error(line)
  }
  return assert.fail(`${program} did not start`)
}

async function walkJourney(page: Page): Promise<void> {
  const region = (name: string): ReturnType<Page['locator']> => page.getByRole('region', { name, exact: true })
  await page.locator('.welcome, .verdict h1:not(.dim)').waitFor()
  if (await page.locator('.welcome').isVisible()) await region('Examples').getByText('gather').click()
  await page
    .locator('.listing .view-line', { hasText: /error.PC/ })
    .getByText('LDG')
    .waitFor()
  await region('Source').getByText('table').first().waitFor()
  await page.getByRole('radio', { name: /^Lane 6, culprit/, checked: true }).waitFor()
  await region('Verdict').getByRole('button', { name: 'argument 0' }).first().click()
  await page.locator('.argument[aria-current=true]', { hasText: 'float const*' }).waitFor()
  if (process.env.SCREENSHOT) await page.screenshot({ path: process.env.SCREENSHOT })

  await page.keyboard.press('ControlOrMeta+e')
  await page.getByRole('button', { name: 'Copy', exact: true }).click()
  await page.getByText('Copied.').waitFor()
}

/** Checks that the page cannot reach the network, by having it try a local server that counts the requests it gets. */
async function tryToLeave(page: Page): Promise<void> {
  let visits = 0
  const server = createServer((_request, response) => response.end(String(++visits))).listen(0, '127.0.0.1')
  await once(server, 'listening')
  const elsewhere = JSON.stringify(`http://127.0.0.1:${(server.address() as AddressInfo).port}/`)
  const loads = (url: string): Promise<boolean> =>
    page.evaluate(`new Promise((answer) => document.head.append(Object.assign(document.createElement('script'),
      { src: ${url}, onload: () => answer(true), onerror: () => answer(false) })))`)

  assert.equal(await page.evaluate('typeof require + typeof process'), 'undefinedundefined')
  assert.equal(await page.evaluate(`window.open(${elsewhere})`), null)
  assert.equal(await page.evaluate('Notification.requestPermission()'), 'denied')
  assert.equal(await page.evaluate(`fetch(${elsewhere}).catch(() => 'refused')`), 'refused')
  assert.equal(await loads(`'${PAGE_URL}..%2fpreload/index.cjs'`), false)
  await page.evaluate(`location.href = ${elsewhere}; new Promise((resolve) => setTimeout(resolve, 1000))`)
  assert.equal(await page.evaluate('location.href'), PAGE_URL)
  assert.equal(page.context().pages().length, 1)
  assert.equal(visits, 0)
}

const [context] = (await chromium.connectOverCDP(await debuggerUrl(), { noDefaults: true })).contexts()
const page = context!.pages()[0] ?? (await context!.waitForEvent('page'))
const errors: string[] = []
page.on('pageerror', ({ message }) => errors.push(message))
page.on('console', (message) => message.type() === 'error' && errors.push(message.text()))
await walkJourney(page)
await dropAndReload(page)
if (findProgram('xdotool')) await tryMenuAndDialogs(page)
else console.log('The menu and the dialogs are not tried: that takes xdotool.')
assert.deepEqual(errors, [])
await tryToLeave(page)
console.log('The window explains the example, keeps its session, and its page cannot leave.')
process.exit()
