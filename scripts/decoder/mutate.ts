import type { Decoder } from '../../parsers/sass/decoder/decoder'
import { UNDECODED } from '../../parsers/sass/model'
import { Random } from '../random'
import { sweepSeeds } from './seeds'
import { bit, keyOfOpcode, toCode, writeBits } from './words'

const BYTE_FIELDS = [16, 24, 32, 64, 72]
const PREDICATE_FIELDS = [12, 68, 77, 81, 84, 87]
const CHANGES_PER_STEP = 3

/**
 * Makes one random change to a word. It does not use the decoder's tables, only the usual positions of operands and the
 * values that are often special.
 */
function changed(word: bigint, random: Random): bigint {
  const put = (start: number, length: number): bigint => {
    const any = random.bits(length)
    const values = [0n, -1n, 1n, bit(random.below(length)), any, any, any >> BigInt(random.below(length))]
    return writeBits(word, [[start, length]], random.pick(values))
  }
  return random.pick([
    () => word ^ bit(9 + random.below(119)),
    () => word ^ bit(72 + random.below(30)),
    () => put(random.pick(BYTE_FIELDS), 8),
    () => put(random.pick(PREDICATE_FIELDS), 3),
    () =>
      put(
        ...random.pick<[number, number]>([
          [32, 32],
          [40, 24],
          [38, 16],
          [32, 16],
          [48, 16],
        ]),
      ),
    () =>
      put(
        ...random.pick<[number, number]>([
          [105, 5],
          [110, 3],
          [113, 3],
          [116, 6],
          [122, 4],
        ]),
      ),
  ])()
}

/**
 * Gives words that the decoder claims to know. They are found by random walks that start from compiled words, and from
 * a word of every other known opcode.
 */
export function mutatedWords(decoder: Decoder, compiled: readonly bigint[], count: number, seed = 1n): bigint[] {
  const random = new Random(seed)
  const decodes = (words: bigint[]): boolean[] =>
    decoder.decode(toCode(words)).map(({ opcode }) => opcode !== UNDECODED)
  const perOpcode = (words: readonly bigint[]): bigint[] => [
    ...new Map(words.map((word) => [keyOfOpcode(word), word])).values(),
  ]
  const swept = sweepSeeds(perOpcode(compiled)).reverse()
  const known = decodes(swept)
  const perMnemonic = [
    ...new Map(compiled.map((word) => [`${word & 0xfffn} ${(word >> 72n) & 0xffffffn}`, word])).values(),
  ]
  const walkers = [
    ...random.sample(perMnemonic, 2000),
    ...perOpcode(compiled),
    ...perOpcode(swept.filter((_, index) => known[index])),
  ]
  const found: bigint[] = []
  while (found.length < count) {
    const steps = walkers.map((word) => {
      let next = word
      for (let left = random.below(CHANGES_PER_STEP); left >= 0; left--) next = changed(next, random)
      return next
    })
    decodes(steps).forEach((isKnown, index) => {
      if (isKnown && steps[index] !== walkers[index]) found.push((walkers[index] = steps[index]!))
    })
  }
  return found.slice(0, count)
}
