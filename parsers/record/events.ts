import type { Cursor } from '../bytes/cursor'
import type { Dim3 } from '../cuda-core/row'
import type { Entry } from './sections'

export const BUFFER_SIZE = 64
const MOST_DIMENSIONS = 6
const PENDING = 0xffffffff
const Flag = { async: 1 << 1, nonBlocking: 1 << 2, edited: 1 << 3, fromHost: 1 << 4, toHost: 1 << 5 }
const BUFFER_KINDS = ['other', 'device', 'managed', 'pool', 'mapped', 'pinned', 'imported', 'tensor'] as const

/** The special values of `stream` that stand for CUDA's two default streams. */
export const [LEGACY_STREAM, PER_THREAD_STREAM] = [1n, 2n]

/** Where in the program a call was made. Both fields are ids in `Definitions`. */
export interface CallSite {
  stack: number
  backward: number
}

/** A buffer, with the call site of its allocation. A buffer of the kind `tensor` lies inside one of another kind. */
export interface RecordedBuffer extends CallSite {
  address: bigint
  size: bigint
  /** The sequence number of the buffer's allocation, which identifies the buffer. */
  sequence: number
  kind: (typeof BUFFER_KINDS)[number]
  /** The GPU's ordinal, or -1. */
  device: number
  /** A tensor's type and shape when it was created. `type` is PyTorch's number for the type of its elements. */
  tensor: { type: number; shape: number[] } | null
}

export interface EventHead extends CallSite {
  sequence: number
  stream: bigint
  /** If the call was captured into a graph instead of running, the number of that capture. Otherwise 0. */
  capture: number
  thread: number
  device: number
  /** A call that failed did not take place. One that is pending had not returned when the record ended. */
  outcome: 'succeeded' | 'pending' | 'failed'
}

export interface LaunchEvent extends EventHead {
  kind: 'launch'
  /** The launch's number in its process, counted from 1. It is 0 for a launch that was captured into a graph. */
  ordinal: number
  /** `kernel` and `code` are ids in `Definitions`. */
  kernel: number
  code: number
  grid: Dim3
  block: Dim3
  sharedBytes: number
  /** The bytes of the kernel's arguments. Empty if they are unknown. */
  parameters: Uint8Array
}

export interface GraphLaunchEvent extends EventHead {
  kind: 'graphLaunch'
  /** The capture that it replays, or 0 for a graph that was built node by node. */
  replayed: number
  /** How many events that capture had. */
  count: number
  /** True if its nodes were changed after the capture. */
  isEdited: boolean
}

export interface BufferEvent extends EventHead {
  kind: 'allocate' | 'free'
  buffer: RecordedBuffer
  /** True if it takes effect in its stream's order. */
  isAsync: boolean
}

/** The memory that a copy or a fill writes: `rows` rows of `size` bytes, which start `pitch` bytes apart. */
export interface Destination {
  destination: bigint
  size: bigint
  rows: bigint
  pitch: bigint
}

export interface CopyEvent extends EventHead, Destination {
  kind: 'copy'
  source: bigint
  isAsync: boolean
  /** The direction that the call gave. If neither flag is set, only the addresses show the direction. */
  isFromHost: boolean
  isToHost: boolean
}

export interface FillEvent extends EventHead, Destination {
  kind: 'fill'
  /** The bytes that are repeated. */
  pattern: Uint8Array
}

export interface ValueEvent extends EventHead {
  kind: 'valueWrite' | 'valueWait'
  address: bigint
  value: bigint
  size: 4 | 8
  condition: 'atLeast' | 'equal' | 'and' | 'nor'
}

const MARKERS = {
  22: 'eventRecord',
  23: 'eventWait',
  26: 'syncStream',
  27: 'syncEvent',
  28: 'syncDevice',
  29: 'streamCreate',
  30: 'hostFunction',
  31: 'otherWork',
} as const

export interface MarkerEvent extends EventHead {
  kind: (typeof MARKERS)[keyof typeof MARKERS]
  /** The CUDA event, for the kinds that have one. */
  handle: bigint
  /** For a new stream: true if it does not synchronise with the legacy default stream. */
  isNonBlocking: boolean
}

