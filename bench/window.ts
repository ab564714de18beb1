// Opens each given file in the served app, and measures the page's longest task and its answer to a click on a register.
// Usage: npm run build && npx tsx bench/window.ts FILE…
import { basename, resolve } from 'node:path'
import type { Browser, Page } from 'playwright-core'
import { launchChromium, openHostFile, openPage, serve } from '../scripts/drive-app'

const LONGEST_TASK_MS = 200
const SLOWEST_CLICK_MS = 100
const CLICKS = 12
const TABS = ['Graph', 'Size', 'Findings', 'Threads', 'Memory', 'Code']

interface TraceEvent {
  name: string
  pid: number
  tid: number
  /** Wall time and the thread's CPU time, in microseconds. */
  dur?: number
  tdur?: number
  args?: { name?: string }
}

/** The longest task of the page's main thread while `work` runs, from Chromium's own trace. */
async function longestTask(
  browser: Browser,
  page: Page,
  work: () => Promise<unknown>,
): Promise<{ wall: number; cpu: number }> {
  await browser.startTracing(page, { categories: ['toplevel', '__metadata'] })
  await work()
  const { traceEvents } = JSON.parse((await browser.stopTracing()).toString()) as { traceEvents: TraceEvent[] }
  const threadOf = ({ pid, tid }: TraceEvent): string => `${pid} ${tid}`
  const mainThreads = new Set(traceEvents.filter(({ args }) => args?.name === 'CrRendererMain').map(threadOf))
  const tasks = traceEvents.filter((event) => event.name.endsWith('RunTask') && mainThreads.has(threadOf(event)))
  if (tasks.length === 0) throw new Error("The trace holds no task of the page's")
  const longest = (time: 'dur' | 'tdur'): number => tasks.reduce((most, task) => Math.max(most, task[time] ?? 0), 0)
  return { wall: longest('dur') / 1000, cpu: longest('tdur') / 1000 }
}

/** Until the engine has been idle for a while. */
async function settle(page: Page): Promise<void> {
  for (let quiet = 0; quiet < 4; quiet = (await page.locator('.is-waiting').count()) > 0 ? 0 : quiet + 1)
    await page.waitForTimeout(100)
}

/** From the press of the button to the frame after the one that shows the trace. */
const TIME_A_CLICK = `window.clickTime = new Promise((resolve) => addEventListener('pointerdown', ({ timeStamp }) => {
  const check = () => document.querySelector('[aria-label=Trace]')
    ? setTimeout(() => resolve(performance.now() - timeStamp)) : requestAnimationFrame(check)
  requestAnimationFrame(check)
}, { once: true, capture: true })), null`

async function timeClicks(page: Page): Promise<number[]> {
  const editor = (await page.locator('.listing').boundingBox())!
  const registers = page.locator('.listing .view-line span span').filter({ hasText: /^R\d+$/ })
  const boxes = await Promise.all((await registers.all()).map((register) => register.boundingBox()))
  const inView = boxes
    .filter((box) => box !== null)
    .filter(({ y }) => y > editor.y && y < editor.y + editor.height - 40)
  const times: number[] = []
  for (let click = 0; click < CLICKS; click++) {
    const { x, y } = inView[Math.floor((click * inView.length) / CLICKS)]!
    await page.evaluate(TIME_A_CLICK)
    await page.mouse.click(x + 6, y + 6)
    times.push(await page.evaluate<number>('window.clickTime'))
    await page.keyboard.press('Escape')
    await settle(page)
  }
  return times.sort((a, b) => a - b)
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
    await page.locator('.listing .view-line').first().waitFor()
    seconds = (performance.now() - started) / 1000
    await settle(page)
  })
  const clicks = await timeClicks(page)
  const touring = await longestTask(browser, page, async () => {
    for (const name of TABS)
      for (const tab of await page.getByRole('tab', { name }).all()) {
        await tab.click()
        await settle(page)
      }
  })
  const functions = await page.locator('[aria-label=Functions] .count').innerText()
  await page.close()

  const task = ({ wall, cpu }: typeof opening): string => `${wall.toFixed(0)} ms (CPU ${cpu.toFixed(0)})`
  console.log(`${basename(path)}: ${functions} functions listed, code shown after ${seconds.toFixed(1)} s`)
  console.log(`  longest task while the empty page loads ${task(loading)}`)
  console.log(`  longest task while opening ${task(opening)}, while visiting every tab ${task(touring)}`)
  console.log(
    `  click on a register: median ${clicks[CLICKS / 2]!.toFixed(0)} ms, slowest ${clicks.at(-1)!.toFixed(0)} ms`,
  )
  for (const complaint of complaints) console.log(`  console: ${complaint}`)
  return opening.wall <= LONGEST_TASK_MS && clicks.at(-1)! <= SLOWEST_CLICK_MS && complaints.length === 0
}

const paths = process.argv.slice(2)
if (paths.length === 0) throw new Error('Usage: npx tsx bench/window.ts FILE…')
const server = await serve(['serve'])
const browser = await launchChromium()
try {
  for (const path of paths) if (!(await measure(browser, server.url, path))) process.exitCode = 1
} finally {
  await browser.close()
  await server.stop()
}
