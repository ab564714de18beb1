// Writes records as recorder/format.h lays them out. It shares no code with the reader.

const [DEFINITIONS, BUFFERS, EVENTS, GRAPH_EVENTS, COPIED, LARGE_COPIES] = [0, 1, 2, 3, 4, 5]
const TYPES = { int32: 3, int64: 4, float32: 6 }
const KINDS = { device: 1, managed: 2, pool: 3, mapped: 4, pinned: 5, tensor: 7 }
const MARKERS = { record: 22, wait: 23, syncStream: 26, syncEvent: 27, syncDevice: 28, create: 29, host: 30, other: 31 }
export const PENDING = 0xffffffff

const u32 = (...values) => Buffer.from(Uint32Array.from(values).buffer)
const u64 = (...values) => Buffer.from(BigUint64Array.from(values.map(BigInt)).buffer)

function entry(kind, flags, ...parts) {
  const body = Buffer.concat(parts)
  const bytes = Buffer.alloc(8 + Math.ceil(body.length / 8) * 8)
  bytes.writeUInt32LE(bytes.length, 0)
  bytes.writeUInt16LE(kind, 4)
  bytes.writeUInt16LE(flags, 6)
  body.copy(bytes, 8)
  return bytes
}

/** Drops the oldest entries as a ring does, and pads its end where an entry would wrap. */
function ring(entries, capacity) {
  const bytes = Buffer.alloc(capacity)
  const starts = []
  let head = 0
  function put(each) {
    starts.push(head)
    each.copy(bytes, head % capacity)
    head += each.length
  }
  for (const each of entries) {
    const left = capacity - (head % capacity)
    if (each.length > left) put(entry(0, 0, Buffer.alloc(left - 8)))
    put(each)
  }
  return { bytes, head, tail: starts.find((start) => head - start <= capacity) ?? 0 }
}

/**
 * Each call records one thing that the program did. Its first argument says where: a line of `/job/train.py`, or a
 * stack, innermost first, of `'FILE:LINE'` and `{ module, buildId, address }`.
 */
export class RecordWriter {
  sections = [[Buffer.alloc(8)], [], [], [], [], []]
  defined = 8
  sequence = 0
  launches = 0
  captures = 0
  capture = 0
  captured = new Map()
  live = new Map()

  definitions = new Map()

  constructor({ pid = 4242, gaps = 0, firstError = 0, python = 312, eventBytes = 1 << 16 } = {}) {
    Object.assign(this, { pid, gaps, firstError, python, eventBytes })
  }

  define(kind, ...parts) {
    const bytes = entry(kind, 0, ...parts)
    // The recorder, too, defines each name, stack and kernel only once.
    const key = bytes.toString('latin1')
    if (this.definitions.has(key)) return this.definitions.get(key)
    this.sections[DEFINITIONS].push(bytes)
    this.definitions.set(key, this.defined)
    return (this.defined += bytes.length) - bytes.length
  }

  string(text) {
    return text ? this.define(1, u32(Buffer.byteLength(text)), Buffer.from(text)) : 0
  }

  module({ module, buildId }) {
    return this.define(4, u32(this.string(module), this.string(buildId)))
  }

  frame(frame) {
    if (frame.module) return this.define(3, u32(this.module(frame), 0), u64(frame.address))
    const [, file, line] = /^(.*):(\d+)$/.exec(frame)
    return this.define(2, u32(this.string(file), this.string('main'), Number(line), 0))
  }

  stack(where) {
    const frames = typeof where === 'number' ? [`/job/train.py:${where}`] : (where ?? [])
    return frames.reduceRight((caller, frame) => this.define(5, u32(this.frame(frame), caller)), 0)
  }

  event(kind, where, { stream = 1, result = 0, flags = 0, backward = null, isWork = true } = {}, ...parts) {
    const node = backward ? this.define(7, u32(this.string(backward.node), this.stack(backward.forward))) : 0
    const capture = isWork ? this.capture : 0
    const head = [u64(++this.sequence, stream), u32(capture, this.stack(where), node, 1, result, 0)]
    const bytes = entry(kind, flags, ...head, ...parts)
    this.sections[EVENTS].push(bytes)
    if (capture || (kind === 19 && this.captures > 0)) this.sections[GRAPH_EVENTS].push(bytes)
    if (capture) this.captured.set(capture, (this.captured.get(capture) ?? 0) + 1)
    return this
  }

