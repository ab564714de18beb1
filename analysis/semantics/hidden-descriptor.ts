import type { Instruction, SassFunction } from '../../parsers/sass/model'
import { type RegisterId, registerRun } from './registers'
import { isGlobalAddress } from './roles'
import type { Signature } from './signature'

const URZ_FIELD = 63

/** On sm_80 to sm_89 a global access reads a descriptor that is not printed. */
export function hidesDescriptors(arch: number | null): boolean {
  return arch !== null && arch >= 80 && arch <= 89
}

/** The operand that has it, or -1. */
export function operandWithHiddenDescriptor(
  instruction: Instruction,
  signature: Signature,
  arch: number | null,
): number {
  if (!hidesDescriptors(arch) || signature.hiddenDescriptorBit === undefined) return -1
  const { operands } = instruction
  // The field that would name the descriptor holds a uniform addend where there is one.
  if (operands.some((operand) => operand.kind === 'memory' && operand.registers.some(({ file }) => file === 'UR')))
    return -1
  return operands.findIndex(
    (operand) =>
      operand.kind === 'memory' &&
      operand.descriptor === null &&
      operand.registers.some(({ suffixes }) => suffixes.includes('64')) &&
      isGlobalAddress(operand, instruction, signature),
  )
}

/** Null without the machine code. */
export function readHiddenDescriptor(
  fn: SassFunction,
  { offset }: Instruction,
  signature: Signature,
): RegisterId[] | null {
  const byte = fn.code?.[offset + signature.hiddenDescriptorBit! / 8]
  if (byte === undefined) return null
  const index = byte & 0x3f
  return index === URZ_FIELD ? [] : registerRun({ file: 'UR', index }, 2)
}
