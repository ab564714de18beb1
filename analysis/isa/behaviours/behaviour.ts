import type { Instruction } from '../../../parsers/sass/model'
import type { Abi } from '../abi'
import type { Action, Output } from '../action'
import { REGISTER_COUNT, type RegisterId } from '../registers'
import { operandWords, understand } from '../values/statement'
import type { Access, Value } from '../values/value'

/** A SASS instruction, with its operands resolved into the registers and memory accesses that a `Behaviour` needs. */
export interface Parts {
  instruction: Instruction
  /** The instruction's index in its function. */
  index: number
  abi: Abi | undefined
  /** The index of the instruction that this one branches to or calls, or -1 if there is not exactly one. */
  target: number
  /** There is an access for each of the instruction's memory uses. */
  accesses: readonly Access[]
  /** For each operand, the registers that it reads or writes. */
  registers: readonly (readonly RegisterId[])[]
  /** The data registers and the predicates that the instruction writes, in the order of the operands. */
  results: readonly RegisterId[]
  predicates: readonly RegisterId[]
}

/** Describes what a memory or control-flow instruction does. Any result register that it leaves out becomes unknown. */
export type Behaviour = (parts: Parts) => Partial<Action>

/**
 * The executor keeps convergence barriers and a block barrier's result in pseudo-registers, numbered after the real
 * ones.
 */
export const BARRIER_RESULT: RegisterId = REGISTER_COUNT
export const convergenceRegister = (barrier: number): RegisterId => REGISTER_COUNT + 1 + barrier

export const assigned = (registers: readonly RegisterId[], values: readonly Value[]): Output[] =>
  registers.slice(0, values.length).map((register, nth) => ({ register, value: values[nth]! }))

/** Gives the 32-bit words of a data operand. `nth` counts from the first operand after the last memory operand. */
export function dataWords({ instruction: { operands } }: Parts, nth: number, count: number): Value[] {
  const operand = operands[operands.findLastIndex(({ kind }) => kind === 'memory') + 1 + nth]
  understand(operand !== undefined)
  return operandWords(operand, count)
}
