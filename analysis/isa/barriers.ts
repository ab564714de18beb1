import { present } from '../../parsers/lazy'
import type { Instruction, SassFunction } from '../../parsers/sass/model'
import { controlBits } from './encoding'
import { memoryUsesOf } from './memory-uses'
import { controlOf, convergenceOf, memoryEffectOf } from './opcodes'

/**
 * A `BAR` with `.DEFER_BLOCKING` blocks the warp only this many cycles after it is issued, and the warp keeps executing
 * until then. This was measured on sm_90.
 */
const DEFERRED_CYCLES = 6

/**
 * Finds the block barrier that may be holding a warp whose PC is at instruction `index`. A deferred barrier can be a
 * few instructions back. The compiler schedules only arithmetic in between, so the search stops at anything else.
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

/** Whether an instruction arrives at a block barrier without waiting there. */
export const onlyArrives = (instruction: Instruction): boolean =>
  instruction.opcode === 'BAR' && instruction.modifiers.includes('ARV')

export const testsMbarrier = (instruction: Instruction): boolean =>
  memoryEffectOf(instruction)?.kind === 'mbarrier' && instruction.modifiers.includes('PHASECHK')

/**
 * Lists what an instruction does to the mbarrier that it addresses. In a modifier such as `A1TR`, the character after
 * `A` gives the arrivals, and the one after `T` the transaction bytes.
 */
export function mbarrierDeedsOf(instruction: Instruction): ('sets' | 'arrives' | 'expectsBytes')[] {
  const modifiers = memoryEffectOf(instruction)?.kind === 'mbarrier' ? instruction.modifiers : []
  if (!modifiers.includes('ARRIVE')) return modifiers.includes('EXCH') ? ['sets'] : []
  const [, arrivals, bytes = 'R'] = /\bA([01R])T([01RX])\b/.exec(modifiers.join()) ?? []
  return present([arrivals !== '0' && 'arrives', bytes === 'R' && 'expectsBytes'] as const)
}

/** Whether an instruction arrives at an mbarrier, or is a copy that reports its completed bytes to one. */
export function signalsMbarrier(instruction: Instruction): boolean {
  const { kind, changes = [] } = memoryEffectOf(instruction) ?? {}
  return kind === 'mbarrier'
    ? instruction.modifiers.includes('ARRIVE')
    : changes.includes('shared') || instruction.opcode === 'ARRIVES'
}

/** Whether an atomic adds to what is there, as an arrival at a barrier in global memory does. */
export const isCountingAtomic = (instruction: Instruction): boolean =>
  memoryUsesOf(instruction)[0]?.direction === 'atomic' &&
  instruction.modifiers.some((each) => each === 'ADD' || each === 'INC')
