import { existsSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { wrap } from 'comlink'
import { describe, expect, it, onTestFinished } from 'vitest'
import { endpointOver } from '../../../relay/frames'
import { connect } from '../../../relay/connect'
import { EngineHost } from '../../../src-main/engine/host'
import { ROOT, temporaryFolder } from '../../helpers/cli'
import { fixturePath } from '../../helpers/fixtures'

const INSPECTION = { task: 'inspect', options: {} }

const WORKER = join(ROOT, 'out/main/worker.cjs')
const GATHER = { files: [{ path: fixturePath('dumps/gather.nvcudmp.xz'), name: 'gather' }] }

function start(workerFile = WORKER) {
  const host = new EngineHost(workerFile, { nvdisasm: 'none' })
  onTestFinished(() => host.close())
  return { host, ...connect(host) }
}

/** The real worker, which runs `misbehaviour` when it is asked to inspect while the returned file exists. */
function faultyWorker(misbehaviour) {
  const folder = temporaryFolder()
  const [file, trigger] = [join(folder, 'worker.cjs'), join(folder, 'trigger')]
  writeFileSync(trigger, '')
  writeFileSync(
    file,
    `const fs = require('node:fs'), trigger = ${JSON.stringify(trigger)}
     require('node:worker_threads').parentPort.on('message', (frame) => {
       if (frame instanceof Uint8Array && Buffer.from(frame).includes('inspect') && fs.existsSync(trigger)) { fs.rmSync(trigger); ${misbehaviour} }
     })
     require(${JSON.stringify(WORKER)})`,
  )
  return { file, trigger }
}

describe('the engine', () => {
  it('reports progress before its answer', async () => {
    const { engine, onProgress } = start()
    const tasks = new Set()
    onProgress(({ task }) => tasks.add(task))
    expect(await engine.open(GATHER)).toMatchObject([{ name: 'gather', formats: ['CUDA core dump'] }])
    expect([...tasks]).toEqual(['Unpacking gather', 'Reading gather'])
  })

  it('keeps the open inputs when another cannot be opened', async () => {
    const { engine } = start()
    await engine.open(GATHER)
    await expect(engine.open({ files: [{ path: 'no-such-file' }] })).rejects.toMatchObject({ code: 'unreadable' })
    expect((await engine.report(INSPECTION)).faults[0].offset).toBe('0x100')
  })

  it('answers its named methods, and nothing else', async () => {
    const { engine } = start()
    for (const call of [() => engine.hasOwnProperty('open'), () => engine.constructor()])
      await expect(call()).rejects.toThrow(/no such method/)
  })

  it('gives Comlink no property to follow', async () => {
    const remote = wrap(endpointOver(start().host))
    for (const reach of [
      () => remote.constructor('return 1'),
      () => remote.apply.constructor.constructor('return 1'),
      () => remote.name.constructor.constructor('return 1'),
      () => remote.apply.name.constructor.constructor('return 1'),
      () => new remote(),
    ])
      await expect(Promise.resolve(reach())).rejects.toThrow(/undefined|not a constructor/)
  })

  it('exports a report by its id, also from the worker that replaces the one that made it', async () => {
    const { engine, cancel } = start()
    await engine.open(GATHER)
    const { verdict } = await engine.report(INSPECTION)
    const cancelled = engine.report({ task: 'audit' })
    cancel()
    await expect(cancelled).rejects.toMatchObject({ code: 'cancelled' })
    const { text } = await engine.renderReport({ id: INSPECTION }, 'json')
    expect(JSON.parse(text).verdict).toEqual(verdict)
  })

  it('rejects the calls of a worker that dies, and carries on with a new one', async () => {
    const { engine } = start(faultyWorker('process.exit(9)').file)
    await engine.open(GATHER)
    await expect(engine.report(INSPECTION)).rejects.toMatchObject({ code: 'engine-died' })
    expect((await engine.report(INSPECTION)).faults[0].offset).toBe('0x100')
  })

  it('cancels a worker that is stuck in a computation, and answers the very next call', async () => {
    const { file, trigger } = faultyWorker('for (const end = Date.now() + 60_000; Date.now() < end; );')
    const connection = start(file)
    await connection.engine.open(GATHER)
    const stuck = connection.engine.report(INSPECTION)
    await expect.poll(() => existsSync(trigger), { timeout: 30_000 }).toBe(false)
    connection.cancel()
    const next = connection.engine.report(INSPECTION)
    await expect(stuck).rejects.toMatchObject({ code: 'cancelled' })
    expect((await next).faults[0].offset).toBe('0x100')
  })
})
