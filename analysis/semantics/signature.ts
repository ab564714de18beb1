import type { Instruction } from '../../parsers/sass/model'

/** How many consecutive registers an operand covers. */
export type Width = number | ((instruction: Instruction) => number)

/** What an opcode does with its operands. Whatever is not a result is read. */
export interface Signature {
  /**
   * The leading operands that are written: `r` for a data register and `p` for a predicate, of either kind.
   * Listings leave out unused results, so a letter that does not fit the next operand is skipped.
   */
  readonly results: string
  /** Of the data registers among the results, in order. The default is 1. */
  readonly resultWidths?: readonly Width[]
  /** Of the other operands in order, not counting predicates. The default is 1. */
  readonly sourceWidths?: readonly Width[]
  /** Whether the address is global or generic, so that `.E` makes it 64 bits wide. */
  readonly global?: boolean
  /** By the name before the bracket, as in `gdesc[UR8]`. The default is 1. */
  readonly handleWidths?: Readonly<Record<string, Width>>
  /** Registers of an operand that the hardware is given but need not use, by their position in the operand. */
  readonly spare?: (instruction: Instruction, operandIndex: number) => readonly number[]
  /** On sm_80 to sm_89, the first bit of the field that names a descriptor which listings do not print. */
  readonly hiddenDescriptorBit?: number
}

/** Keys are opcodes, separated by spaces. A function picks the signature by modifiers, or finds none. */
export type Family = Readonly<Record<string, Signature | ((instruction: Instruction) => Signature | null)>>

export const NO_RESULT: Signature = { results: '' }
export const ONE_RESULT: Signature = { results: 'r' }

/** A pair if the instruction has one of these modifiers. */
export function pairWith(...names: string[]): Width {
  return ({ modifiers }) => (modifiers.some((modifier) => names.includes(modifier)) ? 2 : 1)
}

const ACCESS_WIDTHS: Readonly<Record<string, number>> = {
  64: 2,
  U64: 2,
  S64: 2,
  F64: 2,
  F32x2: 2,
  F16x4: 2,
  BF16x4: 2,
  128: 4,
  F32x4: 4,
  F16x8: 4,
  BF16x8: 4,
}

/** The size of the data that a memory instruction moves. */
export function accessWidth({ modifiers }: Instruction): number {
  for (const modifier of modifiers) if (Object.hasOwn(ACCESS_WIDTHS, modifier)) return ACCESS_WIDTHS[modifier]!
  return 1
}

/** The number in the first modifier that fits a pattern. */
export function numberInModifier({ modifiers }: Instruction, pattern: RegExp): number | null {
  for (const modifier of modifiers) {
    const match = pattern.exec(modifier)
    if (match) return Number(match[1])
  }
  return null
}

export function countBits(mask: number): number {
  let count = 0
  for (let rest = mask; rest !== 0; rest &= rest - 1) count++
  return count
}
