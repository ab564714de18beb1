import { type Bits, opcodeKey, withPlainStall } from '../../parsers/sass/decoder/table'
import { INSTRUCTION_SIZE } from '../../parsers/sass/model'
import { maskOf } from './parts'

export const ALL_BITS = (1n << 128n) - 1n
export const STALL: Bits = [[105, 5]]
export const REUSE: Bits = [[122, 3]]
/** The fields for an instruction's two scoreboards, and its mask of scoreboards to wait for. */
export const SCOREBOARDS: Bits = [[110, 12]]
export const OPCODE: Bits = [
  [0, 12],
  [91, 1],
]

/**
 * The bits of the opcode field that select the operation. The other bits choose between register, immediate and
 * constant operands.
 */
export const OPERATION_MASK = 0x1ff

export function range(start: number, end: number): number[] {
  return Array.from({ length: end - start }, (_, index) => start + index)
}

export function bit(position: number): bigint {
  return 1n << BigInt(position)
}

export function toBits(positions: readonly number[]): Bits {
  const bits: Bits = []
  for (const position of positions) {
    const last = bits.at(-1)
    if (last && last[0] + last[1] === position) last[1]++
    else bits.push([position, 1])
  }
  return bits
}

export function positionsOf(bits: Bits): number[] {
  return bits.flatMap(([start, length]) => range(start, start + length))
}

export function writeBits(word: bigint, bits: Bits, value: bigint): bigint {
  let result = word & ~maskOf(bits)
  let rest = value
  for (const [start, length] of bits) {
    result |= BigInt.asUintN(length, rest) << BigInt(start)
    rest >>= BigInt(length)
  }
  return result
}

export function keyOfOpcode(word: bigint): number {
  return opcodeKey(Number(word & 0xfffn), Number(BigInt.asIntN(32, word >> 64n)))
}

export function plainStall(word: bigint): bigint {
  return BigInt.asUintN(96, word) | (BigInt(withPlainStall(Number(word >> 96n)) >>> 0) << 96n)
}

export function wordAt(code: Uint8Array, offset: number): bigint {
  const view = new DataView(code.buffer, code.byteOffset + offset, INSTRUCTION_SIZE)
  return view.getBigUint64(0, true) | (view.getBigUint64(8, true) << 64n)
}

export function toCode(words: readonly bigint[]): Buffer {
  const code = Buffer.alloc(words.length * INSTRUCTION_SIZE)
  words.forEach((word, index) => {
    code.writeBigUInt64LE(BigInt.asUintN(64, word), index * INSTRUCTION_SIZE)
    code.writeBigUInt64LE(word >> 64n, index * INSTRUCTION_SIZE + 8)
  })
  return code
}
