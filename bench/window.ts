// Measures the served app's longest task: with a record of 100,000 events, with miscompiled kernels, and with each given
// file, in which it also times clicks on registers. Usage: npm run build && npx tsx bench/window.ts [FILE…]
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { loadavg, tmpdir } from 'node:os'
import { basename, join, resolve } from 'node:path'
import { zipSync } from 'fflate'
import type { Browser, Page } from 'playwright-core'
import { launchChromium, openHostFile, openPage, serve } from '../scripts/drive-app'
import { longestTask, rank, settle, tasksOf, type Time, trace } from './page-tasks'

const LONGEST_TASK_MS = 200
const SLOWEST_CLICK_MS = 100
const CLICKS = 12
const STEPS = 3
/** Verifying a library takes minutes, so it is cancelled after this long. */
const VERIFYING_MS = 20_000
const TABS = ['Graph', 'Size', 'Findings', 'Threads', 'Memory', 'History', 'Diff', 'Report', 'Code']

/** Marks the press of the button, and the end of the frame that shows the trace. */
const MARK_A_CLICK = `window.answered = new Promise((resolve) => addEventListener('pointerdown', ({ timeStamp }) => {
  performance.mark('pressed', { startTime: timeStamp })
  const check = () => document.querySelector('[aria-label=Trace]')
    ? setTimeout(() => resolve(void performance.mark('answered'))) : requestAnimationFrame(check)
  requestAnimationFrame(check)
}, { once: true, capture: true })), null`

/** The CPU time is the page's; the engine's part shows only in the wall time. */
async function timeClicks(browser: Browser, page: Page): Promise<Time[]> {
  const editor = (await page.locator('.listing').boundingBox())!
  const registers = page.locator('.listing .view-line span span').filter({ hasText: /^R\d+$/ })
  const boxes = await Promise.all((await registers.all()).map((register) => register.boundingBox()))
  const inView = boxes
    .filter((box) => box !== null)
    .filter(({ y }) => y > editor.y && y < editor.y + editor.height - 40)
  const events = await trace(browser, page, async () => {
    for (let click = 0; click < CLICKS; click++) {
      const { x, y } = inView[Math.floor((click * inView.length) / CLICKS)]!
      // A hand takes a moment between arriving and pressing.
      await page.mouse.move(x + 6, y + 6)
      await page.waitForTimeout(80)
      await page.evaluate(MARK_A_CLICK)
      await page.mouse.down()
      await page.mouse.up()
      await page.evaluate('window.answered')
      await page.keyboard.press('Escape')
      await settle(page)
    }
  })
  const marks = (wanted: string): number[] =>
    events
      .filter(({ name }) => name === wanted)
      .map(({ ts }) => ts / 1000)
      .sort((a, b) => a - b)
  const [tasks, answers] = [tasksOf(events), marks('answered')]
  return marks('pressed').map((pressed, click) => {
    const during = tasks.filter(({ start, wall }) => start + wall > pressed && start < answers[click]!)
    return { wall: answers[click]! - pressed, cpu: during.reduce((sum, { cpu }) => sum + cpu, 0) }
  })
}

const task = ({ wall, cpu }: Time): string => `${wall.toFixed(0)} ms (CPU ${cpu.toFixed(0)})`

async function pressAll(page: Page, keys: string[]): Promise<void> {
  for (const key of keys) {
    await page.keyboard.press(key)
    await settle(page)
  }
}

async function verifyAll(page: Page): Promise<void> {
  await page.keyboard.press('Shift+Y')
  await page.getByRole('listbox', { name: 'Verified kernels' }).waitFor()
  const idle = page.getByRole('button', { name: 'All kernels' })
  await idle.waitFor({ timeout: VERIFYING_MS }).catch(() => page.keyboard.press('ControlOrMeta+.'))
  await idle.waitFor()
  await settle(page)
}

