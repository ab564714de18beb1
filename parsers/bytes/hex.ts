/** Lower case, with `0x` and no padding. */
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

export function littleEndian(bytes: Uint8Array): bigint {
  return bytes.reduceRight((sum, byte) => (sum << 8n) | BigInt(byte), 0n)
}
