import { parentPort } from 'node:worker_threads'
import type { Progress } from '../../analysis/workspace/workspace'
import { exposeOver } from '../../relay/expose'
import { Channel, encodeFrame, type Transport } from '../../relay/frames'
import { createEngine } from './api'
import { Session } from './session'
import type { WorkerSettings } from './settings'

const PROGRESS_INTERVAL_MS = 50

const port = parentPort!
const transport: Transport = {
  send: (frame) => port.postMessage(frame, [frame.buffer as ArrayBuffer]),
  onFrame: (listener) => void port.on('message', listener),
}

let lastProgress = { task: '', time: 0 }
function reportProgress(progress: Progress): void {
  const time = performance.now()
  if (progress.task === lastProgress.task && time - lastProgress.time < PROGRESS_INTERVAL_MS) return
  lastProgress = { task: progress.task, time }
  transport.send(encodeFrame(Channel.progress, progress))
}

port.once('message', (settings: WorkerSettings) => {
  const cancellation = new AbortController()
  transport.onFrame((frame) => {
    if (frame[0] !== Channel.cancel) return
    cancellation.abort()
    // In a worker this ends only the thread.
    process.exit()
  })
  exposeOver(transport, createEngine(new Session(settings, reportProgress, cancellation.signal)))
})
