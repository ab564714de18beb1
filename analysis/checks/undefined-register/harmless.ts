import type { Instruction, SassFunction } from '../../../parsers/sass/model'
import { flowOf } from '../../flow/flow'
import {
  ALWAYS,
  conditionOf,
  type Conditions,
  conditionsLostAt,
  contradicts,
  guardOf,
  implies,
  opposite,
} from '../../isa/conditions'
import { allEffectsOf, operandRoles } from '../../isa/effects'
import { isCopy, keepsOtherBytes, parksPredicate, wordOf } from '../../isa/idioms'
import { usesStack } from '../../isa/memory-uses'
import { opcodeOf } from '../../isa/opcodes'
import { fileOf, isPredicate, type RegisterId } from '../../isa/registers'

const ALL_PREDICATES = 0x7f

/**
 * A local function that is recursive, or whose address is taken, saves registers whether or not its kernel has set them.
 * General ones go to the stack, and the others by way of a general one.
 */
export function maySave(fn: SassFunction, index: number, register: RegisterId): boolean {
  const { routines, blockOf } = flowOf(fn).cfg
  const isInLocalFunction = [...routines.keys()].some((entry) => entry <= blockOf[index]!)
  return isInLocalFunction && (usesStack(fn.instructions[index]!, 'write') || fileOf(register) !== 'R')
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
    (at) => (hasCaller && usesStack(instruction, 'write') && at === 1) || keepsOtherBytes(instruction, at),
  )
}

const LONGEST_SCAN = 1000

/** What holds in the lanes where a selection picks this register. Null if the instruction does not choose. */
function pickedIf(fn: SassFunction, index: number, register: RegisterId): Conditions | null {
  const instruction = fn.instructions[index]!
  const selector = conditionOf(instruction.operands[3])
  if (opcodeOf(instruction).operation !== 'selects' || selector === ALWAYS) return null
  const [, isFirst, isSecond] = operandRoles(fn, index)!.map(({ registers }) => registers.includes(register))
  if (isFirst === isSecond) return null
  return isFirst ? selector : opposite(selector)
}

function actsOutside({ operands }: Instruction, results: readonly RegisterId[]): boolean {
  return results.length === 0 || operands.some(({ kind }) => kind === 'memory')
}

/**
 * Inline PTX that sets a value under a predicate becomes a selection between that value and an unset register.
 * This follows the lanes that pick the register to the end of the block. Null if the read is no such selection.
 */
export function fateIfSelected(
  fn: SassFunction,
  start: number,
  register: RegisterId,
): 'dropped' | 'used' | 'unknown' | null {
  const picked = pickedIf(fn, start, register)
  if (picked === null) return null
  const guard = guardOf(fn.instructions[start]!)
  if (contradicts(picked, guard)) return 'dropped'

  const flow = flowOf(fn)
  const effects = allEffectsOf(fn)
  const { last } = flow.cfg.blocks[flow.cfg.blockOf[start]!]!
  const unset = new Set(effects[start]!.writes)
  let known = picked | guard
  for (let index = start + 1; index <= last && unset.size > 0; index++) {
    const instruction = fn.instructions[index]!
    const { reads, writes, mayWrite } = effects[index]!
    if (mayWrite.length > 0 || index - start > LONGEST_SCAN) return 'unknown'
    if (contradicts(known, guardOf(instruction))) continue
    if (reads.some((id) => unset.has(id) && !contradicts(known, pickedIf(fn, index, id) ?? ALWAYS))) {
      if (actsOutside(instruction, writes)) return 'used'
      for (const id of writes) unset.add(id)
    } else if (implies(known, guardOf(instruction))) for (const id of writes) unset.delete(id)
    known &= ~conditionsLostAt(effects[index]!)
  }
  const live = flow.liveness().after(last)
  return [...unset].some((id) => live.has(id)) ? 'unknown' : 'dropped'
}
