import { readFileSync } from 'node:fs'
import { protocol } from 'electron'
import { headersFor, listPageFiles } from '../server/static-files'

// The page is served from a custom scheme that has only its own files, because a page from file:// may read other
// files.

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
