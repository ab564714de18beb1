import { type ByteSource, memorySource, readAll, sliceSource, startsWith } from '../bytes/byte-source'
import { sizeAt, viewOf } from '../bytes/cursor'
import { findSignature } from '../bytes/search'
import { InputError, unlessDamaged } from '../errors'
import { requireWithin } from '../limits'
import { type Compression, unpack } from '../bytes/unpack'

/** The magic number, version 1, and the header's size. */
const SIGNATURE = [0x50, 0xed, 0x55, 0xba, 1, 0, 16, 0]
const HEADER_SIZE = 16
const ENTRY_HEADER_SIZE = 64
/** Old toolkits leave out the last two fields. */
const SHORTEST_ENTRY_HEADER = 48

const KINDS: Record<number, FatbinEntry['kind']> = { 1: 'ptx', 2: 'cubin' }
const FLAG_LZ4 = 0x2000
const FLAG_ZSTD = 0x8000
const FLAG_OBFUSCATED = 0x10000
const FLAG_ARCH_SPECIFIC = 0x100000
const FLAG_FAMILY_SPECIFIC = 0x200000

export interface FatbinEntry {
  /** `other` is LTO IR and the like, and whatever is obfuscated. */
  kind: 'cubin' | 'ptx' | 'other'
  /** 90 for sm_90 and sm_90a. */
  arch: number
  /** Such as `sm_90a`. */
  target: string
  /** The entry's size in bytes, once it is unpacked. */
  size: number
  /** Unpacks the entry anew on each call. */
  open(): ByteSource
}

/** A fatbin holds one translation unit, compiled for several targets. */
export type Fatbin = FatbinEntry[]

export interface FoundFatbins {
  fatbins: Fatbin[]
  /** Why any further fatbins could not be read. */
  damage: InputError[]
}

export function isFatbin(source: ByteSource): boolean {
  return startsWith(source, SIGNATURE)
}

/** Finds every fatbin among other bytes, reading only their headers. The search continues past a damaged one. */
export function findFatbins(source: ByteSource): FoundFatbins {
  const found: FoundFatbins = { fatbins: [], damage: [] }
  for (let at = findSignature(source, SIGNATURE, 0); at >= 0; at = findSignature(source, SIGNATURE, at))
    unlessDamaged(
      () => {
        const body = bodyAt(source, at)
        found.fatbins.push(readEntries(body))
        at += HEADER_SIZE + body.size
      },
      (error) => {
        found.damage.push(error)
        at += SIGNATURE.length
      },
    )
  return found
}

/** The fatbin that some bytes start with, whatever follows it. */
export function fatbinAtStart(source: ByteSource): Fatbin {
  return readEntries(bodyAt(source, 0))
}

function bodyAt(source: ByteSource, at: number): ByteSource {
  const room = source.size - at - HEADER_SIZE
  const size = room < 0 ? 0 : sizeAt(viewOf(source.read(at, HEADER_SIZE)), 8)
  if (size > room)
    throw new InputError('cut-off', `a fatbin is cut off ${size - room} bytes or more before its end; copy it again`)
  return sliceSource(source, at + HEADER_SIZE, size)
}

function readEntries(body: ByteSource): Fatbin {
  const entries: Fatbin = []
  for (let at = 0; at < body.size;) {
    const bytes = new Uint8Array(ENTRY_HEADER_SIZE)
    bytes.set(body.read(at, Math.min(ENTRY_HEADER_SIZE, body.size - at)))
    const header = viewOf(bytes)
    const start = at + header.getUint32(4, true)
    const size = sizeAt(header, 8)
    if (start < at + SHORTEST_ENTRY_HEADER || start + size > body.size)
      throw new InputError('damaged', `a fatbin is damaged: entry ${entries.length + 1} does not fit; copy it again`)
    entries.push(readEntry(header, sliceSource(body, start, size)))
    at = start + size
  }
  return entries
}

function readEntry(header: DataView, payload: ByteSource): FatbinEntry {
  const arch = header.getUint32(28, true)
  const flags = header.getUint32(40, true)
  const compression: Compression | null = flags & FLAG_ZSTD ? 'zstd' : flags & FLAG_LZ4 ? 'lz4' : null
  const size = compression ? sizeAt(header, 56) : payload.size
  const packedSize = header.getUint32(16, true)
  return {
    kind: flags & FLAG_OBFUSCATED ? 'other' : (KINDS[header.getUint16(0, true)] ?? 'other'),
    arch,
    target: `sm_${arch}${flags & FLAG_ARCH_SPECIFIC ? 'a' : flags & FLAG_FAMILY_SPECIFIC ? 'f' : ''}`,
    size,
    open: () => (compression ? memorySource(unpack(compression, payload.read(0, packedSize), size)) : payload),
  }
}

/** A PTX entry's text, without the padding after it. */
export function ptxText(entry: FatbinEntry): string {
  requireWithin('ptxBytes', entry.size, 'take it out with cuobjdump -xptx')
  const bytes = readAll(entry.open())
  const end = bytes.indexOf(0)
  return new TextDecoder().decode(end < 0 ? bytes : bytes.subarray(0, end))
}
