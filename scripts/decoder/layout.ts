import { widthOf } from '../../parsers/sass/decoder/fields'
import type { Bits, Field, Selector } from '../../parsers/sass/decoder/table'
import { findFields, type Flip } from './fields'
import type { Oracle } from './oracle'
import { maskOf } from './parts'
import { FIRST_OPERAND, isMeaningless, MNEMONIC, numbersIn, outlineOf, splitIntoParts } from './spelling'
import { bit, positionsOf, range, REUSE, SCOREBOARDS, STALL, toBits, writeBits } from './words'

/**
 * Something that varies among the words of one form: a single bit, or a field. A field's selector says which of its
 * values are printed differently.
 */
export interface Variable {
  bits: Bits
  mask: bigint
  field: { style: Field['style']; selector: Selector } | null
}

/** A part that is still being learned: its fields, and the variables on which the rest of its text depends. */
export interface Draft {
  fields: Field[]
  inputs: Set<Variable>
}

export interface Layout {
  /** One word of the form. A part's table is filled in by changing only that part's inputs in this word. */
  base: bigint
  outline: string
  variables: Variable[]
  parts: Draft[]
  /** Each check is a set of variables that are legal only in some combinations. */
  checks: Draft[]
  /**
   * Legal words one bit away from `base` that do not fit this form, such as those with another outline (see
   * `outlineOf`).
   */
  neighbours: bigint[]
}

export const OPERAND_BITS = range(16, 102).filter((position) => position !== 91)
export const MODIFIER_BITS = OPERAND_BITS.filter((position) => position >= 72)
const YIELD_BIT = 109
const SCHEDULING_BITS = [105, YIELD_BIT, ...positionsOf(REUSE)]
const PROBED_BITS = [...range(12, 16), ...OPERAND_BITS, ...range(110, 125)]
const ALTERNATING = 0x55555555_55555555_55555555_55555555n

async function flipEach(oracle: Oracle, word: bigint, positions: number[]): Promise<[string[], Flip[]]> {
  const [text = '', ...flipped] = await oracle.ask([word, ...positions.map((position) => word ^ bit(position))])
  const flips = flipped.map((each, index) => ({ position: positions[index]!, parts: splitIntoParts(each) }))
  return [splitIntoParts(text), flips]
}

/**
 * Replaces a seed's operands with unremarkable values. With RZ, PT, zero or a power of two, nvdisasm may omit an
 * operand or print an alias of the opcode, so such a word shows little of its layout.
 */
export async function withOrdinaryValues(oracle: Oracle, seed: bigint): Promise<bigint> {
  const [parts, allFlips] = await flipEach(oracle, seed, OPERAND_BITS)
  const outline = outlineOf(parts)
  let wide = 0n
  let narrow = 0n
  for (const slot of range(FIRST_OPERAND, parts.length)) {
    const numbers = numbersIn(parts[slot]!).join()
    const flips = allFlips.filter((flip) => outlineOf(flip.parts) === outline)
    const changing = flips.filter((flip) => numbersIn(flip.parts[slot]!).join() !== numbers)
    const bits = toBits(changing.map(({ position }) => position))
    if (widthOf(bits) > 4) wide |= maskOf(bits.filter(([, length]) => length >= 3))
    else if (changing.every((flip) => flip.parts[MNEMONIC] === parts[MNEMONIC])) narrow |= maskOf(bits)
  }
  const quiet = writeBits(writeBits(seed, STALL, 17n), REUSE, 0n)
  const candidates = [0n, narrow, seed & narrow].flatMap((small) =>
    [ALTERNATING, ~ALTERNATING].map((large) => (quiet & ~wide & ~narrow) | small | (large & wide)),
  )
  const scores = (await oracle.ask(candidates)).map((text) =>
    outlineOf(splitIntoParts(text)) === outline && !isMeaningless(text) ? numbersIn(text).length : -1,
  )
  return Math.max(...scores) < 0 ? seed : candidates[scores.indexOf(Math.max(...scores))]!
}

