import { remember } from '../../parsers/lazy'
import type { Instruction, Pattern } from '../../parsers/sass/model'
import { WARP_SIZE } from './abi'
import type { AddressSpace, Direction } from './spaces'
import { memoryEffectOf } from './opcodes'

/** One address that an instruction uses in each lane. */
export interface MemoryUse {
  /** The index of the operand that holds it. */
  operand: number
  space: AddressSpace
  direction: Direction
  /** The size of the access in bytes. The address must be a multiple of it. */
  size: number
  /** Only lanes whose number is below this supply an address. */
  lanes: number
}

function sizeByModifiers({ modifiers }: Pattern): number {
  const sizes = modifiers.flatMap((modifier) => {
    const [, bits, count = 1] = /^(?:[US]|B?F)?(8|16|32|64|128|256)(?:x(\d))?$/.exec(modifier) ?? []
    return bits ? (Number(bits) / 8) * Number(count) : []
  })
  return sizes.length > 0 ? Math.max(...sizes) : 4
}

const uses = new WeakMap<Pattern, readonly MemoryUse[]>()

/** Empty for an instruction that takes no address per lane, bulk and tensor copies among them. */
export function memoryUsesOf({ pattern }: Instruction): readonly MemoryUse[] {
  return remember(uses, pattern, listUses)
}

function listUses(pattern: Pattern): MemoryUse[] {
  const { perLane, size, lanes = WARP_SIZE } = memoryEffectOf(pattern) ?? {}
  const operands = pattern.operands.flatMap(({ kind }, index) => (kind === 'memory' ? index : []))
  if (operands.length !== perLane?.length) return []
  const common = { size: size ?? sizeByModifiers(pattern), lanes }
  return perLane.map(([space, direction], at) => ({ operand: operands[at]!, space, direction, ...common }))
}

export function isLoad(instruction: Instruction): boolean {
  return memoryEffectOf(instruction)?.kind === 'load'
}

/** Whether an instruction moves a value to or from the thread's own stack. */
export function usesStack(instruction: Instruction, direction: Direction): boolean {
  return memoryUsesOf(instruction).some((use) => use.space === 'local' && use.direction === direction)
}

/**
 * Lists the address spaces that may differ after an instruction, because it stores there or waits for other threads
 * that may have.
 */
export function spacesChangedBy(instruction: Instruction): AddressSpace[] {
  const { perLane = [], changes = [] } = memoryEffectOf(instruction) ?? {}
  return [...changes, ...perLane.flatMap(([space, direction]) => (direction === 'read' ? [] : space))]
}
