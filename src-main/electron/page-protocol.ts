import { readFileSync } from 'node:fs'
import { protocol } from 'electron'
import { headersFor, listPageFiles } from '../server/static-files'

// Electron loads the window from faultline://, which serves only the app's own files. A page that is loaded from
// file:// could read other files on the user's disk.

const SCHEME = 'faultline'
export const PAGE_URL = `${SCHEME}://app/`

/**
 * This must be called before the app is ready. The privileges give the page an origin, which it needs for storage,
 * workers and the clipboard.
 */
export function declarePageScheme(): void {
  protocol.registerSchemesAsPrivileged([{ scheme: SCHEME, privileges: { standard: true, secure: true } }])
}

export function servePage(folder: string): void {
  const files = listPageFiles(folder)
  protocol.handle(SCHEME, ({ url }) => {
    const file = url.startsWith(PAGE_URL) && files.get(url.slice(PAGE_URL.length))
    return file ? new Response(readFileSync(file), { headers: headersFor(file) }) : new Response('', { status: 404 })
  })
}
