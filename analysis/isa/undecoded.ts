import { type Instruction, INSTRUCTION_SIZE, type SassFunction, UNDECODED } from '../../parsers/sass/model'
import { abiOf } from './abi'
import { OPCODE_BITS } from './encoding'
import { ALL_REGISTERS, type RegisterId, registersOfFile } from './registers'

// This file bounds what an undecoded instruction can do. From sm_70 on, the range that an opcode's number lies in gives
// its functional unit, and destination registers are in fixed fields.

const RESULT_BYTE = 2
const ELECT = 0x2f
/** The most registers that an arithmetic instruction writes, which is for the accumulators of an MMA. */
const WIDEST_RESULT = 8

const operationOf = (word: Uint8Array): number => (word[0]! | (word[1]! << 8)) & OPCODE_BITS
const isArithmetic = (operation: number): boolean => operation < 0x100
/** These opcodes write only per-lane registers. The other arithmetic opcodes may write uniform registers. */
const isLaneArithmetic = (operation: number): boolean => operation < 0x40 && operation !== ELECT
const isMemoryAccess = (operation: number): boolean => operation >= 0x180 && operation < 0x1ab

/**
 * Gives an undecoded instruction's bytes. Null if the instruction was decoded, or if the input lacks the machine code.
 */
export function undecodedWord({ code, arch }: SassFunction, { opcode, offset }: Instruction): Uint8Array | null {
  return opcode === UNDECODED && code && abiOf(arch) ? code.subarray(offset, offset + INSTRUCTION_SIZE) : null
}

export function undecodedMayWrite(word: Uint8Array): readonly RegisterId[] {
  const operation = operationOf(word)
  if (!isLaneArithmetic(operation) && !isMemoryAccess(operation)) return ALL_REGISTERS
  const results = registersOfFile('R').slice(word[RESULT_BYTE], word[RESULT_BYTE]! + WIDEST_RESULT)
  return [...(isLaneArithmetic(operation) ? results : registersOfFile('R')), ...registersOfFile('P')]
}

export function undecodedMayJump(word: Uint8Array): boolean {
  const operation = operationOf(word)
  return !isArithmetic(operation) && !isMemoryAccess(operation)
}
