import { type ByteSource, startsWith } from '../bytes/byte-source'
import { Cursor } from '../bytes/cursor'
import { InputError } from '../errors'
import { lazy } from '../lazy'
import { Definitions } from './definitions'
import { BUFFER_SIZE, readBuffer, readEvent, type RecordedBuffer, type RecordedEvent } from './events'
import { entriesOf, readSection, type Section, usedBytes } from './sections'

// recorder/format.h has the layout that the files of this folder read.

const MAGIC = [...new TextEncoder().encode('FLRECORD')]
const VERSION = 1
const HEADER_SIZE = 256
const COPIED_BYTES = 48

/** What the recorder could not record, in the order of their bits. */
const GAPS = [
  'python',
  'parameters',
  'kernelNames',
  'tensors',
  'backward',
  'definitionsFull',
  'buffersFull',
  'driverCalls',
  'dumpMemory',
] as const

export type RecordGap = (typeof GAPS)[number]

export function isRecord(source: ByteSource): boolean {
  return startsWith(source, MAGIC)
}

/** What one process asked of its GPUs. Opening reads the header. Each section is read when it is first asked for. */
export class ProcessRecord {
  readonly pid: number
  readonly gaps: ReadonlySet<RecordGap>
  readonly started: Date
  readonly hasPython: boolean
  readonly host: string | null
  /** The path of the executable. */
  readonly program: string | null
  /** Where relative paths start from. */
  readonly directory: string | null
  /** The first `CUresult` that told the program of a GPU fault. */
  readonly firstError: number | null
  readonly definitions: Definitions
  private readonly sections: Record<'buffers' | 'events' | 'graphEvents' | 'copiedBytes' | 'largeCopies', Section>

  constructor(source: ByteSource) {
    const header = new Cursor(source.read(0, HEADER_SIZE), 'its header', MAGIC.length)
    const version = header.u32()
    if (version !== VERSION)
      throw new InputError('unsupported', `it is of version ${version}, so open it with the Faultline that made it`)
    this.pid = header.u32()
    header.skip(4)
    const gaps = header.u32()
    this.gaps = new Set(GAPS.filter((_, bit) => gaps & (1 << bit)))
    this.started = new Date(Number(header.u64() / 1_000_000n))
    header.skip(4)
    this.hasPython = header.u32() !== 0
    const [host, program, directory] = [header.u32(), header.u32(), header.u32()]
    this.firstError = header.u32() || null
    header.skip(8)
    this.definitions = new Definitions(readSection(header, source, 'its definitions'))
    this.sections = {
      buffers: readSection(header, source, 'its buffers'),
      events: readSection(header, source, 'its events'),
      graphEvents: readSection(header, source, "its graphs' events"),
      copiedBytes: readSection(header, source, 'its copied bytes'),
      largeCopies: readSection(header, source, 'its large copies'),
    }
    this.host = this.definitions.string(host)
    this.program = this.definitions.string(program)
    this.directory = this.definitions.string(directory)
  }

  /** The latest events, oldest first. */
  readonly events = lazy(() => eventsIn(this.sections.events))

  /**
   * The events that were captured into graphs, and the frees of the buffers that those may point to. They are kept
   * longer than `events`.
   */
  readonly graphEvents = lazy(() => eventsIn(this.sections.graphEvents))

  /** The buffers that had not been freed when the record ended. */
  readonly liveBuffers = lazy((): RecordedBuffer[] => {
    const cursor = new Cursor(usedBytes(this.sections.buffers), 'its table of buffers')
    const buffers: RecordedBuffer[] = []
    while (cursor.remaining >= BUFFER_SIZE) buffers.push(readBuffer(cursor))
    return buffers.filter(({ address }) => address !== 0n)
  })

  /** The data of copies from the host, keyed by each copy's sequence number. */
  readonly copiedBytes = lazy(() => {
    const copies = new Map<number, Uint8Array>()
    for (const { kind, body } of [...entriesOf(this.sections.copiedBytes), ...entriesOf(this.sections.largeCopies)]) {
      if (kind !== COPIED_BYTES) continue
      const sequence = body.size64()
      body.skip(8)
      copies.set(sequence, body.bytes(body.size64()))
    }
    return copies
  })
}

function eventsIn(section: Section): RecordedEvent[] {
  const events: RecordedEvent[] = []
  for (const entry of entriesOf(section)) {
    const event = readEvent(entry)
    if (event) events.push(event)
  }
  return events
}
