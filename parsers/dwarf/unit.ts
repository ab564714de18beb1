import type { Cursor } from '../bytes/cursor'

/** Reads the length that starts every unit. It also says whether the unit's offsets take 4 bytes or 8. */
export function readUnitExtent(cursor: Cursor): { end: number; readOffset: () => number } {
  const short = cursor.u32()
  const readOffset = short === 0xffffffff ? () => cursor.size64() : () => cursor.u32()
  const length = short === 0xffffffff ? cursor.size64() : short
  return { end: cursor.position + Math.min(length, cursor.remaining), readOffset }
}
