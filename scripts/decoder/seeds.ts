import { opcodeKey } from '../../parsers/sass/decoder/table'
import { INSTRUCTION_SIZE } from '../../parsers/sass/model'
import type { CompiledCode } from './cubins'
import { keyOfOpcode, OPCODE, OPERATION_MASK, plainStall, range, wordAt, writeBits } from './words'

const WORDS_PER_KIND = 8
/** This many further words are taken for each opcode, since some opcodes keep their modifiers in other bits. */
const WORDS_PER_OPCODE = 96

/**
 * Samples a few words of each kind that compilers emit, the commonest kinds first. Two words are of the same kind if
 * they agree in the opcode, in the bits where most modifiers lie, and in which registers are RZ.
 */
export function compiledSeeds(code: Iterable<CompiledCode>): bigint[] {
  const kinds = new Map<number, { count: number; words: Map<number, bigint> }>()
  const byOpcode = Array.from<bigint | undefined>({ length: 0x2000 * WORDS_PER_OPCODE })
  for (const { functions } of code)
    for (const bytes of functions) {
      const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length)
      for (let at = 0; at + INSTRUCTION_SIZE <= bytes.length; at += INSTRUCTION_SIZE) {
        const third = view.getInt32(at + 8, true)
        const zeros = [2, 3, 4, 8].reduce((all, byte) => all * 2 + Number(bytes[at + byte] === 255), 0)
        const opcode = opcodeKey(view.getInt32(at, true), third)
        const low = (opcode << 10) | (zeros << 6) | (bytes[at + 12]! & 63)
        // The key is hashed to a small integer, which is fast in a Map. A rare collision only loses a seed.
        const key = (Math.imul(third >>> 8, 0x9e3779b1) ^ Math.imul(low, 0x85ebca6b)) >> 2
        let kind = kinds.get(key)
        if (!kind) kinds.set(key, (kind = { count: 0, words: new Map() }))
        const variety = Math.imul(view.getInt32(at + 4, true), 0x9e3779b1) >>> 8
        kind.count++
        if (!kind.words.has(variety % WORDS_PER_KIND))
          kind.words.set(variety % WORDS_PER_KIND, plainStall(wordAt(bytes, at)))
        byOpcode[opcode * WORDS_PER_OPCODE + (variety % WORDS_PER_OPCODE)] ??= plainStall(wordAt(bytes, at))
      }
    }
  const byKind = [...kinds.values()].sort((a, b) => b.count - a.count).flatMap(({ words }) => [...words.values()])
  return [...byKind, ...byOpcode.filter((word) => word !== undefined)]
}

/** These words have no guard and no scoreboard, and have zero or PT where predicates usually lie. */
const BLANKS = [0x000fe200_00000000_00000000_00007000n, 0x000fe200_038e0000_00000000_00007000n]

/** Gives the variants of a word with each combination of operand kinds (register, immediate or constant). */
export function withOtherOperands(word: bigint): bigint[] {
  return range(0, 16).map((kind) => writeBits(word, OPCODE, BigInt((keyOfOpcode(word) & OPERATION_MASK) | (kind << 9))))
}

/**
 * Tries every value of the opcode field: first in compiled words of the same operation, and then in the blank words.
 */
export function sweepSeeds(compiled: readonly bigint[]): bigint[] {
  return [
    ...compiled.flatMap(withOtherOperands),
    ...BLANKS.flatMap((blank) => range(0, 0x2000).map((key) => writeBits(blank, OPCODE, BigInt(key)))),
  ]
}
