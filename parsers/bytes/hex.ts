/** A number in hexadecimal: lower case, with `0x` and no padding. */
export type Hex = string

export function hex(value: number | bigint): Hex {
  return value < 0 ? `-0x${(-value).toString(16)}` : `0x${value.toString(16)}`
}

export function hexOrNull(value: number | bigint | null | undefined): Hex | null {
  return value === null || value === undefined ? null : hex(value)
}

export function hexBytes(bytes: Uint8Array): string {
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, '0')).join('')
}

export function bytesOfHex(text: string): Uint8Array {
  return Uint8Array.from({ length: text.length >> 1 }, (_, at) => parseInt(text.slice(at * 2, at * 2 + 2), 16))
}

export function littleEndian(bytes: Uint8Array): bigint {
  return bytes.reduceRight((sum, byte) => (sum << 8n) | BigInt(byte), 0n)
}
