import { InputError } from '../errors'
import type { ByteSource } from './byte-source'

const utf8 = new TextDecoder()
const LONGEST_STRING = 1 << 16

export function viewOf(bytes: Uint8Array): DataView {
  return new DataView(bytes.buffer, bytes.byteOffset, bytes.length)
}

/** A 64-bit size or file offset. Values past 2^53 lose precision, but stay too large to pass a range check. */
export function sizeAt(view: DataView, at: number): number {
  return view.getUint32(at, true) + view.getUint32(at + 4, true) * 2 ** 32
}

/** The NUL-terminated string at an offset; empty if the offset lies outside. */
export function stringAt(bytes: Uint8Array, offset: number): string {
  const end = bytes.indexOf(0, offset)
  return utf8.decode(bytes.subarray(offset, end < 0 ? bytes.length : end))
}

/** Like `stringAt`, without reading the whole string table. A string that does not end is cut short. */
export function readString(table: ByteSource, offset: number): string {
  const available = Math.min(table.size - offset, LONGEST_STRING)
  if (available <= 0) return ''
  for (let length = 256; ; length *= 8) {
    const bytes = table.read(offset, Math.min(length, available))
    if (bytes.includes(0) || length >= available) return stringAt(bytes, 0)
  }
}

/** Reads little-endian values in order, and names what it was reading when they run out. */
export class Cursor {
  private readonly view: DataView

  constructor(
    private readonly data: Uint8Array,
    private readonly what: string,
    public position = 0,
  ) {
    this.view = viewOf(data)
  }

  get remaining(): number {
    return this.data.length - this.position
  }

  /** Moves past `length` bytes and returns where they start. */
  skip(length: number): number {
    if (!(length >= 0 && length <= this.remaining))
      throw new InputError('damaged', `${this.what} is damaged: it ends inside a value, at byte ${this.position}`)
    this.position += length
    return this.position - length
  }

  u8(): number {
    return this.view.getUint8(this.skip(1))
  }

  i8(): number {
    return this.view.getInt8(this.skip(1))
  }

  u16(): number {
    return this.view.getUint16(this.skip(2), true)
  }

  u32(): number {
    return this.view.getUint32(this.skip(4), true)
  }

  u64(): bigint {
    return this.view.getBigUint64(this.skip(8), true)
  }

  size64(): number {
    return sizeAt(this.view, this.skip(8))
  }

  uleb(): number {
    return this.leb(false)
  }

  sleb(): number {
    return this.leb(true)
  }

  bytes(length: number): Uint8Array {
    const start = this.skip(length)
    return this.data.subarray(start, start + length)
  }

  string(): string {
    const end = this.data.indexOf(0, this.position)
    return stringAt(this.bytes((end < 0 ? this.data.length : end) + 1 - this.position), 0)
  }

  private leb(signed: boolean): number {
    let value = 0
    for (let scale = 1; scale <= 2 ** 70; scale *= 128) {
      const byte = this.u8()
      if (byte < 0x80) return value + (signed && byte & 0x40 ? byte - 0x80 : byte) * scale
      value += (byte & 0x7f) * scale
    }
    throw new InputError('damaged', `${this.what} is damaged: a number does not end, at byte ${this.position}`)
  }
}
