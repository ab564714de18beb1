import type { SassFunction } from '../../../parsers/sass/model'
import { flowOf } from '../../flow/flow'
import { operandRoles } from '../../semantics/effects'
import { isCopy, keepsOtherBytes, parksPredicate, wordOf } from '../../semantics/idioms'
import { fileOf, isPredicate, type RegisterId } from '../../semantics/registers'
import { fateIfSelected } from './selection'

const ALL_PREDICATES = 0x7f

/**
 * A local function that is recursive, or whose address is taken, saves registers whether or not its kernel has set them.
 * General ones go to the stack, and the others by way of a general one.
 */
export function maySave(fn: SassFunction, index: number, register: RegisterId): boolean {
  const { routines, blockOf } = flowOf(fn).cfg
  const isInLocalFunction = [...routines.keys()].some((entry) => entry <= blockOf[index]!)
  return isInLocalFunction && (fn.instructions[index]!.opcode === 'STL' || fileOf(register) !== 'R')
}

/**
 * Whether this is one of the ways in which healthy code reads a register without caring what it holds.
 * `hasCaller` is for code that may have to preserve the registers of a caller that is not in sight.
 */
export function isHarmlessRead(fn: SassFunction, index: number, register: RegisterId, hasCaller: boolean): boolean {
  const instruction = fn.instructions[index]!
  const roles = operandRoles(fn, index) ?? []
  const positions = roles.flatMap(({ role, registers }, at) =>
    role === 'read' && registers.includes(register) ? [at] : [],
  )
  if (positions.length === 0) return false
  if (parksPredicate(instruction))
    return (
      !isPredicate(register) ||
      hasCaller ||
      ((wordOf(instruction.operands.at(-1)) ?? 0) & ALL_PREDICATES) === ALL_PREDICATES
    )
  if (hasCaller && isCopy(instruction)) return true
  if (fateIfSelected(fn, index, register) === 'dropped') return true
  return positions.every(
    (at) => (hasCaller && instruction.opcode === 'STL' && at === 1) || keepsOtherBytes(instruction, at),
  )
}
