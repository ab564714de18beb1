import type { ValueEvent } from '../../../parsers/record/events'
import type { RecordGap } from '../../../parsers/record/record'
import type { ValuePlace } from '../causes'
import type { Access } from '../faults'
import type { HostFrame } from '../frames'
import type { HostSite } from '../host-frames'
import type { ThreadName } from './dumps'
import type { OneOf } from './one-of'

/** A buffer, named by the kernel's pointer to it if there is one. */
export interface NamedBuffer {
  place: ValuePlace | null
  size: bigint
  tensor: string | null
  made: HostSite
}

/** An operation that can write GPU memory: a kernel launch, a copy or a fill (memset). */
export interface Deed {
  kind: 'launch' | 'hostCopy' | 'copy' | 'fill'
  /** Demangled. */
  kernel: string | null
  site: HostSite
  isInGraph: boolean
}

/** What the bits of a bad integer look like. */
export interface GarbageData {
  floats: { texts: string[] }
  pattern: { byte: number }
}

export interface StreamName {
  kind: 'default' | 'other'
  handle: bigint
  made: HostSite | null
}

export type ValueWait = Pick<ValueEvent, 'value' | 'condition'> & {
  stream: StreamName
  site: HostSite
  buffer: NamedBuffer | null
}

/** These facts are causes, and outrank the causes that the dump alone shows. */
export interface RecordCauseFacts {
  /** If the launch is part of a CUDA graph, `captured` is where that graph was captured. */
  freedMemory: {
    buffer: NamedBuffer
    freed: HostSite
    unmapped: HostSite | null
    captured: HostSite | null
    isLate: boolean
  }
  reusedBuffer: {
    buffer: NamedBuffer
    freed: HostSite
    reused: HostSite
    writer: Deed
    captured: HostSite | null
    isRace: boolean
  }
  overrunBy: {
    buffer: NamedBuffer
    writer: Deed
    /** The buffer that the writer was meant to write, and whose bounds it exceeded. */
    overrun: NamedBuffer
    store: HostFrame | null
    /** How many bytes past the end the writer was seen to store. A negative number is before the start. */
    excess: bigint
    isWhole: boolean
  }
}

export interface RecordFacts {
  strayOnRerun: ThreadName & Pick<Access, 'direction'> & { place: ValuePlace }
  /** The line of the kernel that loads the bad value. */
  readAt: { frame: HostFrame }
  outsideBuffer: Pick<Access, 'direction'> & { buffer: NamedBuffer; distance: bigint }
  /** `value` is null if the dump already shows the value, so that the report does not repeat it. */
  hostValue: { value: string | null; buffer: NamedBuffer; writer: Deed }
  /** The thread passes its assert when it is replayed on the data that the host had written. */
  soundFromHost: null
  changedValue: { value: string | null; buffer: NamedBuffer; writer: Deed }
  garbage: OneOf<GarbageData>
  otherElementType: { buffer: NamedBuffer; declared: string }
  neverWritten: { buffer: NamedBuffer }
  lastWriter: { buffer: NamedBuffer; writer: Deed; isSeenToWrite: boolean }
  madeAt: { buffer: NamedBuffer }
  unorderedWriter: { writer: Deed; isEarlier: boolean }
  /** The lines of the host's source that assign the value which the cause names. `name` is how the source spells it. */
  setAt: { what: 'grid' | 'argument' | 'member'; name: string; frames: HostFrame[] }
  computedFrom: { sites: HostSite[] }
  freedEarly: { buffer: NamedBuffer; freed: HostSite }
}

/** In a report, these facts come after the facts from the other inputs. */
export interface RecordContextFacts {
  inBackward: { node: string | null; forward: HostSite }
  inGraph: { captured: HostSite; replayed: HostSite; isEdited: boolean }
  polledValue: { writer: Deed }
  kernelLaunched: { kernel: string; site: HostSite }
  metError: { name: string }

  endlessWait: ValueWait & { written: { value: bigint; site: HostSite } | null; isClosed: boolean }
  blockedWrite: ValueWait & { write: HostSite }
  hostWaits: { on: StreamName | 'event' | 'device'; site: HostSite }
  unfinished: { count: number; sites: HostSite[] }
  hostFunction: { stream: StreamName; site: HostSite }
}

export interface RecordGaps {
  whichLaunch: { count: number; sites: HostSite[]; isChosen: boolean }
  hostLines: { module: string; why: 'notFound' | 'noDebugInfo' }
  earlierWriter: { buffer: NamedBuffer }
  notRecorded: { gap: Exclude<RecordGap, 'dumpMemory'> }
  onlyRecord: null
  noDump: null
}

export interface RecordHeadlines {
  streamWaits: null
  hostWaits: null
  quietRecord: null
}
