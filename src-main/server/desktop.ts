import { spawn } from 'node:child_process'
import { findProgram } from '../nvdisasm/locate'

export function hasDisplay(): boolean {
  const { DISPLAY, WAYLAND_DISPLAY, SSH_CONNECTION } = process.env
  return process.platform === 'darwin' || process.platform === 'win32'
    ? !SSH_CONNECTION
    : Boolean(DISPLAY || WAYLAND_DISPLAY)
}

/**
 * Tries to open a browser. Failures are ignored, since the URL has been printed too. BROWSER can name the program to
 * use, or be "none".
 */
export function openBrowser(url: string): void {
  const { BROWSER } = process.env
  if (BROWSER === 'none' || (!BROWSER && !hasDisplay())) return
  const opener = process.platform === 'darwin' ? 'open' : process.platform === 'win32' ? 'explorer' : 'xdg-open'
  // The opener is resolved to a full path. Given a bare name, Windows would first search the working folder, which may
  // hold untrusted files.
  const program = BROWSER || findProgram(opener)
  if (!program) return
  spawn(program, [url], { stdio: 'ignore', detached: true })
    .on('error', () => {})
    .unref()
}
