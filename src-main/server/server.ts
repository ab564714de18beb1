import { once } from 'node:events'
import { createServer, type IncomingMessage, type Server, type ServerResponse } from 'node:http'
import type { AddressInfo } from 'node:net'
import { type WebSocket, WebSocketServer } from 'ws'
import { InputError } from '../../parsers/errors'
import type { EngineHost } from '../engine/host'
import { foreignness, newToken, pathAfterToken } from './admission'
import type { Greeting, Launch } from './launch'
import { PageEngines } from './page-engines'
import { listPageFiles, sendFile, sendText } from './static-files'

const LOOPBACK = '127.0.0.1'
/** Tried first, because a browser remembers pane sizes and recent files by port. */
const USUAL_PORT = 7464
const NO_TOKEN =
  'The token is missing or wrong. Use the whole URL that Faultline printed: it is new at each start, and your work comes back there.'

export interface ServerOptions {
  /** Null for the usual port or, if that is taken, any free one. */
  port: number | null
  pageFolder: string
  launch: Launch
  startEngine: () => EngineHost
}

export interface AppServer {
  url: string
  /**
   * Makes a URL that redirects to `url` and works only once. Other users can read a browser's command line, so the
   * token must not appear there.
   */
  oneTimeUrl(): string
  close(): Promise<void>
}

/** Serves the page, and starts a separate engine for each browser tab that connects. */
export async function startServer({ port, pageFolder, launch, startEngine }: ServerOptions): Promise<AppServer> {
  const token = newToken()
  const files = listPageFiles(pageFolder)
  const sockets = new WebSocketServer({ noServer: true })
  const engines = new PageEngines(startEngine)
  const run = newToken()
  let ticket: string | null = null

  function answer(request: IncomingMessage, response: ServerResponse): void {
    const refusal = foreignness(request, false)
    if (refusal) return sendText(response, 403, refusal)
    if (request.method !== 'GET') return sendText(response, 405, 'Only GET is answered.')
    const hasTicket = ticket !== null && pathAfterToken(request, ticket) !== null
    if (hasTicket) ticket = null
    const path = pathAfterToken(request, token)
    if (hasTicket || (path === '' && request.url === `/${token}`))
      return void response.writeHead(302, { Location: `/${token}/` }).end()
    if (path === null) return sendText(response, 403, NO_TOKEN)
    const file = files.get(path)
    if (file) sendFile(response, file)
    else sendText(response, 404, 'There is no such file.')
  }

  function admit(socket: WebSocket, { url = '' }: IncomingMessage): void {
    socket.on('error', () => socket.terminate())
    try {
      const isResumed = engines.connect(new URLSearchParams(url.split('?')[1]).get('page') ?? newToken(), socket)
      socket.send(JSON.stringify({ ...launch, run, isResumed } satisfies Greeting))
    } catch {
      socket.terminate()
    }
  }

  const server = createServer(answer).on('upgrade', (request, stream, head) => {
    stream.on('error', () => stream.destroy())
    if (foreignness(request, true) || pathAfterToken(request, token) !== 'engine')
      return void stream.end('HTTP/1.1 403 Forbidden\r\nConnection: close\r\nContent-Length: 0\r\n\r\n')
    sockets.handleUpgrade(request, stream, head, admit)
  })
  await (port === null ? listen(server, USUAL_PORT).catch(() => listen(server, 0)) : listen(server, port))

  const origin = `http://${LOOPBACK}:${(server.address() as AddressInfo).port}`
  return {
    url: `${origin}/${token}/`,
    oneTimeUrl: () => `${origin}/${(ticket = newToken())}`,
    async close() {
      for (const socket of sockets.clients) socket.terminate()
      server.close().closeAllConnections()
      await engines.close()
    },
  }
}

async function listen(server: Server, port: number): Promise<void> {
  try {
    await once(server.listen(port, LOOPBACK), 'listening')
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException
    const cause = code === 'EADDRINUSE' ? 'it is in use' : code === 'EACCES' ? 'permission denied' : message
    throw new InputError('unreadable', `port ${port} cannot be used: ${cause}; give --port another, or 0 for any`)
  }
}
