import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { existsSync, readFileSync, writeFileSync } from 'node:fs'
import { createRequire } from 'node:module'
import { dirname, join, resolve } from 'node:path'
import { hasDisplay } from '../server/desktop'
import { HANDOVER_VARIABLE, type Handover, WINDOW_IS_UP } from './handover'

// This file runs in plain Node. It never loads the electron package, which would start a download as it is loaded.

/**
 * The download is abandoned if the server has not responded within FIRST_ANSWER_MS. After that, only WHOLE_DOWNLOAD_MS
 * limits it.
 */
const FIRST_ANSWER_MS = 6000
const WHOLE_DOWNLOAD_MS = 10 * 60_000

/** Thrown if the desktop window cannot be opened. The message completes the sentence "No desktop window: …". */
export class NoWindow extends Error {}

function electronPackage(programFolder: string): string {
  try {
    return dirname(createRequire(join(programFolder, 'cli.cjs')).resolve('electron'))
  } catch {
    throw new NoWindow('the electron package is not installed')
  }
}

/**
 * Gives the path of the Electron executable, or null. Electron's installer writes path.txt last, so without that file
 * the runtime is missing or only partly unpacked.
 */
function installedRuntime(folder: string): string | null {
  const note = join(folder, 'path.txt')
  const { ELECTRON_OVERRIDE_DIST_PATH: given } = process.env
  const name = (existsSync(note) && readFileSync(note, 'utf8')) || (given && 'electron')
  const program = name && join(given || join(folder, 'dist'), name)
  return program && existsSync(program) ? program : null
}

/**
 * Electron's installer reports no progress, so this script wraps it, and sends a message when an HTTP request starts
 * and when its response arrives. If the archive is already cached, there is no request, so FIRST_ANSWER_MS does not
 * apply.
 */
const INSTALLER = `
  const channels = require('node:diagnostics_channel')
  const tell = (news) => process.connected && process.send(news, () => {})
  for (const name of ['undici:request:create', 'http.client.request.start']) channels.subscribe(name, () => tell('asked'))
  for (const name of ['undici:request:headers', 'http.client.response.finish'])
    channels.subscribe(name, () => tell('answered'))
  require(process.argv[1])`

async function download(folder: string, signal: AbortSignal): Promise<void> {
  const installer = spawn(process.execPath, ['-e', INSTALLER, join(folder, 'install.js')], {
    stdio: ['ignore', 'ignore', 'ignore', 'ipc'],
    timeout: WHOLE_DOWNLOAD_MS,
    signal,
  })
  if (process.stderr.isTTY) process.stderr.write('Fetching the Electron runtime, once…')
  let silence: NodeJS.Timeout | undefined
  installer.on('message', (news) => {
    if (news === 'asked') silence ??= setTimeout(() => installer.kill(), FIRST_ANSWER_MS)
    else clearTimeout(silence)
  })
  await once(installer, 'exit').catch(() => {})
  clearTimeout(silence)
  if (process.stderr.isTTY) process.stderr.write('\r\x1b[K')
}

async function findRuntime(programFolder: string, signal: AbortSignal): Promise<string> {
  const folder = electronPackage(programFolder)
  const installed = installedRuntime(folder)
  if (installed) return installed
  if (!['', '0'].includes(process.env.FAULTLINE_OFFLINE ?? ''))
    throw new NoWindow('the Electron runtime is not installed, and FAULTLINE_OFFLINE forbids fetching it')
  await download(folder, signal)
  const fetched = installedRuntime(folder)
  if (!fetched) throw new NoWindow('the Electron runtime could not be downloaded')
  return fetched
}

/** Resolves when the window has been closed. Rejects with `NoWindow` if none opened. */
export async function runWindow(
  programFolder: string,
  scratchFolder: string,
  handover: Handover,
  signal: AbortSignal,
): Promise<void> {
  if (!hasDisplay()) throw new NoWindow('there is no display')
  const runtime = await findRuntime(programFolder, signal)
  const handoverFile = join(scratchFolder, 'handover.json')
  writeFileSync(handoverFile, JSON.stringify(handover))
  // An editor's terminal may set this, and Electron would then act as Node.
  const { ELECTRON_RUN_AS_NODE, ...inherited } = process.env
  const child = spawn(runtime, [resolve(programFolder, '../..')], {
    env: { ...inherited, [HANDOVER_VARIABLE]: handoverFile },
    stdio: ['ignore', 'pipe', 'pipe'],
    signal,
  })
  let isUp = false
  let complaint = ''
  child.stdout.on('data', (text: Buffer) => (isUp ||= text.includes(WINDOW_IS_UP)))
  child.stderr.on('data', (text: Buffer) => (complaint ||= text.toString().trim().split('\n')[0]!.slice(0, 200)))
  await once(child, 'close').catch((error: Error) => (complaint = error.message))
  if (!isUp) throw new NoWindow(`Electron did not start${complaint && ` (${complaint})`}`)
}
