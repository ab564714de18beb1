import { connect } from '../../relay/connect'
import type { Transport } from '../../relay/frames'
import type { DesktopBridge } from '../../src-main/electron/bridge'
import type { EngineApi } from '../../src-main/engine/api'
import type { Launch } from '../../src-main/server/launch'

const LOST = 'The connection to Faultline was lost. Start it again if it has stopped, and reload this page.'

/** Null in a browser. */
export const desktop = (window as { faultline?: DesktopBridge }).faultline ?? null

interface Link {
  transport: Transport
  launch: Promise<Launch>
  closed: Promise<string>
}

function overSocket(): Link {
  const socket = new WebSocket(new URL('engine', location.href).href.replace(/^http/, 'ws'))
  socket.binaryType = 'arraybuffer'
  const onMessage = (listener: (data: unknown) => void): void =>
    socket.addEventListener('message', ({ data }) => listener(data))
  return {
    transport: {
      send: (frame) => socket.send(frame as Uint8Array<ArrayBuffer>),
      onFrame: (listener) => onMessage((data) => data instanceof ArrayBuffer && listener(new Uint8Array(data))),
    },
    // The server's only text message.
    launch: new Promise((resolve) => onMessage((data) => typeof data === 'string' && resolve(JSON.parse(data)))),
    closed: new Promise((resolve) => socket.addEventListener('close', () => resolve(LOST))),
  }
}

const link: Link = desktop
  ? { transport: desktop, launch: desktop.launch(), closed: new Promise(() => {}) }
  : overSocket()

export const { launch, closed } = link
export const connection = connect<EngineApi>(link.transport)
void closed.then((message) => connection.disconnect(message))
