import { readFileSync } from 'node:fs'
import { protocol } from 'electron'
import { headersFor, listPageFiles } from '../server/static-files'

// A page from file:// may read other files. This scheme has the page's own files and no others.

const SCHEME = 'faultline'
export const PAGE_URL = `${SCHEME}://app/`

/** Before the app is ready. These give the page an origin, and so storage, workers and the clipboard. */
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
