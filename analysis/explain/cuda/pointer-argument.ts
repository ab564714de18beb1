import type { SassFunction } from '../../../parsers/sass/model'
import { copiesOf, expressionsOf, walkBack } from '../../flow/expressions'
import { addressTerms, type CodePoint } from '../../isa/address-terms'
import { isLoad, type MemoryUse } from '../../isa/memory-uses'
import type { RegisterId } from '../../isa/registers'
import { argumentAt, argumentInBank } from '../../machine/dump/arguments/program'
import { bytesOf, isPointerType, LOWEST_POINTER } from '../../machine/dump/arguments/values'
import type { Argument } from '../../model/arguments'
import type { ValuePlace } from '../../model/causes'

/** The pointer among a kernel's arguments that an address was made from. */
export interface PointerArgument {
  place: ValuePlace
  type: string | null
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

function pointerAt(all: readonly Argument[], offset: number): PointerArgument | null {
  const { argument, byte = 0 } = argumentInBank(all, offset, POINTER_SIZE) ?? {}
  if (!argument || offset % POINTER_SIZE !== 0) return null
  const { place, type } = argumentAt(argument, byte)
  const value = bytesOf(argument, byte, POINTER_SIZE)
  // A 64-bit argument that is added into an address can be the pointer or an offset. If its type does not say which, a
  // small value is taken to be an offset.
  const mayBeAddress = !/\b(long|double)\b/.test(type ?? '') && (!value || value >= LOWEST_POINTER)
  return isPointerType(type ?? '') || mayBeAddress ? { place, type, value } : null
}

/**
 * Finds the pointer argument behind an access, by following the upper half of its address back through adds and moves.
 * Null if that does not lead to exactly one pointer, or if the access is in a separately compiled device function.
 */
export function pointerArgument(point: CodePoint, use: MemoryUse, all: readonly Argument[]): PointerArgument | null {
  const { sass, index } = point
  const terms = sass.kind === 'kernel' ? addressTerms(point, use) : null
  const upperHalves = (terms ?? []).flatMap(({ registers }) => registers.slice(1))
  const offsets = new Set(upperHalves.flatMap((register) => addedConstants(sass, index, register)))
  const pointers = [...offsets].flatMap((offset) => pointerAt(all, offset - 4) ?? [])
  const nonNull = pointers.filter(({ type, value }) => value !== 0n || type !== null)
  const [only, other] = nonNull.length > 0 ? nonNull : pointers
  return only && !other ? only : null
}
