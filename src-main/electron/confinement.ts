import type { IpcMainEvent, IpcMainInvokeEvent, Session, WebContents } from 'electron'
import { PAGE_URL } from './page-protocol'

/** The Copy buttons need this permission, and the page gets no other. */
const ONLY_PERMISSION = 'clipboard-sanitized-write'
/** The only URLs that may be loaded. `blob:` is among them because an export is saved from a blob. */
const OWN_URLS = [PAGE_URL, `blob:${PAGE_URL}`, 'data:']

export function confineSession(session: Session): void {
  session.setPermissionRequestHandler((_page, permission, answer) => answer(permission === ONLY_PERMISSION))
  session.setPermissionCheckHandler((_page, permission) => permission === ONLY_PERMISSION)
  session.webRequest.onBeforeRequest(({ url }, answer) =>
    answer({ cancel: !OWN_URLS.some((own) => url.startsWith(own)) }),
  )
  // The spell checker would download dictionaries.
  session.setSpellCheckerLanguages([])
}

export function confinePage(page: WebContents): void {
  page.setWindowOpenHandler(() => ({ action: 'deny' }))
  page.on('will-navigate', (event) => event.preventDefault())
  page.on('will-attach-webview', (event) => event.preventDefault())
}

/** False for a frame inside the page, such as the preview of an export. */
export function isFromPage({ senderFrame }: IpcMainEvent | IpcMainInvokeEvent): boolean {
  return senderFrame?.parent === null && senderFrame.url === PAGE_URL
}