async function measure(browser: Browser, url: string, path: string): Promise<boolean> {
  const { page, complaints } = await openPage(browser, url, { viewport: { width: 1920, height: 1080 } })
  page.setDefaultTimeout(600_000)
  const loading = await longestTask(browser, page, async () => {
    await page.reload()
    await page.locator('.welcome').waitFor()
    await settle(page)
  })

  let seconds = 0
  const opening = await longestTask(browser, page, async () => {
    const started = performance.now()
    await openHostFile(page, resolve(path))
    await page.locator('.instruction-text').waitFor()
    seconds = (performance.now() - started) / 1000
    await settle(page)
  })
  // A hang opens on its threads.
  const switching = await longestTask(browser, page, async () => {
    await page.getByRole('tab', { name: 'Code' }).click()
    await page.locator('.listing .view-line').first().waitFor()
    await settle(page)
  })
  const clicks = await timeClicks(browser, page)
  const touring = await longestTask(browser, page, async () => {
    for (let step = 0; step < STEPS; step++) {
      await page.keyboard.press(',')
      await settle(page)
    }
    for (const name of TABS)
      for (const tab of await page.getByRole('tab', { name }).all()) {
        await tab.click()
        await settle(page)
      }
  })
  const verifying = await longestTask(browser, page, () => verifyAll(page))
  const verified = await page.getByRole('tabpanel').getByRole('status').first().innerText()
  const functions = await page.locator('[aria-label=Functions] .count').innerText()
  await page.context().close()

  console.log(
    `${basename(path)}: ${functions} functions listed, code shown after ${seconds.toFixed(1)} s, at load ${loadavg()[0]!.toFixed(1)}`,
  )
  console.log(`  longest task while the empty page loads ${task(loading)}`)
  console.log(
    `  longest task while opening ${task(opening)}, while stepping and visiting every tab ${task(rank([switching, touring], 1))}`,
  )
  console.log(`  longest task while verifying ${task(verifying)}: ${verified}`)
  console.log(`  click on a register: median ${task(rank(clicks, 0.5))}, slowest ${task(rank(clicks, 1))}`)
  for (const complaint of complaints) console.log(`  console: ${complaint}`)
  const longest = rank([opening, switching, touring, verifying], 1)
  return longest.wall <= LONGEST_TASK_MS && rank(clicks, 1).wall <= SLOWEST_CLICK_MS && complaints.length === 0
}

/** Opens a file and uses it, and reports the longest task of all that. */
async function measureUse(
  browser: Browser,
  url: string,
  path: string,
  use: (page: Page) => Promise<void>,
): Promise<boolean> {
  const { page, complaints } = await openPage(browser, url, { viewport: { width: 1920, height: 1080 } })
  page.setDefaultTimeout(600_000)
  await page.locator('.welcome').waitFor()
  await settle(page)
  const longest = await longestTask(browser, page, async () => {
    await openHostFile(page, path)
    await page.locator('.verdict h1:not(.dim)').waitFor()
    await settle(page)
    await use(page)
  })
  await page.context().close()
  console.log(`${basename(path)}: longest task ${task(longest)}, at load ${loadavg()[0]!.toFixed(1)}`)
  for (const complaint of complaints) console.log(`  console: ${complaint}`)
  return longest.wall <= LONGEST_TASK_MS && complaints.length === 0
}

async function browseHistory(page: Page): Promise<void> {
  await page.getByRole('listbox', { name: 'Events' }).focus()
  await pressAll(page, ['ArrowUp', 'ArrowUp', 'PageUp', 'Home', 'End'])
  await page.getByLabel('Stream').selectOption({ index: 2 })
  await settle(page)
  await page.getByRole('group', { name: "The buffer's life" }).getByRole('button').first().click()
  await settle(page)
}

async function stepThroughWitnesses(page: Page): Promise<void> {
  await verifyAll(page)
  await page.getByRole('listbox', { name: 'SASS steps' }).focus()
  await pressAll(page, [',', ',', '.', 'Home', 'End'])
  await page.getByRole('listbox', { name: 'Verified kernels' }).focus()
  await pressAll(page, ['ArrowDown', 'ArrowDown', 'End', 'ControlOrMeta+e'])
}

/** Half of the kernels in the wheel are miscompiled. */
function writeWheel(path: string): string {
  const builds = ['block-scale', 'block-scale-O0'].map((name) =>
    readFileSync(`test/fixtures/miscompiles/${name}.sm_90.cubin`),
  )
  writeFileSync(
    path,
    zipSync(Object.fromEntries(Array.from({ length: 40 }, (_, nth) => [`k${nth}.cubin`, builds[nth % 2]!]))),
  )
  return path
}

// The writer of records is a helper of the tests, which have no types, so the type checker is kept from following it.
const helper = '../test/helpers/long-record'
const { writeLongRecord } = (await import(helper)) as { writeLongRecord: (path: string) => string }

const folder = mkdtempSync(join(tmpdir(), 'faultline-bench-'))
const server = await serve(['serve'])
const browser = await launchChromium()
try {
  const passes = [
    await measureUse(browser, server.url, writeLongRecord(join(folder, '100000-events.flrec')), browseHistory),
    await measureUse(browser, server.url, writeWheel(join(folder, '40-kernels.whl')), stepThroughWitnesses),
  ]
  for (const path of process.argv.slice(2)) passes.push(await measure(browser, server.url, path))
  if (passes.includes(false)) process.exitCode = 1
} finally {
  await browser.close()
  await server.stop()
  rmSync(folder, { recursive: true })
}
