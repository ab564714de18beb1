import { remember } from '../../parsers/lazy'
import { bitsOfType } from '../../parsers/ptx/variables'
import { apply, type Value } from '../isa/values/value'
import { extended } from '../isa/values/words'

/** The type that an instruction names, such as `s32` or `f16x2`. */
export interface PtxType {
  name: string
  /** The width in bits of the whole type. For a packed type, that covers all its elements. */
  bits: number
  words: number
  signed: boolean
  isFloat: boolean
  /** The name of one element, and how many it packs. */
  element: string
  count: number
}

const types = new Map<string, PtxType | null>()

/** Null for a modifier that is not a type. */
export function typeNamed(name: string): PtxType | null {
  const bits = /^(?:e4m3|e5m2)x2$/.test(name) ? 16 : bitsOfType(name)
  if (bits === null) return null
  return remember(types, name, () => {
    const [element = name, count = 1] = name.split('x')
    const [signed, isFloat] = [name.startsWith('s'), /^(?:[bt]?f|e)/.test(name)]
    return { name, bits, words: Math.ceil(bits / 32), signed, isFloat, element, count: Number(count) }
  })
}

export const [PREDICATE, U32, U64] = ['pred', 'u32', 'u64'].map(typeNamed) as [PtxType, PtxType, PtxType]

/** Sign- or zero-extends a value of fewer than 32 bits, since the bits above it in its register may hold anything. */
export function widened(word: Value, { bits, signed }: Pick<PtxType, 'bits' | 'signed'>): Value {
  return bits >= 32 || bits === 1 ? word : apply((narrow) => extended(narrow, bits, signed), word)
}
