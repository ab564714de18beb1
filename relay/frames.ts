import type { Endpoint } from 'comlink'
import { decodeValue, encodeValue } from './codec'

/** A channel for opaque frames of bytes. Electron's IPC, a WebSocket and a worker's port each implement it. */
export interface Transport {
  send(frame: Uint8Array): void
  onFrame(listener: (frame: Uint8Array) => void): void
}

/** A frame's first byte, which lets the host route it without decoding it. */
export const Channel = {
  /** Comlink's calls and replies. */
  call: 0,
  /** From the engine: a `Progress`. */
  progress: 1,
  /** To the engine: stop whatever it is doing. */
  cancel: 2,
  /** From the host: a `Stop`. No call made before it will be answered. */
  stopped: 3,
} as const
export type Channel = (typeof Channel)[keyof typeof Channel]

export interface Stop {
  code: 'cancelled' | 'engine-died' | 'disconnected'
  message: string
  /**
   * How many calls the host had received when the worker stopped. Later calls go to the next worker. Null if there will
   * be no next worker.
   */
  calls: number | null
}

/** The WebSocket close code for a socket that is replaced by a newer connection with the same page name. */
export const TAKEN_OVER = 4001

export function encodeFrame(channel: Channel, value: unknown = null): Uint8Array {
  const frame = encodeValue(value, 1)
  frame[0] = channel
  return frame
}

export function frameValue(frame: Uint8Array): unknown {
  return decodeValue(frame.subarray(1))
}

/** An error, as it crosses a transport. */
export type Failure = Pick<Error, 'name' | 'message' | 'stack'> & { code?: string | null }

export interface Reply {
  value?: unknown
  failure?: Failure
}

/** Adapts a transport to a Comlink endpoint, whose messages travel as frames of the `call` channel. */
export function endpointOver(transport: Transport): Endpoint {
  const listeners = new Set<unknown>()
  transport.onFrame((frame) => {
    const event = frame[0] === Channel.call && { data: frameValue(frame), origin: '' }
    if (event) for (const listener of listeners) (listener as (event: object) => void)(event)
  })
  return {
    postMessage: (message: unknown) => transport.send(encodeFrame(Channel.call, message)),
    addEventListener: (_, listener) => void listeners.add(listener),
    removeEventListener: (_, listener) => void listeners.delete(listener),
  }
}
