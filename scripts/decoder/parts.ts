// Evaluates a part directly from its description, which the generator keeps changing. The decoder uses `PartReader`
// instead, on finished tables.
import { caseCount, valueText, widthOf } from '../../parsers/sass/decoder/fields'
import type { Bits, Field, Part, Selector } from '../../parsers/sass/decoder/table'

const NUMBERS = Array.from({ length: 129 }, (_, number) => BigInt(number))
const ONES = NUMBERS.map((length) => (1n << length) - 1n)

export function maskOf(bits: Bits): bigint {
  let mask = 0n
  for (const [start, length] of bits) mask |= ONES[length]! << NUMBERS[start]!
  return mask
}

export function readBits(word: bigint, bits: Bits): bigint {
  let value = 0n
  for (let index = bits.length - 1; index >= 0; index--) {
    const run = bits[index]!
    value = (value << NUMBERS[run[1]]!) | ((word >> NUMBERS[run[0]]!) & ONES[run[1]]!)
  }
  return value
}

export function fieldText(word: bigint, field: Field): string {
  return valueText(readBits(word, field.bits), field)
}

export function caseOf(value: bigint, { bits, special, bySign }: Selector): number {
  const index = special.indexOf(value.toString(16))
  return index >= 0 ? index : special.length + (bySign ? Number(value >> NUMBERS[widthOf(bits) - 1]!) : 0)
}

/** Gives a word's key in `part.texts`, which combines the part's bits with the case of each of its selectors. */
export function keyOf(word: bigint, { bits, selectors }: Part): number {
  let key = Number(readBits(word, bits))
  for (const selector of selectors) key = key * caseCount(selector) + caseOf(readBits(word, selector.bits), selector)
  return key
}

/**
 * Gives a part's text for a word, including the space or comma that separates it from the others. Null if the table has
 * no entry for the word.
 */
export function partText(word: bigint, part: Part): string | null {
  const template = part.texts[keyOf(word, part)]
  if (template === undefined) return null
  if (part.fields.length === 0) return template
  return template.replace(/\$(\d)/g, (_, index: string) => fieldText(word, part.fields[Number(index)]!))
}
