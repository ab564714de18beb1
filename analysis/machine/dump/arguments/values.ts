import { hex } from '../../../../parsers/bytes/hex'
import type { Argument } from '../../../model/arguments'

const SIGNED = /^(?:(?:signed )?(?:char|short|int|long|long long)|int\d+_t|ptrdiff_t|[is]\d+)$/
const UNSIGNED = /^(?:bool|unsigned(?: char| short| int| long| long long)?|uint\d+_t|size_t)$/

/** Sizes and offsets stay below this value, and the addresses of a GPU's or a host's heap lie above it. */
export const LOWEST_POINTER = 1n << 33n

export const POINTERS_END = 1n << 49n

export function isPointerType(type: string): boolean {
  return /\*(?: ?(?:const|_{0,2}restrict_{0,2})){0,2}$/.test(type)
}

export const isUnsignedType = (type: string): boolean => UNSIGNED.test(type)

/** Writes a float with the fewest digits that tell it from its neighbours: 0.088, not 0.0879999995. */
export function floatText(bits: bigint, size: number): string {
  const view = new DataView(BigUint64Array.of(bits).buffer)
  if (size === 8) return String(view.getFloat64(0, true))
  const number = view.getFloat32(0, true)
  const rounded = Array.from({ length: 9 }, (_, digits) => Number(number.toPrecision(digits + 1)))
  return String(rounded.find((each) => Math.fround(each) === number) ?? number)
}

/** A value of up to 8 bytes, as its type reads. */
export function scalarText(value: bigint, size: number, type: string | null): string {
  if ((type === 'float' && size === 4) || (type === 'double' && size === 8)) return floatText(value, size)
  if (type && SIGNED.test(type)) return String(BigInt.asIntN(8 * size, value))
  return type && UNSIGNED.test(type) ? String(value) : hex(value)
}

/** Gives some bytes of an argument as an unsigned number, or null if the dump lacks its value. */
export const bytesOf = ({ value }: Argument, byte: number, size: number): bigint | null =>
  value === null ? null : BigInt.asUintN(8 * size, BigInt(value) >> BigInt(8 * byte))

/** The words of an argument that look like addresses. */
export function pointersIn(argument: Argument): bigint[] {
  const { size, type, fields } = argument
  const isPointer = size === 8 && (type === null || isPointerType(type))
  const bytes =
    fields.length > 0 ? fields.flatMap((field) => (field.size === 8 ? field.byte : [])) : isPointer ? [0] : []
  const words = bytes.map((byte) => bytesOf(argument, byte, 8) ?? 0n)
  return words.filter((word) => word >= LOWEST_POINTER && word < POINTERS_END)
}
