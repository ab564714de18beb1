import type { SassFunction } from '../../../parsers/sass/model'
import { copiesOf, expressionsOf, walkBack } from '../../flow/expressions'
import { isLoad } from '../../isa/memory-uses'
import type { RegisterId } from '../../isa/registers'
import { isPointerType, LOWEST_POINTER } from '../../machine/dump/arguments/values'
import type { AddressTerm, CodePoint } from '../../isa/address-terms'
import type { Argument } from '../../model/arguments'

/** The pointer among a kernel's arguments that an address was made from. */
export interface PointerArgument {
  index: number
  /** The pointer's offset inside the argument, if that is a struct. */
  field: number | null
  value: bigint | null
}

const POINTER_SIZE = 8
const MOST_VISITS = 2000

/**
 * Gives the offsets in constant bank 0 of the words that are added into a register. The list is empty if the register
 * may hold a pointer that was loaded from memory.
 */
function addedConstants(sass: SassFunction, index: number, register: RegisterId): number[] {
  const start = [expressionsOf(sass).reaching(index, register)]
  if (walkBack(start, copiesOf, MOST_VISITS).some(({ instruction }) => isLoad(instruction))) return []
  return walkBack(start, (each) => each.terms(), MOST_VISITS)
    .flatMap((each) => each.terms())
    .flatMap((term) => (term.kind === 'constant' && term.bank === 0 && term.plus.length === 0 ? term.offset : []))
}

function pointerAt(args: readonly Argument[], offset: number): (PointerArgument & { type: string | null }) | null {
  const argument = args.find(
    (each) => offset >= Number(each.offset) && offset + POINTER_SIZE <= Number(each.offset) + each.size!,
  )
  if (!argument || offset % POINTER_SIZE !== 0) return null
  const field = offset - Number(argument.offset)
  const value = argument.value === null ? null : BigInt.asUintN(64, BigInt(argument.value) >> BigInt(8 * field))
  const isStruct = argument.size! > POINTER_SIZE
  return { index: argument.index, field: isStruct ? field : null, value, type: isStruct ? null : argument.type }
}

/** Follows the upper half of an address back through sums and copies. Null unless that leads to just one pointer. */
export function pointerArgument(
  { sass, index }: CodePoint,
  terms: readonly AddressTerm[],
  args: readonly Argument[],
): PointerArgument | null {
  const upperHalves = terms.flatMap(({ registers }) => registers.slice(1))
  const offsets = new Set(upperHalves.flatMap((register) => addedConstants(sass, index, register)))
  const candidates = [...offsets]
    .flatMap((offset) => pointerAt(args, offset - 4) ?? [])
    .filter(({ type }) => type === null || isPointerType(type) || !/\b(long|double)\b/.test(type))
  // Without a type, only its value tells a pointer from a 64-bit offset that is added to it.
  const pointers = candidates.filter(
    ({ type, value }) =>
      (type !== null && isPointerType(type)) || value === null || value === 0n || value >= LOWEST_POINTER,
  )
  const nonNull = pointers.filter(({ type, value }) => value !== 0n || type !== null)
  const [only, other] = nonNull.length > 0 ? nonNull : pointers
  return only && !other ? { index: only.index, field: only.field, value: only.value } : null
}
