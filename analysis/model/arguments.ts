import type { Hex } from '../../parsers/bytes/hex'
import type { Confidence } from './claims'

/**
 * A member of a struct argument. If the struct's definition is not found in the source, each 8 bytes count as a field.
 */
export interface ArgumentField {
  name: string | null
  type: string | null
  byte: number
  size: number
  text: string
}

export interface Argument {
  index: number
  /** The parameter's name in the source. */
  name: string | null
  type: string | null
  /** In bytes. */
  size: number | null
  /** The argument's offset in constant bank 0. */
  offset: Hex | null
  /** The argument's bits as one little-endian number. */
  value: Hex | null
  /** The value, printed according to its type. */
  text: string | null
  /** Empty unless the argument is a struct. */
  fields: ArgumentField[]
  confidence: Confidence | null
}
