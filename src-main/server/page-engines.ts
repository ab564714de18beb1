import type { WebSocket } from 'ws'
import type { EngineHost } from '../engine/host'
import { TAKEN_OVER } from '../../relay/frames'

/**
 * A closed tab looks the same as a lost connection, so up to this many engines are kept for pages that may reconnect.
 * Their worker threads are stopped meanwhile.
 */
const MOST_WAITING = 4

interface Seat {
  host: EngineHost
  socket: WebSocket | null
}

/**
 * Keeps an engine for each page, keyed by the name that the page gives itself. An engine outlives its page's
 * connection.
 */
export class PageEngines {
  /** An entry moves to the end when its page disconnects, so the engines that have waited longest are removed first. */
  private readonly seats = new Map<string, Seat>()
  private readonly closing: Promise<void>[] = []

  constructor(private readonly startEngine: () => EngineHost) {}

  /** Returns whether the page had an engine already. */
  connect(name: string, socket: WebSocket): boolean {
    const known = this.seats.get(name)
    const seat = known ?? { host: this.startEngine(), socket: null }
    this.seats.set(name, seat)
    // If a socket is still attached, it is either this page's old connection, whose end has not been noticed yet, or
    // that of a duplicated tab.
    seat.socket?.close(TAKEN_OVER)
    seat.socket = socket
    seat.host.detach()
    seat.host.onFrame((frame) => socket.send(frame))
    socket.on(
      'message',
      (data: Buffer, isBinary) => isBinary && seat.socket === socket && seat.host.send(new Uint8Array(data)),
    )
    socket.on('close', () => seat.socket === socket && this.leave(name, seat))
    return known !== undefined
  }

  async close(): Promise<void> {
    for (const name of this.seats.keys()) this.remove(name)
    await Promise.allSettled(this.closing)
  }

  private leave(name: string, seat: Seat): void {
    seat.socket = null
    seat.host.detach()
    this.seats.delete(name)
    this.seats.set(name, seat)
    const waiting = [...this.seats].filter(([, { socket }]) => !socket)
    for (const [oldest] of waiting.slice(0, -MOST_WAITING)) this.remove(oldest)
  }

  private remove(name: string): void {
    const seat = this.seats.get(name)!
    seat.socket = null
    this.seats.delete(name)
    this.closing.push(seat.host.close().catch(() => {}))
  }
}