  /** `what` is a size in bytes, or a tensor such as `['int64', 4, 64]`. */
  allocate(where, address, what, kind = typeof what === 'number' ? 'device' : 'tensor') {
    const [type, ...shape] = typeof what === 'number' ? [] : what
    const bytes = type ? shape.reduce((a, b) => a * b, type === 'int64' ? 8 : 4) : what
    const buffer = Buffer.concat([
      u64(address, kind === 'tensor' ? Math.ceil(bytes / 512) * 512 : bytes, this.sequence + 1),
      u32(this.stack(where), 0),
      Buffer.from([KINDS[kind], 0, type ? shape.length : 0xff, TYPES[type] ?? 0]),
      u32(0, ...shape, ...Array(6 - shape.length).fill(0)),
    ])
    this.live.set(`${kind} ${address}`, buffer)
    return this.event(18, where, { stream: 0, isWork: false }, buffer)
  }

  free(where, address, kind = 'tensor', options = {}) {
    const buffer = this.live.get(`${kind} ${address}`)
    this.live.delete(`${kind} ${address}`)
    return this.event(19, where, { stream: 0, isWork: false, ...options }, buffer)
  }

  /** Each parameter is `[size, value]`. `code` is `{ bytes }` or `{ module, buildId, address }`. */
  launch(where, { name, grid = [1, 1, 1], block = [32, 1, 1], parameters, code = null }, options = {}) {
    let bytes = Buffer.alloc(0)
    const layout = parameters.flatMap(([size, value]) => {
      const offset = Math.ceil(bytes.length / Math.min(size, 8)) * Math.min(size, 8)
      const own = Buffer.from(
        BigInt.asUintN(8 * size, BigInt(value))
          .toString(16)
          .padStart(2 * size, '0'),
        'hex',
      )
      bytes = Buffer.concat([bytes, Buffer.alloc(offset - bytes.length), own.reverse()])
      return [offset, size]
    })
    const kernel = this.define(6, u32(this.string(name), parameters.length, ...layout))
    const image = code
      ? this.define(
          8,
          u32(code.module ? this.module(code) : 0, code.bytes?.length ?? 0),
          u64(code.address ?? 0),
          code.bytes ?? u32(),
        )
      : 0
    const ordinal = this.capture ? 0 : ++this.launches
    return this.event(16, where, options, u64(ordinal), u32(kernel, ...grid, ...block, 0, bytes.length, image), bytes)
  }

  upload(where, address, array, options = {}) {
    const bytes = Buffer.from(array.buffer)
    this.event(20, where, { flags: 16 | 2, ...options }, u64(address, 0x5000_0000_0000n, bytes.length, 1, 0, 0))
    this.sections[bytes.length > 1 << 12 ? LARGE_COPIES : COPIED].push(
      entry(48, 0, u64(this.sequence, address, bytes.length), bytes),
    )
    return this
  }

  copy(where, destination, source, size, options = {}) {
    return this.event(20, where, { flags: 2, ...options }, u64(destination, source, size, 1, 0, 0))
  }

  fill(where, address, size, byte, options = {}) {
    return this.event(21, where, options, u64(address, size, 1, 0), u32(byte, 1))
  }

  marker(where, kind, { handle = 0, ...options } = {}) {
    return this.event(MARKERS[kind], where, options, u64(handle))
  }

  nonBlockingStream(where, stream) {
    return this.marker(where, 'create', { stream, flags: 4 })
  }

  writeValue(where, address, value, options = {}) {
    return this.event(24, where, options, u64(address, value), u32(4, 0))
  }

  waitValue(where, address, value, options = {}) {
    return this.event(25, where, options, u64(address, value), u32(4, 0))
  }

  /** What `work` does goes into a graph, which `replay` then launches. */
  graph(work) {
    this.capture = ++this.captures
    work(this)
    this.capture = 0
    return this
  }

  replay(where, options = {}) {
    return this.event(17, where, options, u64(0x99), u32(this.captures, this.captured.get(this.captures)))
  }

  bytes() {
    const names = ['node7', '/usr/bin/python3', '/job'].map((text) => this.string(text))
    const plain = (parts) => ({ bytes: Buffer.concat(parts), tail: 0, head: Buffer.concat(parts).length })
    const sections = []
    sections[DEFINITIONS] = plain(this.sections[DEFINITIONS])
    sections[BUFFERS] = plain([Buffer.alloc(64), ...this.live.values()])
    sections[EVENTS] = ring(this.sections[EVENTS], this.eventBytes)
    sections[GRAPH_EVENTS] = ring(this.sections[GRAPH_EVENTS], 1 << 13)
    sections[COPIED] = ring(this.sections[COPIED], 1 << 15)
    sections[LARGE_COPIES] = plain(this.sections[LARGE_COPIES])
    let offset = 256
    return Buffer.concat([
      Buffer.from('FLRECORD'),
      u32(1, this.pid, 1, this.gaps),
      u64(1_800_000_000_000_000_000n),
      u32(13000, this.python, ...names, this.firstError),
      u64(0),
      ...sections.map(({ bytes, tail, head }) =>
        u64((offset += bytes.length) - bytes.length, bytes.length, tail, head),
      ),
      ...sections.map(({ bytes }) => bytes),
    ])
  }
}
