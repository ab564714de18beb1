import { create } from 'zustand'
import type { Progress } from '../../analysis/workspace/workspace'
import { connect, type Connection } from '../../relay/connect'
import { TAKEN_OVER, type Transport } from '../../relay/frames'
import type { DesktopBridge } from '../../src-main/electron/bridge'
import type { EngineApi } from '../../src-main/engine/api'
import type { Greeting } from '../../src-main/server/launch'
import { readStored, store } from './storage'

const LOST = 'The connection to Faultline was lost'
const RETRY_MS = 1500
const PAGE_NAME = 'faultline-page'

/** The bridge to Electron, which is null in a browser. */
export const desktop = (window as { faultline?: DesktopBridge }).faultline ?? null

interface Link {
  /** The engine's latest greeting. A new one means that the connection was lost and has been restored. */
  greeting: Greeting | null
  isLost: boolean
  progress: Progress | null
}

export const useLink = create<Link>(() => ({ greeting: null, isLost: false, progress: null }))

let current: Connection<EngineApi>

/** Resolves with the first greeting. */
export const greeted = new Promise<Greeting>((resolve) =>
  useLink.subscribe(({ greeting }) => greeting && resolve(greeting)),
)

export const engine = (): EngineApi => current.engine
export const cancel = (): void => current?.cancel()

function adopt(transport: Transport, greeting: Greeting): Connection<EngineApi> {
  current = connect<EngineApi>(transport)
  current.onProgress((progress) => useLink.setState({ progress }))
  useLink.setState({ greeting, isLost: false })
  return current
}

/**
 * Connects to the server, and reconnects if the socket closes. The server finds this page's engine by `name`, which
 * lasts as long as the tab.
 */
function dial(name: string): void {
  store(sessionStorage, PAGE_NAME, name)
  const socket = new WebSocket(new URL(`engine?page=${name}`, location.href).href.replace(/^http/, 'ws'))
  socket.binaryType = 'arraybuffer'
  const transport: Transport = {
    send: (frame) => socket.send(frame as Uint8Array<ArrayBuffer>),
    onFrame: (listener) =>
      socket.addEventListener('message', ({ data }) => data instanceof ArrayBuffer && listener(new Uint8Array(data))),
  }
  let connection: Connection<EngineApi> | undefined
  function onGreeting({ data }: MessageEvent<string>): void {
    const [greeting, earlier] = [JSON.parse(data) as Greeting, useLink.getState().greeting]
    // Any process can take over the port of a server that has stopped, so nothing is sent to another server than the
    // first.
    if (earlier && earlier.run !== greeting.run) socket.close()
    else connection = adopt(transport, greeting)
  }
  socket.addEventListener('message', onGreeting, { once: true })
  socket.addEventListener('close', ({ code }) => {
    connection?.disconnect(LOST)
    useLink.setState({ isLost: true })
    if (code === TAKEN_OVER) dial(crypto.randomUUID())
    else setTimeout(() => dial(name), RETRY_MS)
  })
}

if (desktop) void desktop.launch().then((greeting) => adopt(desktop, greeting))
else dial(readStored<string>(sessionStorage, PAGE_NAME) ?? crypto.randomUUID())
