import type { Instruction, RegisterFile } from '../../../parsers/sass/model'
import { ARITHMETIC } from './arithmetic'
import { BITS } from './bits'
import { COMPARISON } from './comparison'
import { MOVES } from './moves'
import { type Inputs, NOT_UNDERSTOOD, type Result, Statement, UNKNOWN_INPUT } from './statement'

export type { Inputs }

export interface Written {
  file: RegisterFile
  index: number
  /** Unsigned, and 0 or 1 for a predicate. Null if an input that it needs is unknown. */
  value: number | null
}

const DEFINITIONS = new Map(Object.entries({ ...ARITHMETIC, ...BITS, ...COMPARISON, ...MOVES }))

/**
 * What an integer instruction writes when it runs, bit for bit, or null if its form is not known exactly.
 * The guard is left to the caller, and so are memory loads and immediates that the loader patches.
 */
export function evaluateInstruction(instruction: Instruction, read: Inputs): Written[] | null {
  const results = resultsOf(instruction, read)
  return results && results.map((result) => ({ file: result.file, index: result.index, value: valueOf(result) }))
}

/** One result of `evaluateInstruction`, asking for no input of the others. Null if unknown, or not written. */
export function evaluateRegister(
  instruction: Instruction,
  { file, index }: { file: RegisterFile; index: number },
  read: Inputs,
): number | null {
  const result = resultsOf(instruction, read)?.find((written) => written.file === file && written.index === index)
  return result ? valueOf(result) : null
}

function resultsOf(instruction: Instruction, read: Inputs): Result[] | null {
  const { opcode } = instruction
  // A uniform instruction computes what its twin without the U does.
  const define = DEFINITIONS.get(opcode) ?? DEFINITIONS.get(opcode.replace(/^U/, ''))
  if (!define) return null
  const statement = new Statement(instruction, read)
  try {
    const results = define(statement)
    return statement.isUsedUp ? results : null
  } catch (error) {
    if (error === NOT_UNDERSTOOD) return null
    throw error
  }
}

function valueOf(result: Result): number | null {
  try {
    return Number(result.compute())
  } catch (error) {
    if (error === UNKNOWN_INPUT) return null
    throw error
  }
}
