import { createReadStream, readdirSync } from 'node:fs'
import type { ServerResponse } from 'node:http'
import { extname, join } from 'node:path'
import { pipeline } from 'node:stream'
import { CONTENT_SECURITY_POLICY } from './content-security-policy'

const TYPES: Record<string, string> = {
  '.html': 'text/html; charset=utf-8',
  '.js': 'text/javascript; charset=utf-8',
  '.css': 'text/css; charset=utf-8',
  '.svg': 'image/svg+xml',
  '.ttf': 'font/ttf',
}

const SAFETY_HEADERS = {
  'Content-Security-Policy': `${CONTENT_SECURITY_POLICY}; frame-ancestors 'none'`,
  'Cross-Origin-Opener-Policy': 'same-origin',
  'Cross-Origin-Resource-Policy': 'same-origin',
  'Referrer-Policy': 'no-referrer',
  'X-Content-Type-Options': 'nosniff',
  'Cache-Control': 'no-store',
}

/** Maps the URL path of each file of the built page to its path on disk. No other file is ever served. */
export function listPageFiles(folder: string): Map<string, string> {
  const assets = readdirSync(join(folder, 'assets')).map((name) => `assets/${name}`)
  return new Map([['', join(folder, 'index.html')], ...assets.map((path) => [path, join(folder, path)] as const)])
}

export function headersFor(file: string): Record<string, string> {
  return { ...SAFETY_HEADERS, 'Content-Type': TYPES[extname(file)] ?? 'application/octet-stream' }
}

export function sendFile(response: ServerResponse, file: string): void {
  response.writeHead(200, headersFor(file))
  pipeline(createReadStream(file), response, () => {})
}

export function sendText(response: ServerResponse, status: number, text: string): void {
  response.writeHead(status, { ...SAFETY_HEADERS, 'Content-Type': 'text/plain; charset=utf-8' }).end(`${text}\n`)
}
