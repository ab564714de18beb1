import { plainType, sizeOfType, type StructLayout } from '../../../parsers/source/cuda'
import type { Program } from '../../machine/dump/arguments/program'
import { isPointerType } from '../../machine/dump/arguments/values'
import type { ValuePlace } from '../../model/causes'

interface Typed {
  place: ValuePlace
  type: string | null
}

/** A read of `size` bytes, at `offset` bytes from the start of an array. */
interface Read {
  offset: bigint | null
  size: number
  /** False if the address is the pointer plus a constant, which source spells as `pointer->member`. */
  isIndexed: boolean
  /** Estimates the size of an element, for an array whose type is unknown. */
  untypedWidth?: () => number
}

/**
 * Names the struct member that a load reads, such as `[2].charge`. Returns null unless the load starts at a member and
 * stays within it.
 */
function memberAt(
  layout: StructLayout | null,
  { offset, size, isIndexed }: Read,
): { text: string; type: string } | null {
  if (!layout || offset === null) return null
  const stride = BigInt(layout.size)
  const within = ((offset % stride) + stride) % stride
  const field = layout.fields.find((each) => each.byte === Number(within) && each.size >= size)
  const element = (offset - within) / stride
  return field
    ? { text: isIndexed || element !== 0n ? `[${element}]${field.name}` : `->${field.name.slice(1)}`, type: field.type }
    : null
}

/** Names the array element that a load reads, such as `ids[77]`, and gives its type. */
export function elementOf(program: Program, array: Typed, read: Read): Typed {
  const { offset, size, untypedWidth } = read
  const declared = array.type && isPointerType(array.type) ? plainType(array.type).slice(0, -1) : null
  const member = memberAt(declared ? program.layoutOf(declared) : null, read)
  const type = member?.type ?? (declared && sizeOfType(declared) ? declared : null)
  const isUntyped = declared === null || declared === 'void'
  const width = Math.max(size, type ? sizeOfType(type)! : isUntyped ? (untypedWidth?.() ?? 0) : 0)
  // If the element type's size is unknown, report a byte offset such as `[byte 40]`. An index based on a guessed size
  // would be misleading.
  const isOpaque = array.place.name !== null && !isUntyped && type === null && offset !== null
  const text = member?.text ?? (isOpaque ? `[byte ${offset}]` : null)
  const { elements, members = elements.map(() => null) } = array.place
  const place = { ...array.place, elements: [...elements, offset === null ? null : Number(offset / BigInt(width))] }
  return { place: text || array.place.members ? { ...place, members: [...members, text] } : place, type }
}
