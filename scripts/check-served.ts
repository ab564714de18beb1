import assert from 'node:assert/strict'
import { spawn, type SpawnOptions } from 'node:child_process'
import { once } from 'node:events'
import { createInterface } from 'node:readline'
import { WebSocket } from 'ws'
import type { Launch } from '../src-main/server/launch'
import { connect } from '../relay/connect'
import type { EngineApi } from '../src-main/engine/api'

/** The faulting instruction of the example `gather`. */
export const FAULT = 'LDG.E R6, desc[UR4][R6.64]'

/** Does what the page does: fetches its script, and has the engine explain what it was started with. */
export async function checkServed(faultline: string, args: string[], options: SpawnOptions): Promise<void> {
  const server = spawn(faultline, ['serve', '--port', '0', ...args], {
    ...options,
    stdio: ['ignore', 'pipe', 2],
  })
  const ended = once(server, 'close')
  try {
    const [url] = (await Promise.race([once(createInterface(server.stdout!), 'line'), ended])) as unknown[]
    assert(typeof url === 'string', 'serve printed no URL')
    const script = /src="(.*?)"/.exec(await (await fetch(url)).text())![1]!
    assert.match(await (await fetch(new URL(script, url))).text(), /Faultline/)

    const socket = new WebSocket(`${url.replace('http', 'ws')}engine`, { origin: new URL(url).origin })
    const [launch] = (await once(socket, 'message')) as [Buffer]
    const { engine } = connect<EngineApi>({
      send: (frame) => socket.send(frame),
      onFrame: (listener) => void socket.on('message', listener),
    })
    await engine.open((JSON.parse(launch.toString()) as Launch).request)
    assert.equal((await engine.report({ task: 'inspect', options: {} })).faults[0]?.instruction, FAULT)
  } finally {
    server.kill('SIGINT')
    await ended
  }
}
