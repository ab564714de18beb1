import { hex, type Hex } from '../../parsers/bytes/hex'
import type { SassFunction } from '../../parsers/sass/model'

const LONGEST_LIST = 6

export function offsetOf(fn: SassFunction, index: number): Hex {
  return hex(fn.instructions[index]!.offset)
}

/** `a`, `a and b`, `a, b and c`; a long list is cut short. */
export function firstInWords(items: readonly string[]): string {
  const shown =
    items.length > LONGEST_LIST
      ? [...items.slice(0, LONGEST_LIST - 1), `${items.length - LONGEST_LIST + 1} more`]
      : items
  return shown.length < 2 ? shown.join('') : `${shown.slice(0, -1).join(', ')} and ${shown.at(-1)}`
}

/** Such as `LDGSTS at 0x190 and 0x1a0`. */
export function instructionsInWords(fn: SassFunction, indices: readonly number[]): string {
  const opcodes = new Set(indices.map((index) => fn.instructions[index]!.opcode))
  const places = firstInWords(indices.map((index) => offsetOf(fn, index)))
  return `${opcodes.size === 1 ? [...opcodes][0] : 'the instructions'} at ${places}`
}
