import { wrap } from 'comlink'
import type { Progress } from '../analysis/workspace/workspace'
import { decodeValue, encodeValue } from './codec'
import {
  Channel,
  encodeFrame,
  endpointOver,
  type Failure,
  frameValue,
  type Reply,
  type Stop,
  type Transport,
} from './frames'

export interface Connection<Api> {
  /**
   * A failed call rejects with an `Error`. Its `code` is an `InputErrorCode` or the code of a `Stop`. If the failure is
   * a bug, it has no code.
   */
  engine: Api
  /** Returns a function that unsubscribes. */
  onProgress: (listener: (progress: Progress) => void) => () => void
  /** Rejects every pending call with the code `cancelled`. The inputs stay open. */
  cancel: () => void
  /** Call this when the transport has closed. It rejects every pending and later call with the code `disconnected`. */
  disconnect(message: string): void
}

const errorOf = (failure: Failure): Error => Object.assign(new Error(), failure)

export function connect<Api>(transport: Transport): Connection<Api> {
  const remote = wrap<(request: Uint8Array) => Uint8Array>(endpointOver(transport))
  const progressListeners = new Set<(progress: Progress) => void>()
  /**
   * The reject function of each unanswered call, by call number. Without these, Comlink would wait for ever on a worker
   * that is gone.
   */
  const pending = new Map<number, (error: Error) => void>()
  let calls = 0
  let finalStop: Stop | null = null

  function rejectPending({ calls: lost, ...stop }: Stop): void {
    for (const [call, reject] of pending)
      if (lost === null || call < lost) reject(errorOf({ name: 'EngineStopped', ...stop }))
  }

  async function call(method: string, args: unknown[]): Promise<unknown> {
    const request = encodeValue([method, args])
    const number = calls++
    const bytes = await new Promise<Uint8Array>((resolve, reject) => {
      pending.set(number, reject)
      if (finalStop) rejectPending(finalStop)
      else remote(request).then(resolve, reject)
    }).finally(() => pending.delete(number))
    const { value, failure } = decodeValue(bytes) as Reply
    if (failure) throw errorOf(failure)
    return value
  }

  transport.onFrame((frame) => {
    if (frame[0] === Channel.stopped) rejectPending(frameValue(frame) as Stop)
    if (frame[0] === Channel.progress) for (const listener of progressListeners) listener(frameValue(frame) as Progress)
  })
  return {
    // The proxy has no `then`, so that it is not mistaken for a promise.
    engine: new Proxy(
      {},
      { get: (_, name: string) => (name === 'then' ? undefined : (...args: unknown[]) => call(name, args)) },
    ) as Api,
    onProgress(listener) {
      progressListeners.add(listener)
      return () => progressListeners.delete(listener)
    },
    cancel() {
      if (pending.size > 0) transport.send(encodeFrame(Channel.cancel))
    },
    disconnect: (message) => rejectPending((finalStop = { code: 'disconnected', message, calls: null })),
  }
}
