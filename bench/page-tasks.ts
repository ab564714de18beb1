import type { Browser, Page } from 'playwright-core'

// Measures the tasks of a page's main thread, for the window's benchmark.

interface TraceEvent {
  name: string
  pid: number
  tid: number
  /** Its start, its wall time and the thread's CPU time, in microseconds. */
  ts: number
  dur?: number
  tdur?: number
  args?: { name?: string }
}

/** In milliseconds. On a busy machine, only the CPU time says anything about the page. */
export interface Time {
  wall: number
  cpu: number
}

/** What the page's main thread did while `work` ran, from Chromium's own trace. */
export async function trace(browser: Browser, page: Page, work: () => Promise<unknown>): Promise<TraceEvent[]> {
  await browser.startTracing(page, { categories: ['toplevel', 'blink.user_timing', '__metadata'] })
  await work()
  const { traceEvents } = JSON.parse((await browser.stopTracing()).toString()) as { traceEvents: TraceEvent[] }
  const threadOf = ({ pid, tid }: TraceEvent): string => `${pid} ${tid}`
  const mainThreads = new Set(traceEvents.filter(({ args }) => args?.name === 'CrRendererMain').map(threadOf))
  return traceEvents.filter((event) => mainThreads.has(threadOf(event)))
}

export function tasksOf(events: TraceEvent[]): (Time & { start: number })[] {
  const tasks = events.filter(({ name }) => name.endsWith('RunTask'))
  if (tasks.length === 0) throw new Error("The trace holds no task of the page's")
  return tasks.map(({ ts, dur = 0, tdur = 0 }) => ({ start: ts / 1000, wall: dur / 1000, cpu: tdur / 1000 }))
}

/** The wall time and the CPU time at that rank, each on its own; 1 is the longest. */
export function rank(times: Time[], share: number): Time {
  const pick = (key: keyof Time): number =>
    times.map((time) => time[key]).sort((a, b) => a - b)[Math.ceil(share * (times.length - 1))]!
  return { wall: pick('wall'), cpu: pick('cpu') }
}

export async function longestTask(browser: Browser, page: Page, work: () => Promise<unknown>): Promise<Time> {
  return rank(tasksOf(await trace(browser, page, work)), 1)
}

/** Until the engine has been idle for a while. */
export async function settle(page: Page): Promise<void> {
  for (let quiet = 0; quiet < 4; quiet = (await page.locator('[data-busy=true]').count()) > 0 ? 0 : quiet + 1)
    await page.waitForTimeout(100)
}
