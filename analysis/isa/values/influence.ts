import type { Instruction } from '../../../parsers/sass/model'
import { opcodeOf } from '../opcodes'
import { isPredicate, type RegisterId } from '../registers'
import { evaluate, type Inputs, outputsOf } from './evaluate'

const TRIALS = 12

export interface Influence {
  register: RegisterId
  /** The bits of this result that changed. */
  bits: number
  /** True if the changed bits are the source's own, each in its old place. */
  isInPlace: boolean
}

/** Gives a word that looks random, and is the same every time. */
function arbitrary(trial: number, key: number): number {
  const mixed = Math.imul(key + 1, 0x9e3779b1) ^ Math.imul(trial + 1, 0x85ebca6b)
  const again = Math.imul(mixed ^ (mixed >>> 15), 0x2c1b3c6d)
  return (again ^ (again >>> 13)) >>> 0
}

/**
 * Finds which bits of each result depend on some bits of one source, by flipping those bits in pseudo-random inputs.
 * Null if the instruction cannot be evaluated.
 */
export function influenceOf(instruction: Instruction, source: RegisterId, bits: number): Influence[] | null {
  const inputs = (trial: number, flipped: number): Inputs => ({
    register: (id) => ((arbitrary(trial, id) ^ (id === source ? flipped : 0)) & (isPredicate(id) ? 1 : -1)) >>> 0,
    constant: (_, offset) => arbitrary(trial, ~offset),
    special: () => null,
  })
  // Compilers run packed operations on words that are only partly initialised, and discard the other parts of the
  // result later.
  if (opcodeOf(instruction).isPacked && !instruction.modifiers.includes('F32')) return null
  const found: Influence[] = []
  for (const output of outputsOf(instruction) ?? []) {
    const changes: { flipped: number; changed: number }[] = []
    for (let trial = 0; trial < TRIALS; trial++) {
      const flipped = trial % 2 === 0 ? bits : bits & arbitrary(trial, -1)
      const [before, after] = [evaluate(output, inputs(trial, 0)), evaluate(output, inputs(trial, flipped))]
      if (before === null || after === null) return null
      changes.push({ flipped, changed: before ^ after })
    }
    const all = changes.reduce((sum, { changed }) => sum | changed, 0)
    const isInPlace = changes.every(({ flipped, changed }) => changed === (flipped & all))
    found.push({ register: output.register, bits: all, isInPlace })
  }
  return found.length > 0 ? found : null
}
