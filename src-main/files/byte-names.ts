import { isUtf8 } from 'node:buffer'

// A file's name on Linux can be any bytes. If they are not UTF-8, a path holds each byte past ASCII as a lone
// surrogate.

const FIRST_SURROGATE = 0xdc00
const RAW_BYTE = /([\udc80-\udcff])/gu

const byteOf = (surrogate: string): number => surrogate.charCodeAt(0) - FIRST_SURROGATE

export function nameOfBytes(bytes: Buffer): string {
  if (isUtf8(bytes)) return bytes.toString()
  return String.fromCharCode(...[...bytes].map((byte) => (byte < 0x80 ? byte : FIRST_SURROGATE + byte)))
}

/** Turns a path back into what the system's calls take. */
export function systemPath(path: string): string | Buffer {
  const pieces = path.split(RAW_BYTE)
  if (pieces.length === 1) return path
  return Buffer.concat(pieces.map((piece, nth) => (nth % 2 ? Buffer.of(byteOf(piece)) : Buffer.from(piece))))
}

/** Spells out such bytes for a message, as in `\xe9`. */
export const shownPath = (path: string): string => path.replace(RAW_BYTE, (raw) => `\\x${byteOf(raw).toString(16)}`)
