import type { Decoder } from '../../parsers/sass/decoder/decoder'
import { UNDECODED } from '../../parsers/sass/model'
import { MODIFIER_BITS, OPERAND_BITS, withoutLeftovers } from './layout'
import type { Oracle } from './oracle'
import { withOtherOperands } from './seeds'
import { isMeaningless } from './spelling'
import { bit, toCode } from './words'

/**
 * A modifier's field has up to this many bits. Reaching another legal value can take two bit flips, with an illegal
 * value in between.
 */
const WIDEST_MODIFIER = 4

/** The XOR masks to try: each single bit, and then each pair of modifier bits that could share a field. */
const CHANGES = [
  ...OPERAND_BITS.map(bit),
  ...MODIFIER_BITS.flatMap((low) =>
    MODIFIER_BITS.filter((high) => high > low && high - low < WIDEST_MODIFIER).map((high) => bit(low) | bit(high)),
  ),
]

/**
 * Finds legal words, one or two bits away from `starts`, that the decoder does not know yet. Each flipped bit must
 * change nvdisasm's text, since compilers do not vary the bits that have no effect.
 */
export async function lackingWords(oracle: Oracle, decoder: Decoder, starts: readonly bigint[]): Promise<bigint[]> {
  const found = await Promise.all(
    [...new Set(starts)].map(async (start) => {
      const decoded = decoder.decode(toCode(CHANGES.map((change) => start ^ change)))
      const changes = CHANGES.filter((_, nth) => decoded[nth]!.opcode === UNDECODED)
      const [own, ...texts] = await oracle.ask([start, ...changes.map((change) => start ^ change)])
      const textAfter = (change: bigint): string | undefined =>
        texts[changes.indexOf(change)] ?? decoded[CHANGES.indexOf(change)]?.text
      return changes.flatMap((change, nth) => {
        const lowest = change & -change
        const lesser = lowest === change ? [own] : [own, textAfter(lowest), textAfter(change ^ lowest)]
        return texts[nth] && !isMeaningless(texts[nth]) && !lesser.includes(texts[nth]) ? start ^ change : []
      })
    }),
  )
  return found.flat()
}

/**
 * Gives compiled words other kinds of operand, and returns the legal results that the decoder does not know yet.
 * Starting from compiled words keeps the bits that compilers set but nvdisasm does not print.
 */
export async function lackingOperandKinds(
  oracle: Oracle,
  decoder: Decoder,
  compiled: readonly bigint[],
): Promise<bigint[]> {
  const unknown = (words: bigint[]): bigint[] => {
    const decoded = decoder.decode(toCode(words))
    return words.filter((_, nth) => decoded[nth]!.opcode === UNDECODED)
  }
  const words = unknown(compiled.flatMap(withOtherOperands))
  const texts = await oracle.ask(words)
  const legal = words.filter((_, nth) => texts[nth] && !isMeaningless(texts[nth]))
  return unknown(await Promise.all(legal.map((word) => withoutLeftovers(oracle, word))))
}
