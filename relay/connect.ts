import { type Endpoint, type Remote, wrap } from 'comlink'
import type { Progress } from '../analysis/workspace/workspace'
import { Channel, encodeFrame, frameValue, type Stop, type Transport } from './frames'

export interface Connection<Api> {
  /** A call rejects with an `Error` whose `code` is an `InputErrorCode` or a `Stop`'s, or has none if it met a bug. */
  engine: Remote<Api>
  /** Returns a function that unsubscribes. */
  onProgress: (listener: (progress: Progress) => void) => () => void
  /** Rejects every pending call with the code `cancelled`. The inputs stay open. */
  cancel(): void
  /** For a transport that has closed: rejects every pending and later call with the code `disconnected`. */
  disconnect(message: string): void
}

type MessageListener = (event: { data: unknown }) => void

export function connect<Api>(transport: Transport): Connection<Api> {
  const messageListeners = new Set<MessageListener>()
  const progressListeners = new Set<(progress: Progress) => void>()
  /** By Comlink's id, the number of each unanswered call. */
  const pending = new Map<string, number>()
  let calls = 0
  let finalStop: Stop | null = null

  function deliver(reply: { id: string }): void {
    pending.delete(reply.id)
    for (const listener of messageListeners) listener({ data: reply })
  }

  // Comlink would wait for ever on a worker that is gone, so its calls are answered here, in its own form for a throw.
  function rejectPending({ code, message, calls: lost }: Stop): void {
    const thrown = { isError: true, value: { name: 'EngineStopped', message, code } }
    for (const [id, call] of pending) {
      const reply = { id, type: 'HANDLER', name: 'throw', value: thrown }
      if (lost === null || call < lost) deliver(reply)
    }
  }

  transport.onFrame((frame) => {
    const value = frameValue(frame)
    if (frame[0] === Channel.call) deliver(value as { id: string })
    else if (frame[0] === Channel.stopped) rejectPending(value as Stop)
    else for (const listener of progressListeners) listener(value as Progress)
  })

  const endpoint = {
    postMessage(message: { id: string }): void {
      const frame = encodeFrame(Channel.call, message)
      pending.set(message.id, calls++)
      if (finalStop) rejectPending(finalStop)
      else transport.send(frame)
    },
    addEventListener: (_type: string, listener: MessageListener) => messageListeners.add(listener),
    removeEventListener: (_type: string, listener: MessageListener) => messageListeners.delete(listener),
  }

  return {
    engine: wrap<Api>(endpoint as unknown as Endpoint),
    onProgress(listener) {
      progressListeners.add(listener)
      return () => progressListeners.delete(listener)
    },
    cancel() {
      if (pending.size > 0) transport.send(encodeFrame(Channel.cancel))
    },
    disconnect(message) {
      rejectPending((finalStop = { code: 'disconnected', message, calls: null }))
    },
  }
}
