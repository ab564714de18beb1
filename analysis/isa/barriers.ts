import { present } from '../../parsers/lazy'
import type { Instruction, SassFunction } from '../../parsers/sass/model'
import { controlBits } from './encoding'
import { memoryUsesOf } from './memory-uses'
import { controlOf, convergenceOf, memoryEffectOf } from './opcodes'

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

/** Whether an instruction arrives at a block barrier without waiting there. */
export const onlyArrives = (instruction: Instruction): boolean =>
  instruction.opcode === 'BAR' && instruction.modifiers.includes('ARV')

export const testsMbarrier = (instruction: Instruction): boolean =>
  memoryEffectOf(instruction)?.kind === 'mbarrier' && instruction.modifiers.includes('PHASECHK')

/** What an instruction does to the mbarrier that it addresses. In a modifier such as `A1TR`, `T` leads the bytes. */
export function mbarrierDeedsOf(instruction: Instruction): ('sets' | 'arrives' | 'expectsBytes')[] {
  const modifiers = memoryEffectOf(instruction)?.kind === 'mbarrier' ? instruction.modifiers : []
  if (!modifiers.includes('ARRIVE')) return modifiers.includes('EXCH') ? ['sets'] : []
  const [, arrivals, bytes = 'R'] = /\bA([01R])T([01RX])\b/.exec(modifiers.join()) ?? []
  return present([arrivals !== '0' && 'arrives', bytes === 'R' && 'expectsBytes'] as const)
}

/** An arrival, or a copy that counts its bytes there. */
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
