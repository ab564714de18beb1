import { viewOf } from '../../../parsers/bytes/cursor'
import { hex } from '../../../parsers/bytes/hex'
import { remember } from '../../../parsers/lazy'
import type { ListedFunction } from '../../../parsers/listing/listing'
import {
  CONSTANT_REGISTER,
  type Instruction,
  INSTRUCTION_SIZE,
  type Operand,
  type SassFunction,
} from '../../../parsers/sass/model'
import { OLDEST_ARCHITECTURE } from '../../isa/abi'
import { NOP_OPCODE, OPCODE_BITS } from '../../isa/encoding'
import type { CodeFunction } from './catalog'

/** `exact`: every instruction was compared by its encoding. `shape`: some had none, so only their text could be. */
export type ListingMatch = { fit: 'exact' | 'shape' } | { fit: 'refused'; because: string }

/** The bytes of an instruction that can hold a general register. */
const REGISTER_BYTES = [2, 3, 4, 8]
/** Relocations patch an immediate, which lies between the destination and the control bits. */
const PATCHABLE_BYTES = { first: 2, end: 11 }

const OLD_INSTRUCTION_SIZE = 8
const MAXWELL = 50

/** Says whether a listing shows the machine code of `actual`. */
export function matchListing(listed: ListedFunction, actual: SassFunction & { code: Uint8Array }): ListingMatch {
  const because = findDifference(listed, actual)
  if (because) return { fit: 'refused', because }
  const isExact = listed.instructions.every(({ offset }) => listed.encodings.get(offset)?.length === INSTRUCTION_SIZE)
  return { fit: isExact ? 'exact' : 'shape' }
}

function findDifference(
  listed: ListedFunction,
  { arch, code, relocations }: SassFunction & { code: Uint8Array },
): string | null {
  if (listed.arch !== null && listed.arch !== arch) return `it is for sm_${listed.arch}, and the code is for sm_${arch}`
  const isOld = (arch ?? OLDEST_ARCHITECTURE) < OLDEST_ARCHITECTURE
  for (const instruction of listed.instructions) {
    const { offset } = instruction
    const word = code.subarray(offset, offset + INSTRUCTION_SIZE)
    if (word.length < (isOld ? OLD_INSTRUCTION_SIZE : INSTRUCTION_SIZE))
      return `it goes on past ${hex(code.length)}, where the code ends`
    const encoding = listed.encodings.get(offset)
    const agrees = encoding
      ? sameEncoding(encoding, word, relocations.has(offset))
      : isOld
        ? couldEncodeOld(instruction, word, arch!)
        : couldEncode(instruction, word)
    if (!agrees) return `its instruction at ${hex(offset)}, ${instruction.text}, does not match the code's bytes there`
  }
  if (!listed.complete) return null
  // Some listings leave out the NOPs that pad a function.
  const view = viewOf(code)
  const end = listed.instructions.length * INSTRUCTION_SIZE
  for (let offset = end; offset + INSTRUCTION_SIZE <= code.length; offset += INSTRUCTION_SIZE)
    if ((view.getUint16(offset, true) & OPCODE_BITS) !== NOP_OPCODE)
      return `it ends at ${hex(end)}, and the code goes on`
  return null
}

function sameEncoding(encoding: Uint8Array, word: Uint8Array, isPatched: boolean): boolean {
  const isFree = (at: number): boolean => isPatched && at >= PATCHABLE_BYTES.first && at < PATCHABLE_BYTES.end
  return encoding.every((byte, at) => byte === word[at] || isFree(at))
}

/**
 * Without an encoding, the guard and the general registers can still be checked: their fields are the same in every
 * opcode.
 */
function couldEncode({ guard, operands }: Instruction, word: Uint8Array): boolean {
  const guardBits = (guard && guard.index !== CONSTANT_REGISTER ? guard.index : 7) | (guard?.inverted ? 8 : 0)
  if (word[1]! >> 4 !== guardBits) return false
  return operands.flatMap(generalRegisters).every((index) => REGISTER_BYTES.some((at) => word[at] === index))
}

/**
 * Maxwell and Pascal encode the first register operand in one of the first two bytes. Kepler's fields are not known.
 */
function couldEncodeOld({ operands: [first] }: Instruction, word: Uint8Array, arch: number): boolean {
  const [result] = arch >= MAXWELL && first?.kind === 'register' ? generalRegisters(first) : []
  return result === undefined || word.subarray(0, 2).includes(result)
}

function generalRegisters(operand: Operand): number[] {
  const registers = operand.kind === 'register' ? [operand] : 'registers' in operand ? operand.registers : []
  return registers.filter(({ file, index }) => file === 'R' && index !== CONSTANT_REGISTER).map(({ index }) => index)
}

/** Computes a SHA-256 hash, as lower-case hexadecimal. */
export type Sha256 = (data: Uint8Array | string) => string

const hashes = new WeakMap<CodeFunction, string>()

function hashedContent({ origin }: CodeFunction): Uint8Array | string {
  if ('listed' in origin)
    return origin.listed.code ?? origin.listed.instructions.map(({ offset, text }) => `${offset} ${text}\n`).join('')
  const { cubin, entry } = origin
  const code = new Uint8Array(cubin.code(entry))
  for (const { offset } of cubin.elf.relocationsOf(entry.section))
    code.fill(0, offset + PATCHABLE_BYTES.first, offset + PATCHABLE_BYTES.end)
  return code
}

/**
 * Hashes a function's code without its relocated bytes, so that the hash is the same in its cubin and in every dump
 * that loaded it. Saved notes depend on the hash, so the way it is computed must never change.
 */
export function codeHash(fn: CodeFunction, sha256: Sha256): string {
  return remember(hashes, fn, () => sha256(hashedContent(fn)))
}
