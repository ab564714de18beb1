import type { Instruction, Operand, SassFunction } from '../../parsers/sass/model'
import { controlBits } from './encoding'
import { isSameRegister } from './idioms'
import { memoryUsesOf } from './memory-uses'
import { controlOf, convergenceOf, memoryEffectOf } from './opcodes'
import { isPredicateOperand } from './registers'

/** A deferred barrier takes hold this many cycles after it is issued, and the warp goes on meanwhile. Measured on sm_90. */
const DEFERRED_CYCLES = 6

/**
 * The block barrier that a warp standing at an instruction may be held by. The compiler puts nothing but arithmetic into
 * the cycles before it takes hold.
 */
export function barrierBefore({ instructions, code }: SassFunction, index: number): number | null {
  // Without the machine code there are no stall counts, and each instruction takes at least one cycle.
  const stallOf = (at: number): number => (code ? controlBits(code.subarray(instructions[at]!.offset)).stall : 1)
  for (let at = index - 1, cycles = 0; at >= 0; at--) {
    const instruction = instructions[at]!
    if (at < index - 1) cycles += stallOf(at)
    if (cycles > DEFERRED_CYCLES) return null
    if (convergenceOf(instruction).waitsFor === 'block')
      return at === index - 1 || instruction.modifiers.includes('DEFER_BLOCKING') ? at : null
    if (controlOf(instruction) || memoryEffectOf(instruction)) return null
  }
  return null
}

/** Whether it arrives at a block barrier without waiting there. */
export const onlyArrives = (instruction: Instruction): boolean =>
  instruction.opcode === 'BAR' && instruction.modifiers.includes('ARV')

/** A barrier's number, and the threads that it expects if it names a count. `read` gives an operand's value. */
export function barrierOperands(
  { operands }: Instruction,
  read: (operand: Operand) => number | null,
): { id: number | null; count: number | null | undefined } {
  const [first, second] = operands.filter((operand) => !isPredicateOperand(operand))
  const id = first ? read(first) : null
  // One register can hold both.
  if (isSameRegister(first, second)) return { id: id && id & 15, count: id && id >>> 16 }
  return { id: id && id & 15, count: second && read(second) }
}

/** What an mbarrier's 64 bits say. PTX keeps them opaque: this layout is inferred from dumps of sm_90. */
export function readMbarrier(bits: bigint): {
  phase: number
  expectedArrivals: number
  pendingArrivals: number
  pendingBytes: number
} {
  const negated = (from: number, width: number): number => 0 - Number(BigInt.asIntN(width, bits >> BigInt(from)))
  return {
    phase: Number(bits >> 63n),
    expectedArrivals: negated(1, 20),
    pendingArrivals: negated(43, 20),
    pendingBytes: negated(21, 21),
  }
}

export const MBARRIER_ARCHITECTURE = 90

export const testsMbarrier = (instruction: Instruction): boolean =>
  memoryEffectOf(instruction)?.kind === 'mbarrier' && instruction.modifiers.includes('PHASECHK')

/** An arrival, or a copy that counts its bytes there. */
export function signalsMbarrier(instruction: Instruction): boolean {
  const { kind, changes = [] } = memoryEffectOf(instruction) ?? {}
  return kind === 'mbarrier'
    ? instruction.modifiers.includes('ARRIVE')
    : changes.includes('shared') || instruction.opcode === 'ARRIVES'
}

/** A test of an mbarrier has the parity that it waits for in the top bit of its last operand. */
export const awaitedParityIn = (word: number): number => word >>> 31

/** Whether an atomic adds to what is there, as an arrival at a barrier in global memory does. */
export const isCountingAtomic = (instruction: Instruction): boolean =>
  memoryUsesOf(instruction)[0]?.direction === 'atomic' &&
  instruction.modifiers.some((each) => each === 'ADD' || each === 'INC')
