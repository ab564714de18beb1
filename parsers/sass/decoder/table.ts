/** Runs of bits in a word, as start and length, from the least significant. */
export type Bits = [start: number, length: number][]

export type FloatStyle = 'f16' | 'bf16' | 'f32' | 'f64'
export type FieldStyle = 'R' | 'UR' | 'P' | 'UP' | 'B' | 'SB' | 'hex' | FloatStyle

/** A number in the text: its bits times `scale`, plus `bias`. `f64` is the upper half of a double. */
export interface Field {
  bits: Bits
  style: FieldStyle
  signed: boolean
  scale: number
  bias: number
}

/** Classifies a field's values into cases, each of which is printed differently. */
export interface Selector {
  bits: Bits
  /** Values, in hexadecimal, that each form a case of their own. */
  special: string[]
  /** If true, the other values form two cases, according to their top bit. Otherwise they form one. */
  bySign: boolean
}

/**
 * The encoding of the guard, the mnemonic or one operand. A part whose texts are empty only says which words are legal.
 */
export interface Part {
  bits: Bits
  selectors: Selector[]
  fields: Field[]
  /**
   * The text for each combination of `bits` and selector cases (see `keyOf` in `scripts/decoder`), with `$0` for the
   * first field. A word whose key is missing is not decoded.
   */
  texts: Record<number, string>
}

/** One layout of one opcode. Every bit is fixed by `mask`, read by a part, or was seen to change nothing. */
export interface Form<P = Part> {
  /** A word has this form if its bits under `mask` equal `match`. Both are in hexadecimal. */
  mask: string
  match: string
  /** The guard, the mnemonic, then the operands. */
  parts: P[]
  checks: P[]
}

/**
 * A table is lines of JSON, parsed only when a word needs them. The first is this index. The others each hold a
 * part, or the forms of one opcode, which name their parts by line.
 */
export interface TableIndex {
  /** The version of the nvdisasm that it was learned from. */
  nvdisasm: string
  /** The SHA-256 of each library or folder that supplied seed instructions, keyed by its name. */
  learntFrom: Record<string, string>
  /** Maps each `opcodeKey` to the number of the line that holds its forms. */
  opcodes: Record<number, number>
}

/** Bits 0 to 11, and bit 91, from the first and third 32 bits of a word. */
export function opcodeKey(first: number, third: number): number {
  return (first & 0xfff) | ((third >>> 15) & 0x1000)
}

/**
 * Normalises the stall count and the yield flag, which are bits 105 to 109. The values 1 to 15 all print alike, as do
 * 17 to 27, so tables know only 1 and 17. It takes and returns the last 32 bits of a word.
 */
export function withPlainStall(last: number): number {
  const stall = (last >>> 9) & 31
  return (stall & 15) === 0 || stall > 27 ? last : (last & ~0x1e00) | 0x200
}