/**
 * Flips each bit of a word to see what it does. A bit is fixed in the form if flipping it gives another form or an
 * illegal word. A bit that changes nothing is fixed too, unless it is in `mayVary`, since it may matter with other
 * modifiers.
 */
export async function findLayout(oracle: Oracle, base: bigint, mayVary: bigint): Promise<Layout> {
  const [texts, allFlips] = await flipEach(oracle, base, PROBED_BITS)
  const outline = outlineOf(texts)
  // Skip bit flips that make nvdisasm print an extra number, such as a displacement that was zero. Fields are learned
  // only for the numbers that the base instruction prints.
  const showsMore = (text: string, slot: number): boolean =>
    slot >= FIRST_OPERAND && numbersIn(text).length > numbersIn(texts[slot]!).length
  const flips = allFlips.filter((flip) => outlineOf(flip.parts) === outline && !flip.parts.some(showsMore))
  const variables = new Map<bigint, Variable>()
  const variable = (bits: Bits, style?: Field['style']): Variable => {
    const mask = maskOf(bits)
    const field = style ? { style, selector: { bits, special: [], bySign: false } } : null
    if (!variables.has(mask)) variables.set(mask, { bits, mask, field })
    return variables.get(mask)!
  }
  const single = (position: number): Variable => variable([[position, 1]])

  const parts = texts.map((text, slot): Draft => {
    const fields = slot < FIRST_OPERAND ? [] : findFields(base, texts, slot, flips, oracle.arch)
    const own = fields.map(({ bits, style }) => variable(bits, style))
    // nvdisasm omits a term of an address that is zero, so zero is made a special case now. Testing would discover that
    // too, but would take another iteration.
    return { fields, inputs: new Set(text.includes('[') ? own.map(withZeroApart) : []) }
  })
  const inFields = [...variables.keys()].reduce((all, mask) => all | mask, 0n)
  const free = mayVary | maskOf(SCOREBOARDS)
  for (const { position, parts: flipped } of flips) {
    if (inFields & bit(position)) continue
    if (free & bit(position)) single(position)
    parts.forEach(({ inputs }, slot) => {
      if (flipped[slot] !== texts[slot]) inputs.add(single(position))
      if (flipped[slot] !== texts[slot] && maskOf(REUSE) & bit(position)) inputs.add(single(YIELD_BIT))
    })
  }
  // A modifier bit that is illegal with the base word's other modifiers may be legal with different ones.
  const refused = allFlips.filter((flip) => flip.parts.length === 0 && MODIFIER_BITS.includes(flip.position))
  if (refused.length <= 3) for (const { position } of refused) parts[MNEMONIC]!.inputs.add(single(position))
  const checks = [{ fields: [], inputs: new Set(SCHEDULING_BITS.map(single)) }]
  const neighbours = allFlips
    .filter((flip) => flip.parts.length > 0 && !flips.includes(flip))
    .map(({ position }) => base ^ bit(position))
  return { base, outline, variables: [...variables.values()], parts, checks, neighbours }
}

/**
 * Clears the unused operand bits of a word that was derived from a word of another form, since compilers put zeros
 * there.
 */
export async function withoutLeftovers(oracle: Oracle, word: bigint): Promise<bigint> {
  const setBits = OPERAND_BITS.filter((position) => !MODIFIER_BITS.includes(position) && word & bit(position))
  const [texts, flips] = await flipEach(oracle, word, setBits)
  return flips.reduce(
    (rest, { position, parts }) => (parts.join() === texts.join() ? rest ^ bit(position) : rest),
    word,
  )
}

function withZeroApart(variable: Variable): Variable {
  const { style, selector } = variable.field!
  selector.special = [style === 'hex' ? '0' : (bit(widthOf(variable.bits)) - 1n).toString(16)]
  return variable
}