export type RecordedEvent =
  LaunchEvent | GraphLaunchEvent | BufferEvent | CopyEvent | FillEvent | ValueEvent | MarkerEvent

export function readBuffer(cursor: Cursor): RecordedBuffer {
  const [address, size, sequence] = [cursor.u64(), cursor.u64(), cursor.size64()]
  const [stack, backward] = [cursor.u32(), cursor.u32()]
  const kind = BUFFER_KINDS[cursor.u8()] ?? 'other'
  const [device, rank, type] = [(cursor.u8() << 24) >> 24, cursor.u8(), cursor.u8()]
  cursor.skip(4)
  const shape: number[] = []
  for (let axis = 0; axis < MOST_DIMENSIONS; axis++) shape.push(cursor.u32())
  const tensor = kind === 'tensor' && rank <= MOST_DIMENSIONS ? { type, shape: shape.slice(0, rank) } : null
  return { address, size, sequence, stack, backward, kind, device, tensor }
}

function readHead(body: Cursor): EventHead {
  const [sequence, stream, capture] = [body.size64(), body.u64(), body.u32()]
  const [stack, backward, thread, result, device] = [body.u32(), body.u32(), body.u32(), body.u32(), body.u32() | 0]
  const outcome = result === 0 ? 'succeeded' : result === PENDING ? 'pending' : 'failed'
  return { sequence, stream, capture, stack, backward, thread, device, outcome }
}

type Details<Event> = Event extends EventHead ? Omit<Event, keyof EventHead> : never
type DetailReader = (body: Cursor, flags: number) => Details<RecordedEvent>

const dim3 = (body: Cursor): Dim3 => [body.u32(), body.u32(), body.u32()]

const bufferReader =
  (kind: BufferEvent['kind']): DetailReader =>
  (body, flags) => ({ kind, buffer: readBuffer(body), isAsync: (flags & Flag.async) !== 0 })

const valueReader =
  (kind: ValueEvent['kind']): DetailReader =>
  (body) => ({
    kind,
    address: body.u64(),
    value: body.u64(),
    size: body.u32() === 8 ? 8 : 4,
    condition: (['atLeast', 'equal', 'and', 'nor'] as const)[body.u32() & 3]!,
  })

const markerReader =
  (kind: MarkerEvent['kind']): DetailReader =>
  (body, flags) => ({ kind, handle: body.u64(), isNonBlocking: (flags & Flag.nonBlocking) !== 0 })

/** The reader for each kind of event, keyed by the kind's number. */
const READERS: Partial<Record<number, DetailReader>> = {
  16(body) {
    const [ordinal, kernel, grid, block] = [body.size64(), body.u32(), dim3(body), dim3(body)]
    const [sharedBytes, size, code] = [body.u32(), body.u32(), body.u32()]
    return { kind: 'launch', ordinal, kernel, code, grid, block, sharedBytes, parameters: body.bytes(size) }
  },
  17(body, flags) {
    body.skip(8)
    return { kind: 'graphLaunch', replayed: body.u32(), count: body.u32(), isEdited: (flags & Flag.edited) !== 0 }
  },
  18: bufferReader('allocate'),
  19: bufferReader('free'),
  20: (body, flags) => ({
    kind: 'copy',
    destination: body.u64(),
    source: body.u64(),
    size: body.u64(),
    rows: body.u64(),
    pitch: body.u64(),
    isAsync: (flags & Flag.async) !== 0,
    isFromHost: (flags & Flag.fromHost) !== 0,
    isToHost: (flags & Flag.toHost) !== 0,
  }),
  21: (body) => ({
    kind: 'fill',
    destination: body.u64(),
    size: body.u64(),
    rows: body.u64(),
    pitch: body.u64(),
    pattern: body.bytes(4).subarray(0, body.u32() || 1),
  }),
  24: valueReader('valueWrite'),
  25: valueReader('valueWait'),
  ...Object.fromEntries(Object.entries(MARKERS).map(([number, kind]) => [number, markerReader(kind)])),
}

/** Null for padding, and for a kind that is not known. */
export function readEvent({ kind, flags, body }: Entry): RecordedEvent | null {
  const readDetails = READERS[kind]
  return readDetails ? Object.assign(readHead(body), readDetails(body, flags)) : null
}
