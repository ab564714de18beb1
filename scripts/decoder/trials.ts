import { widthOf } from '../../parsers/sass/decoder/fields'
import type { Random } from '../random'
import type { Layout, Variable } from './layout'
import { keyOf, maskOf, readBits } from './parts'
import type { Tabulated } from './tabulate'
import { bit, range, STALL, writeBits } from './words'

/** The bits of the infinities, of NaNs and of ±1. For f32 and f64, also the values on either side of a billion. */
const NOTABLE_FLOATS: Record<string, bigint[]> = {
  f16: [0x7c00n, 0xfc00n, 0x7e00n, 0x7c01n, 0x3c00n, 0xbc00n],
  bf16: [0x7f80n, 0xff80n, 0x7fc0n, 0x7f81n, 0x3f80n, 0xbf80n],
  f32: [0x7f800000n, 0xff800000n, 0x7fc00000n, 0x7f800001n, 0x3f800000n, 0xbf800000n, 0x4e6e6b27n, 0x4e6e6b28n],
  f64: [0x7ff00000n, 0xfff00000n, 0x7ff80000n, 0x7ff00001n, 0x3ff00000n, 0xbff00000n, 0x41cdcd64n, 0x41cdcd65n],
}

/** Gives the values of a field that nvdisasm may print in a special way. */
export function notableValues({ bits, field }: Variable): bigint[] {
  const width = widthOf(bits)
  if (width <= (field!.style === 'hex' ? 8 : 4)) return range(0, 2 ** width).map(BigInt)
  const ones = bit(width) - 1n
  const floats = NOTABLE_FLOATS[field!.style]
  if (floats) return [0n, ones, 1n, bit(width - 1), ...floats]
  const powers = field!.style === 'hex' ? range(0, width).map(bit) : []
  return [0n, ones, ones - 1n, ...powers, ...powers.slice(2).map((power) => power - 1n)]
}

/** Generates test words that a form claims to decode, to be compared with nvdisasm. */
export class Trials {
  private readonly fields: { variable: Variable; notable: bigint[] }[]
  private readonly free: bigint

  constructor(
    private readonly layout: Layout,
    private readonly random: Random,
  ) {
    this.fields = layout.variables
      .filter(({ field }) => field)
      .map((variable) => ({ variable, notable: notableValues(variable) }))
    this.free = layout.variables.reduce((all, { mask }) => all | mask, 0n)
  }

  quick(tables: Tabulated[]): bigint[] {
    return range(0, 32).flatMap(() => this.word(tables, 0n, 0n))
  }

  /**
   * Gives a word for each table entry and for each notable value of each field, with the other bits random, and then
   * some wholly random words.
   */
  thorough(tables: Tabulated[]): bigint[] {
    return [
      ...tables.flatMap((table) =>
        table.witnesses.flatMap((witness) => this.word(tables, maskOf(table.part.bits), witness)),
      ),
      ...this.fields.flatMap(({ variable: { bits, mask }, notable }) =>
        notable.flatMap((value) => this.word(tables, mask, writeBits(0n, bits, value))),
      ),
      ...range(0, 16 * this.fields.length).flatMap(() => this.word(tables, 0n, 0n)),
    ]
  }

  /**
   * Makes a random word of the form whose bits under `mask` are those of `kept`. The list is empty if none is found.
   */
  private word(tables: Tabulated[], mask: bigint, kept: bigint): bigint[] {
    const { random, free } = this
    const isKnown = (word: bigint, { part }: Tabulated): boolean => keyOf(word, part) in part.texts
    for (let attempt = 0; attempt < 4; attempt++) {
      let word = (this.layout.base & ~free) | (random.bits(128) & free)
      for (const { variable, notable } of this.fields) {
        const zero = variable.field!.style.endsWith('R') || variable.field!.style.endsWith('P') ? -1n : 0n
        const choice = random.below(3)
        if (choice < 2) word = writeBits(word, variable.bits, choice === 0 ? zero : random.pick(notable))
      }
      word = (word & ~mask) | (kept & mask)
      for (const table of tables) {
        if (isKnown(word, table) || table.witnesses.length === 0) continue
        const changed = table.mask & ~mask
        word = (word & ~changed) | (random.pick(table.witnesses) & changed)
      }
      if (tables.every((table) => isKnown(word, table))) return [this.withAnyStall(word)]
    }
    return []
  }

  private withAnyStall(word: bigint): bigint {
    const stall = readBits(word, STALL)
    if (stall !== 1n && stall !== 17n) return word
    return writeBits(word, STALL, stall + BigInt(this.random.below(stall === 1n ? 15 : 11)))
  }
}
