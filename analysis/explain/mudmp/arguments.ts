import { hex } from '../../../parsers/bytes/hex'
import type { DumpedArgument } from '../../../parsers/mudmp/header'
import type { MmuLine } from '../../../parsers/mudmp/mudmp'
import type { Argument } from '../../model/faults'
import type { PointerMatch } from '../../model/mudmp'

/** The dump gives no sizes of buffers. Past this, a pointer below the address says nothing about it. */
const FURTHEST = 1n << 24n
/** The MMU seems to report addresses rounded down to this. */
const GRANULE = 16n
const SIGNED = /^(?:signed )?(?:char|short|int|long|long long)$/
const INTEGER = /^(?:unsigned\b[a-z ]*|bool)$/

export function describeArguments(dumped: readonly DumpedArgument[]): Argument[] {
  return dumped.map(({ type, value, words, text }, index) => {
    const bits = words?.reduceRight((sum, word) => (sum << 32n) | BigInt(word), 0n) ?? value
    const size = words ? words.length * 4 : value === null ? null : Math.ceil((text.length - 2) / 2)
    return {
      index,
      type,
      size,
      offset: null,
      value: bits === null ? null : hex(bits),
      text: value === null ? text || null : valueText(type, value, size!),
      confidence: text ? 'recorded' : null,
    }
  })
}

function valueText(type: string, value: bigint, size: number): string {
  if (SIGNED.test(type)) return String(BigInt.asIntN(size * 8, value))
  if (INTEGER.test(type)) return String(value)
  const view = new DataView(BigUint64Array.of(value).buffer)
  if (type === 'float' && size === 4) return String(Number(view.getFloat32(0, true).toPrecision(7)))
  if (type === 'double' && size === 8) return String(view.getFloat64(0, true))
  return value === 0n && isPointer(type) ? 'null' : hex(value)
}

function isPointer(type: string): boolean {
  return /\*(?: ?(?:const|_{0,2}restrict_{0,2})){0,2}$/.test(type)
}

interface Pointer {
  argument: number
  fieldOffset: number | null
  value: bigint
  isReadOnly: boolean
}

/** A struct's types are not given, so any aligned pair of words that could be an address counts. Zeros are no sign. */
function pointersIn({ type, value, words }: DumpedArgument, argument: number): Pointer[] {
  if (value !== null)
    return isPointer(type) ? [{ argument, fieldOffset: null, value, isReadOnly: /const ?\*[^*]*$/.test(type) }] : []
  return (words ?? []).flatMap((low, index) => {
    const high = words![index + 1] ?? 0
    if (index % 2 !== 0 || high === 0 || high > 0xffff) return []
    return [{ argument, fieldOffset: index * 4, value: (BigInt(high) << 32n) | BigInt(low), isReadOnly: false }]
  })
}

/** The pointers nearest below a faulting address. */
export function matchPointers({ address, direction }: MmuLine, dumped: readonly DumpedArgument[]): PointerMatch[] {
  const near = dumped.flatMap(pointersIn).flatMap((pointer) => {
    const distance = address - pointer.value
    return distance > -GRANULE && distance < FURTHEST ? [{ ...pointer, distance: Math.max(0, Number(distance)) }] : []
  })
  const least = near.reduce((nearest, { distance }) => Math.min(nearest, distance), Infinity)
  const nearest = near.filter(({ distance }) => distance === least)
  const writable = nearest.filter(({ isReadOnly }) => !isReadOnly)
  return (direction === 'write' && writable.length > 0 ? writable : nearest).map(
    ({ argument, fieldOffset, value, distance }) => ({ argument, fieldOffset, pointer: hex(value), distance }),
  )
}
