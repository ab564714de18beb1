import { hex } from '../../bytes/hex'
import { CONSTANT_REGISTER, type RegisterFile, registerName } from '../model'
import { floatText } from './floats'
import type { Bits, Field, Selector } from './table'

const REGISTER_STYLES = new Set(['R', 'UR', 'P', 'UP', 'B', 'SB'])

export function widthOf(bits: Bits): number {
  let width = 0
  for (const run of bits) width += run[1]
  return width
}

export function caseCount({ special, bySign }: Selector): number {
  return special.length + (bySign ? 2 : 1)
}

const isRegisterStyle = (style: string): style is RegisterFile => REGISTER_STYLES.has(style)

/** The value with which a field names RZ, URZ, PT or UPT. Null if it can name none of them. */
export function constantValue({ style, bits }: Field): number | null {
  if (style === 'P' || style === 'UP') return 7
  if (style === 'UR' && widthOf(bits) <= 6) return 63
  return style === 'R' || style === 'UR' ? 255 : null
}

/** The number that a field's bits stand for. */
export function valueOf(raw: bigint, { bits, signed, scale, bias }: Field): bigint {
  return (signed ? BigInt.asIntN(widthOf(bits), raw) : raw) * BigInt(scale) + BigInt(bias)
}

export function valueText(raw: bigint, field: Field): string {
  const { style } = field
  if (style === 'hex') return hex(valueOf(raw, field))
  if (!isRegisterStyle(style)) return floatText(Number(raw), style)
  const index = Number(valueOf(raw, field))
  return index === constantValue(field) ? registerName({ file: style, index: CONSTANT_REGISTER }) : `${style}${index}`
}

/** The text of a field that names the register with this index, or holds the number 0. */
export function sampleText({ style }: Field, index: number): string {
  return isRegisterStyle(style) ? `${style}${index}` : style === 'hex' ? '0x0' : '0'
}
