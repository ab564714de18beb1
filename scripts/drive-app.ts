import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { createInterface } from 'node:readline'
import { fileURLToPath } from 'node:url'
import { type Browser, type BrowserContextOptions, chromium, type Page } from 'playwright-core'
import { findProgram } from '../src-main/nvdisasm/locate'

// Runs the built app in Chromium, for the end-to-end tests, the benchmark and the screenshot.

const ROOT = fileURLToPath(new URL('..', import.meta.url))

export interface Served {
  url: string
  /** All that the server has written to standard error. */
  stderr: () => string
  /** Interrupts the server, and returns its exit status. */
  stop: () => Promise<number | null>
  /** Kills the server, with no chance to finish what it is doing. */
  kill: () => Promise<unknown>
}

/** Runs the command line from the project's root, until it has printed a URL. */
export async function serve(args: string[], env: Record<string, string> = {}): Promise<Served> {
  const child = spawn(
    process.execPath,
    ['out/main/cli.cjs', ...args, ...(args.includes('--port') ? [] : ['--port', '0'])],
    {
      cwd: ROOT,
      env: { ...process.env, FAULTLINE_OFFLINE: '1', BROWSER: 'none', ...env },
    },
  )
  let stderr = ''
  child.stderr.on('data', (text: Buffer) => (stderr += text.toString()))
  const ended = once(child, 'close')
  const [url] = (await Promise.race([once(createInterface(child.stdout), 'line'), ended])) as unknown[]
  if (typeof url !== 'string') throw new Error(`The server did not start: ${stderr}`)
  return {
    url,
    stderr: () => stderr,
    kill() {
      child.kill('SIGKILL')
      return ended
    },
    async stop() {
      child.kill('SIGINT')
      await ended
      return child.exitCode
    },
  }
}

export function launchChromium(): Promise<Browser> {
  const executablePath = process.env.FAULTLINE_CHROMIUM || findProgram('chromium')
  if (!executablePath) throw new Error('chromium is not on the PATH; FAULTLINE_CHROMIUM can name it')
  return chromium.launch({ executablePath })
}

export interface OpenPage {
  page: Page
  /** Console errors and warnings, uncaught exceptions, and requests to any other place. */
  complaints: string[]
}

export async function openPage(browser: Browser, url: string, options: BrowserContextOptions = {}): Promise<OpenPage> {
  const page = await (await browser.newContext({ viewport: { width: 1440, height: 900 }, ...options })).newPage()
  const complaints: string[] = []
  page.on('console', (message) => ['error', 'warning'].includes(message.type()) && complaints.push(message.text()))
  page.on('pageerror', (error) => complaints.push(error.stack ?? error.message))
  page.on('request', (request) => request.url().startsWith(url) || complaints.push(`requested ${request.url()}`))
  await page.goto(url)
  return { page, complaints }
}

/** Opens one file of the host through the page's own dialog. */
export async function openHostFile(page: Page, path: string, key = 'ControlOrMeta+o'): Promise<void> {
  await page.keyboard.press(key)
  await page.getByRole('listbox', { name: 'Files' }).waitFor()
  await page.getByLabel('Path', { exact: true }).fill(path)
  await page.keyboard.press('Enter')
}
