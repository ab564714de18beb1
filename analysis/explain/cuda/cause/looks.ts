import { floatText } from '../../../machine/dump/arguments/values'
import type { LookData } from '../../../model/facts/causes'
import type { OneOf } from '../../../model/facts/one-of'

/** If both halves of a 64-bit value are below this, they can be two 32-bit indices. */
const PLAUSIBLE_INDEX = 1n << 24n

/**
 * Says what a bad index looks like, since it is often a value of another type or a mark for "none". `bits` are the
 * value as it lay in memory.
 */
export function lookOf(bits: bigint, width: number, read: bigint): OneOf<LookData> | null {
  const [low, high] = [BigInt.asUintN(32, bits), bits >> 32n]
  const extremes = [32n, 64n].flatMap((size) => [(1n << (size - 1n)) - 1n, -(1n << (size - 1n))])
  if (extremes.includes(read))
    return { kind: 'sentinel', data: { bits: BigInt.asIntN(32, read) === read ? 32 : 64, isLargest: read > 0n } }
  if (read < 0n) return null
  const float = high === 0n && width >= 32 ? floatText(low, 4) : ''
  if (/^-?\d{1,3}(?:\.\d{1,3})?$/.test(float) && low % 0x10000n === 0n && Number(float) !== 0)
    return { kind: 'float', data: { text: float } }
  if (high === 0n && low >= 0xffffff00n) return { kind: 'unsignedNegative', data: { value: BigInt.asIntN(32, low) } }
  const isPair = width === 64 && high > 0n && high < PLAUSIBLE_INDEX && low < PLAUSIBLE_INDEX
  return isPair ? { kind: 'twoHalves', data: { low, high } } : null
}
