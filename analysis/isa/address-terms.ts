import { remember } from '../../parsers/lazy'
import { CONSTANT_REGISTER, type Instruction, type MemoryOperand, type SassFunction } from '../../parsers/sass/model'
import { operandRoles } from './effects'
import type { MemoryUse } from './memory-uses'
import type { AddressSpace } from './spaces'
import { isValueFile, type RegisterId, registerId } from './registers'

/** An instruction, by its index. */
export interface CodePoint {
  sass: SassFunction
  index: number
}

export const instructionOf = ({ sass, index }: CodePoint): Instruction => sass.instructions[index]!

export interface AddressTerm {
  /** One register, or a 64-bit pair with its low word first. */
  registers: RegisterId[]
  scale: number
}

export const addressBits = ({ space }: { space: AddressSpace }): number =>
  space === 'shared' || space === 'local' ? 32 : 64

const terms = new WeakMap<Instruction, (AddressTerm[] | null)[]>()

/** Gives the registers that are added to a memory operand's displacement. Null if the loader patches that operand. */
export function addressTerms(point: CodePoint, use: MemoryUse): AddressTerm[] | null {
  return (remember(terms, instructionOf(point), () => [])[use.operand] ??= findTerms(point, use))
}

export const addressRegisters = (point: CodePoint, use: MemoryUse): RegisterId[] =>
  (addressTerms(point, use) ?? []).flatMap(({ registers }) => registers)

function findTerms({ sass, index }: CodePoint, access: MemoryUse): AddressTerm[] | null {
  const operand = sass.instructions[index]!.operands[access.operand] as MemoryOperand
  const read = operandRoles(sass, index)?.[access.operand]?.registers
  if (!read || operand.symbolic) return null
  return operand.registers.flatMap(({ file, index: number, suffixes }) => {
    if (number === CONSTANT_REGISTER || !isValueFile(file)) return []
    const first = registerId(file, number)
    const scale = suffixes.find((suffix) => /^X\d+$/.test(suffix))?.slice(1) ?? 1
    return { registers: read.includes(first + 1) ? [first, first + 1] : [first], scale: Number(scale) }
  })
}
