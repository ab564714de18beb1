import type { SassFunction } from '../../../parsers/sass/model'
import { flowOf } from '../../flow/flow'
import { STACK_POINTER } from '../../isa/abi'
import { operandRoles } from '../../isa/effects'
import { usesStack } from '../../isa/memory-uses'
import type { Direction } from '../../isa/spaces'
import type { RegisterId } from '../../isa/registers'
import type { Read } from './read'

/** Maps each stack word that an instruction loads or stores, by its offset from R1, to the register that is moved. */
function slotsOf(fn: SassFunction, index: number, direction: Direction): Map<number, RegisterId> {
  const instruction = fn.instructions[index]!
  const slots = new Map<number, RegisterId>()
  if (!usesStack(instruction, direction)) return slots
  const at = direction === 'write' ? 0 : 1
  const [address, roles] = [instruction.operands[at]!, operandRoles(fn, index)!]
  if (address.kind === 'memory' && roles[at]!.registers.join() === String(STACK_POINTER))
    roles[1 - at]!.registers.forEach((register, nth) => slots.set(address.displacement + 4 * nth, register))
  return slots
}

/**
 * Finds the loads that reload a spilled register, each with the register that it writes. The search stops at the next
 * store to the same stack slot.
 */
export function reloadsOf(fn: SassFunction, spill: Read): Read[] {
  const [slot] = [...slotsOf(fn, spill.index, 'write')].find(([, register]) => register === spill.register) ?? []
  const { blockOf, routines } = flowOf(fn).cfg
  // Each local function has a frame of its own.
  const end = Math.min(...[...routines.keys()].filter((entry) => entry > blockOf[spill.index]!))
  const reloads: Read[] = []
  for (let index = spill.index + 1; slot !== undefined && blockOf[index]! < end; index++) {
    if (slotsOf(fn, index, 'write').has(slot)) break
    const register = slotsOf(fn, index, 'read').get(slot)
    if (register !== undefined) reloads.push({ index, register })
  }
  return reloads
}
