import type { Instruction, SassFunction } from '../../../parsers/sass/model'
import { STACK_POINTER } from '../../isa/abi'
import {
  ALWAYS,
  conditionOf,
  type Conditions,
  contradicts,
  guardOf,
  opposite,
  predicatesIn,
} from '../../isa/conditions'
import { effectsOf, operandRoles } from '../../isa/effects'
import { onlyMoves, parksPredicate, savesState, setsPartOfRegister } from '../../isa/idioms'
import { memoryUsesOf, usesStack } from '../../isa/memory-uses'
import { controlOf, opcodeOf } from '../../isa/opcodes'
import { isPredicate, type RegisterId } from '../../isa/registers'
import { influenceOf } from '../../isa/values/influence'
import type { Read } from './read'

export const WHOLE = -1

/**
 * Describes the bits of a register that are undefined, or derived from undefined bits, when an instruction reads it.
 */
export interface Unset extends Read {
  bits: number
  /**
   * `leftover` means that the bits are the unused part of a register that holds a narrower value. Compilers carry such
   * bits along freely.
   */
  form: 'moved' | 'computed' | 'leftover'
  /** The predicate conditions that hold in the lanes which have the undefined bits. */
  known: Conditions
  /** False once the value may fail to get this far. */
  isSure: boolean
  /** True if a select instruction picked the value before anything was computed from it. */
  wasSelected: boolean
}

/** Gives the predicate condition under which a select instruction picks this register. */
function pickedIf(fn: SassFunction, { index, register }: Read): Conditions {
  const instruction = fn.instructions[index]!
  if (opcodeOf(instruction).operation !== 'selects') return ALWAYS
  const [, isFirst, isSecond] = operandRoles(fn, index)!.map(({ registers }) => registers.includes(register))
  const selector = conditionOf(instruction.operands[3])
  return isFirst === isSecond ? ALWAYS : isFirst ? selector : opposite(selector)
}

/** The registers of an instruction's addresses and descriptors. */
function addressRegisters(fn: SassFunction, index: number): RegisterId[] {
  const { operands } = fn.instructions[index]!
  return (operandRoles(fn, index) ?? []).flatMap(({ registers, descriptor }, at) => [
    ...(operands[at]!.kind === 'register' || operands[at]!.kind === 'word' ? [] : registers),
    ...descriptor,
  ])
}

function storedBits(instruction: Instruction): number {
  const size = memoryUsesOf(instruction)[0]?.size ?? 4
  return size < 4 ? (1 << (8 * size)) - 1 : WHOLE
}

/**
 * Says what one instruction does with an undefined value: the value takes effect, is saved on the stack, or flows into
 * the results that are returned.
 */
export function passOn(fn: SassFunction, value: Unset): 'decides' | 'saved' | Unset[] {
  const { index, register, bits, form } = value
  const instruction = fn.instructions[index]!
  const { reads, writes } = effectsOf(fn, index)
  // The register is not among the known inputs, so this is a call or an unknown instruction that may read it.
  if (!reads.includes(register)) return form === 'computed' ? 'decides' : []

  const isGuard = predicatesIn(guardOf(instruction))[0] === register
  const picked = isGuard ? ALWAYS : pickedIf(fn, value)
  const guard = isGuard ? ALWAYS : guardOf(instruction)
  if (contradicts(value.known | guard, picked)) return []
  const addresses = addressRegisters(fn, index)
  if (controlOf(instruction) || addresses.includes(register)) return 'decides'
  if (savesState(instruction) && form !== 'computed') return []
  if (writes.length === 0 || instruction.operands.some(({ kind }) => kind === 'memory')) {
    if (!isGuard && (form === 'leftover' || (bits & storedBits(instruction)) === 0)) return []
    const isSpill = usesStack(instruction, 'write') && addresses.every((id) => id === STACK_POINTER)
    return isSpill && form === 'moved' && !isGuard ? 'saved' : 'decides'
  }

  const isSelector = isPredicate(register) && opcodeOf(instruction).operation === 'selects'
  const isMove = onlyMoves(instruction) && !isGuard && !isSelector
  // Arithmetic on a wholly undefined word makes its whole result undefined, whatever a few trial values would show. So
  // only moves and partly undefined words are evaluated.
  const isTried = !isGuard && (isMove || bits !== WHOLE)
  const influence = isTried ? influenceOf(instruction, register, bits) : null
  if (!influence && !isMove && form === 'leftover') return []
  // If the instruction could not be evaluated, it may read only the defined bits, or overwrite the undefined ones.
  const mayIgnoreThem = isTried && !influence && (!isMove || parksPredicate(instruction))
  const results =
    influence ??
    writes.flatMap((id) =>
      isMove && isPredicate(id) ? [] : { register: id, bits: isMove ? bits : WHOLE, isInPlace: false },
    )
  return results
    .filter((result) => result.bits !== 0)
    .map((result) => {
      const isRest = result.isInPlace && result.bits !== WHOLE && setsPartOfRegister(instruction, result.bits)
      return {
        ...value,
        register: result.register,
        bits: isPredicate(result.register) ? WHOLE : result.bits,
        form: form === 'leftover' || (form === 'moved' && isRest) ? 'leftover' : isMove ? form : 'computed',
        known: value.known | guard | picked,
        isSure: value.isSure && !mayIgnoreThem,
        wasSelected: value.wasSelected || (picked !== ALWAYS && form !== 'computed'),
      }
    })
}
