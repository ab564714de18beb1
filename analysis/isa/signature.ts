import type { Pattern } from '../../parsers/sass/model'

/** How many consecutive registers an operand covers. */
export type Width = number | ((pattern: Pattern) => number)

/** What an opcode does with its operands. Whatever is not a result is read. */
export interface Signature {
  /**
   * Describes the leading operands that are written: `r` for a data register and `p` for a predicate, uniform or not.
   * Listings leave out unused results, so a letter that does not fit the next operand is skipped.
   */
  readonly results: string
  /** The widths of the data registers among the results, in order. The default is 1. */
  readonly resultWidths?: readonly Width[]
  /** The widths of the other operands in order, not counting predicates. The default is 1. */
  readonly sourceWidths?: readonly Width[]
  /** Whether the address is global or generic, so that `.E` makes it 64 bits wide. */
  readonly global?: boolean
  /**
   * The widths of handle operands, keyed by the name before the bracket, as in `gdesc[UR8]`. They override
   * `sourceWidths`.
   */
  readonly handleWidths?: Readonly<Record<string, Width>>
  /** Lists the registers of an operand that the hardware need not read, by their position within the operand. */
  readonly spare?: (pattern: Pattern, operandIndex: number) => readonly number[]
  /** True if a width depends on the value of an immediate, which a pattern leaves out. */
  readonly hasMask?: boolean
  /** On sm_80 to sm_89, the first bit of the field that names a descriptor which listings do not print. */
  readonly hiddenDescriptorBit?: number
}

export const NO_RESULT: Signature = { results: '' }
export const ONE_RESULT: Signature = { results: 'r' }

/** Gives a width of two registers if the instruction has one of these modifiers, and otherwise of one. */
export function pairWith(...names: string[]): Width {
  return ({ modifiers }) => (modifiers.some((modifier) => names.includes(modifier)) ? 2 : 1)
}

/** A size in bits, as in `.128` and `.F64`, or a vector, as in `.F16x8` and `.E4M3x16`. */
const DATA_TYPE = /^(?:(64|128)|[SUF](64)|(?:B?F(16|32)|E\dM\d)x(\d+))$/

/** Gives the number of 32-bit registers that a memory instruction's data takes. */
export function accessWidth({ modifiers }: Pattern): number {
  for (const modifier of modifiers) {
    const match = DATA_TYPE.exec(modifier)
    if (match) return Math.ceil((Number(match[1] ?? match[2] ?? match[3] ?? 8) * Number(match[4] ?? 1)) / 32)
  }
  return 1
}

/** The number in the first modifier that fits a pattern. */
export function numberInModifier({ modifiers }: Pattern, pattern: RegExp): number | null {
  for (const modifier of modifiers) {
    const match = pattern.exec(modifier)
    if (match) return Number(match[1])
  }
  return null
}

/** In `F2F.F64.F32` and `I2I.S16.S32`, the result's type comes first. */
export function conversion(type: RegExp): (pattern: Pattern) => Signature {
  return ({ modifiers }) => {
    const [to = 1, from = to] = modifiers.filter((each) => type.test(each)).map((each) => (each.endsWith('64') ? 2 : 1))
    return { results: 'r', resultWidths: [to], sourceWidths: [from] }
  }
}
