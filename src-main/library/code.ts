import type * as sass from '../../parsers/sass/model'

/**
 * An instruction as plain data. The engine's own instructions compute their text on first use, so they cannot be copied
 * or compared as data.
 */
export interface Instruction {
  /** From the start of the function's code section. */
  offset: number
  /** As nvdisasm spells it, without the semicolon. */
  text: string
  guard: sass.RegisterOperand | null
  /** `???` for bytes that no disassembler could read. */
  opcode: string
  modifiers: readonly string[]
  operands: readonly sass.Operand[]
  /** The offsets in this section that a branch or a call names. Null if it names none, or they are not known. */
  targets: readonly number[] | null
}

/** One code section: a kernel or a separately compiled function, with the local functions inside it. */
export interface SassFunction extends Omit<sass.SassFunction, 'instructions'> {
  /** In ascending order of offset. */
  instructions: Instruction[]
}

export function plainInstruction({
  offset,
  text,
  guard,
  opcode,
  modifiers,
  operands,
  targets,
}: sass.Instruction): Instruction {
  return { offset, text, guard, opcode, modifiers, operands, targets }
}

export function plainFunction(fn: sass.SassFunction): SassFunction {
  return { ...fn, instructions: fn.instructions.map(plainInstruction) }
}
