import { type ByteSource, sliceSource } from '../bytes/byte-source'
import { Cursor, viewOf } from '../bytes/cursor'
import { InputError } from '../errors'
import { requireWithin } from '../limits'

const ENTRY_HEAD = 8

/**
 * A section of a record. `tail` and `head` count all the bytes ever written, so in a ring buffer they can exceed its
 * size.
 */
export interface Section {
  /** The section's name in error messages. */
  what: string
  contents: ByteSource
  tail: number
  head: number
}

export interface Entry {
  kind: number
  flags: number
  size: number
  /** A cursor that starts after the entry's size, kind and flags, and ends where the entry does. */
  body: Cursor
}

/** Reads a section's place from the header. */
export function readSection(header: Cursor, file: ByteSource, what: string): Section {
  const [offset, capacity, tail, head] = [header.size64(), header.size64(), header.size64(), header.size64()]
  const contents = sliceSource(file, offset, capacity)
  if (!Number.isSafeInteger(head) || tail > head || head - tail > capacity)
    throw new InputError('damaged', `${what} are damaged: they claim more bytes than their section has`)
  requireWithin('recordSectionBytes', head - tail, 'it is probably damaged, so capture again')
  return { what, contents, tail, head }
}

/** The bytes from `tail` up to `head`, in that order. */
export function usedBytes({ contents, tail, head }: Section): Uint8Array {
  const bytes = new Uint8Array(head - tail)
  if (bytes.length === 0) return bytes
  const start = tail % contents.size
  const beforeEnd = Math.min(bytes.length, contents.size - start)
  bytes.set(contents.read(start, beforeEnd))
  bytes.set(contents.read(0, bytes.length - beforeEnd), beforeEnd)
  return bytes
}

export function entryAt(bytes: Uint8Array, at: number, what: string): Entry {
  const head = at + ENTRY_HEAD <= bytes.length ? viewOf(bytes.subarray(at, at + ENTRY_HEAD)) : null
  const size = head?.getUint32(0, true) ?? 0
  if (!head || size < ENTRY_HEAD || size % ENTRY_HEAD !== 0 || at + size > bytes.length)
    throw new InputError('damaged', `${what} are damaged: no entry starts at byte ${at}`)
  const body = new Cursor(bytes.subarray(at, at + size), `one of ${what}`, ENTRY_HEAD)
  return { kind: head.getUint16(4, true), flags: head.getUint16(6, true), size, body }
}

/** Yields a section's entries, oldest first. */
export function* entriesOf(section: Section): Generator<Entry> {
  const bytes = usedBytes(section)
  for (let at = 0; at < bytes.length;) {
    const entry = entryAt(bytes, at, section.what)
    yield entry
    at += entry.size
  }
}
