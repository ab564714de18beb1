import { remember } from '../../../parsers/lazy'
import type { Instruction } from '../../../parsers/sass/model'
import type { Output } from '../action'
import { opcodeOf } from '../opcodes'
import type { RegisterId } from '../registers'
import { ifUnderstood, Statement } from './statement'
import { computeWith, type Value } from './value'

/** Supplies an instruction's inputs as 32-bit values, or null for unknown. RZ and PT are never asked for. */
export interface Inputs {
  /** Predicates are 0 or 1. */
  register(id: RegisterId): number | null
  /** `byteOffset` is a multiple of 4. */
  constant(bank: number, byteOffset: number): number | null
  special(name: string): number | null
}

const prepared = new WeakMap<Instruction, readonly Output[] | null>()

/**
 * How to compute each register that an instruction writes, bit for bit, or null if its form is not known exactly.
 * The guard is left to the caller, and so are memory accesses and immediates that the loader patches.
 */
export function outputsOf(instruction: Instruction): readonly Output[] | null {
  return remember(prepared, instruction, prepare)
}

function prepare(instruction: Instruction): Output[] | null {
  const statement = new Statement(instruction)
  const found = ifUnderstood(() => opcodeOf(instruction).value?.(statement))
  return found && statement.isUsedUp ? found : null
}

export function outputFor(instruction: Instruction, register: RegisterId): Output | undefined {
  return outputsOf(instruction)?.find((output) => output.register === register)
}

/**
 * Evaluates one result for one lane, for the static checks, which do not use the executor. The result is unsigned, or
 * null if it depends on an unknown input.
 */
export function evaluate({ value }: Output, inputs: Inputs): number | null {
  const result = wordOf(value, inputs)
  return result === null ? null : result >>> 0
}

function wordOf(value: Value, inputs: Inputs): number | null {
  const input = (nth: number): number | null => wordOf(value.inputs[nth]!, inputs)
  const signed = (word: number | null): number | null => (word === null ? null : word | 0)
  switch (value.kind) {
    case 'number':
      return value.value
    case 'register':
      return signed(inputs.register(value.id))
    case 'special':
      return signed(inputs.special(value.name))
    case 'constant': {
      const offset = input(0)
      return offset === null || offset % 4 ? null : signed(inputs.constant(value.bank, offset >>> 0))
    }
    case 'select': {
      const condition = input(0)
      return condition === null ? null : input(condition ? 1 : 2)
    }
    case 'operation': {
      const given = value.inputs.map((_, nth) => input(nth))
      const open = given.reduce<number>((mask, word, nth) => mask | (Number(word === null) << nth), 0)
      const words = given.map((word) => word ?? 0)
      if (open && !value.operation.isSettled?.(open, words[0]!, words[1] ?? 0, words[2] ?? 0)) return null
      const result = computeWith(value.operation, words)
      return Number.isNaN(result) ? null : result
    }
    default:
      return null
  }
}

/** Whether the hardware's result may differ from the one that is computed here. */
export const isApproximate = (value: Value): boolean =>
  (value.kind === 'operation' && value.operation.isApproximate === true) || value.inputs.some(isApproximate)
