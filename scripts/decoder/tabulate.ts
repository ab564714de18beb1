import { caseCount, widthOf } from '../../parsers/sass/decoder/fields'
import type { Part, Selector } from '../../parsers/sass/decoder/table'
import type { Draft, Layout } from './layout'
import type { Oracle } from './oracle'
import { caseOf, keyOf, maskOf, readBits } from './parts'
import { isMeaningless, outlineOf, splitIntoParts, templateOf } from './spelling'
import { bit, positionsOf, range, toBits, writeBits } from './words'

export interface Tabulated {
  part: Part
  /** The bits of a word that select its entry in the part's table. */
  mask: bigint
  /** For each text, the word that it was read from. */
  witnesses: bigint[]
}

/** Picks one value of the field for each of a selector's cases that has any. */
function representatives(selector: Selector, base: bigint): bigint[] {
  const usual = readBits(base, selector.bits)
  const width = widthOf(selector.bits)
  const others = range(0, 8).flatMap((low) => [usual ^ BigInt(low), usual ^ BigInt(low) ^ bit(width - 1)])
  const values = [...selector.special.map((value) => BigInt(`0x${value}`)), ...others]
  return range(0, caseCount(selector)).flatMap((each) => values.find((value) => caseOf(value, selector) === each) ?? [])
}

/**
 * Gives a word for every combination of a part's inputs, if there are at most `limit`. Otherwise it gives the
 * combinations in compiled words, and those nearest to them.
 */
function combinations(part: Part, base: bigint, compiled: readonly bigint[], limit: number): Map<number, bigint> {
  const choices = part.selectors.map((selector) => ({ selector, values: representatives(selector, base) }))
  const words = new Map<number, bigint>()
  const add = (word: bigint): unknown => words.set(keyOf(word, part), word)
  const mask = maskOf(part.bits)
  const positions = positionsOf(part.bits)
  const total = choices.reduce((product, { values }) => product * values.length, 2 ** positions.length)
  const starts = total <= limit ? [base] : [...compiled, base]
  for (const bits of new Set(starts.map((word) => word & mask))) add((base & ~mask) | bits)
  const wanted = Math.min(words.size + limit, total)
  // A map's iterator also visits what is added on the way, which makes this a breadth-first search.
  for (const word of words.values()) {
    if (words.size >= wanted) break
    for (const position of positions) add(word ^ bit(position))
    for (const { selector, values } of choices) for (const value of values) add(writeBits(word, selector.bits, value))
  }
  return words
}

/** Asks nvdisasm for each entry of a part's table. `slot` is null for a check. */
export async function tabulate(
  oracle: Oracle,
  { base, outline }: Layout,
  { fields, inputs }: Draft,
  slot: number | null,
  compiled: readonly bigint[],
  limit: number,
): Promise<Tabulated> {
  const sorted = [...inputs].sort((a, b) => a.bits[0]![0] - b.bits[0]![0])
  const part: Part = {
    bits: toBits(sorted.filter(({ field }) => !field).map(({ bits }) => bits[0]![0])),
    selectors: sorted.flatMap(({ field }) => (field ? structuredClone(field.selector) : [])),
    fields,
    texts: {},
  }
  const entries = [...combinations(part, base, compiled, limit)]
  const answers = await oracle.ask(entries.map(([, word]) => word))
  const witnesses: bigint[] = []
  entries.forEach(([key, word], index) => {
    const texts = splitIntoParts(answers[index]!)
    if (outlineOf(texts) !== outline) return
    const template = slot === null ? '' : templateOf(texts[slot]!, word, fields)
    if (isMeaningless(template) || !showsItsFields(template, part, word)) return
    part.texts[key] = template
    witnesses.push(word)
  })
  return { part, mask: sorted.reduce((mask, input) => mask | input.mask, 0n), witnesses }
}

/**
 * Whether a template has a placeholder for each field. It may lack one only if the entry is for a single special value
 * of that field, since the text could otherwise be wrong for other values.
 */
function showsItsFields(template: string, { fields, selectors }: Part, word: bigint): boolean {
  return fields.every(
    ({ bits }, index) =>
      template.includes(`$${index}`) ||
      selectors.some(
        (selector) =>
          maskOf(selector.bits) === maskOf(bits) && selector.special.includes(readBits(word, bits).toString(16)),
      ),
  )
}
