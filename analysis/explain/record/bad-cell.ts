import { hex, littleEndian } from '../../../parsers/bytes/hex'
import { elementTypeOf, holds } from '../../history/buffers'
import type { Pointer } from '../../history/pointers'
import type { Span } from '../../history/writers'
import { floatText } from '../../machine/dump/arguments/values'
import { liesInMemory } from '../../model/causes'
import type { FaultedLaunch } from './faulted-launch'

/** Where in memory a cause's value lies. */
export interface BadCell {
  pointer: Pointer
  /** Null if it is known only to be somewhere in the pointer's buffer. */
  span: Span | null
}

export function badCellOf({ fault: { cause, badValue }, pointers }: FaultedLaunch): BadCell | null {
  const pointer = pointers.find(
    ({ argument, byte }) => argument === cause?.argument && (byte ?? 0) === (cause.byte ?? 0),
  )
  if (!cause || !liesInMemory(cause) || !pointer) return null
  return { pointer, span: badValue && holds(pointer.owner.buffer, badValue.address) ? badValue : null }
}

const integerIn = (bytes: Uint8Array): bigint => BigInt.asIntN(8 * bytes.length, littleEndian(bytes))
const floatIn = (bytes: Uint8Array): string | null =>
  bytes.length < 4 ? null : floatText(littleEndian(bytes), bytes.length)
const isInteger = (text: string): boolean => /^(?:-?\d+|0x[\da-f]+)$/.test(text)

/**
 * Formats the bytes of a bad value according to its tensor's element type. Null if that type is unknown, or is a float
 * narrower than 32 bits.
 */
export function valueText({ fault: { cause } }: FaultedLaunch, { pointer }: BadCell, bytes: Uint8Array): string | null {
  if (cause!.kind === 'pointer') return hex(littleEndian(bytes))
  const type = elementTypeOf(pointer.owner.buffer)
  // Only integers have bounds, so a value with a bound is printed as an integer whatever the tensor's type.
  if (cause!.bound !== null || (type?.size === bytes.length && type.name.startsWith('int')))
    return String(integerIn(bytes))
  return type?.size === bytes.length && type.name.startsWith('float') ? floatIn(bytes) : null
}

/** Whether some bytes are the bad value, or at least would fail as it did. Null if the dump does not tell. */
export function isBad({ fault: { cause, facts } }: FaultedLaunch, bytes: Uint8Array): boolean | null {
  const [value, { value: bad, bound }] = [integerIn(bytes), cause!]
  if (bad !== null)
    return floatIn(bytes) === bad || (isInteger(bad) ? BigInt.asIntN(8 * bytes.length, BigInt(bad)) === value : null)
  const [least = null] = facts.flatMap((each) => (each.kind === 'failedTest' ? each.data.least : []))
  if ((bound !== null && value >= BigInt(bound)) || (least !== null && value < BigInt(least))) return true
  return bound !== null && (least !== null || value >= 0n) ? false : null
}
