import { randomBytes, timingSafeEqual } from 'node:crypto'
import type { IncomingMessage } from 'node:http'

/** Any port is accepted, because the browser may reach the server through a tunnel from another port. */
const LOOPBACK_HOST = /^(127\.0\.0\.1|localhost|\[::1\])(:\d+)?$/i

export function newToken(): string {
  return randomBytes(24).toString('base64url')
}

/** The rest of the path, if its first part is the token. */
export function pathAfterToken({ url = '' }: IncomingMessage, token: string): string | null {
  const [, given = '', ...rest] = url.split('?')[0]!.split('/')
  const [actual, expected] = [Buffer.from(given), Buffer.from(token)]
  return actual.length === expected.length && timingSafeEqual(actual, expected) ? rest.join('/') : null
}

/**
 * Says why a request cannot be from Faultline's own page, or gives null if it can. The Host check stops DNS rebinding,
 * and the Origin check stops requests from other sites.
 */
export function foreignness({ headers: { host = '', origin } }: IncomingMessage, needsOrigin: boolean): string | null {
  if (!LOOPBACK_HOST.test(host)) return 'The Host must be 127.0.0.1 or localhost.'
  if ((needsOrigin || origin !== undefined) && origin !== `http://${host}`) return "The Origin must be Faultline's own."
  return null
}
