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

/** The member of an array of structs that is read, as source spells it. Null unless the read fits one exactly. */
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

/** Names what a read finds in an array, and gives its type. */
export function elementOf(program: Program, array: Typed, read: Read): Typed {
  const { offset, size, untypedWidth } = read
  const declared = array.type && isPointerType(array.type) ? plainType(array.type).slice(0, -1) : null
  const member = memberAt(declared ? program.layoutOf(declared) : null, read)
  const type = member?.type ?? (declared && sizeOfType(declared) ? declared : null)
  const isUntyped = declared === null || declared === 'void'
  const width = Math.max(size, type ? sizeOfType(type)! : isUntyped ? (untypedWidth?.() ?? 0) : 0)
  // An element of a type that is not understood is named by its byte, because an index in a guessed unit would mislead.
  const isOpaque = array.place.name !== null && !isUntyped && type === null && offset !== null
  const text = member?.text ?? (isOpaque ? `[byte ${offset}]` : null)
  const { elements, members = elements.map(() => null) } = array.place
  const place = { ...array.place, elements: [...elements, offset === null ? null : Number(offset / BigInt(width))] }
  return { place: text || array.place.members ? { ...place, members: [...members, text] } : place, type }
}
