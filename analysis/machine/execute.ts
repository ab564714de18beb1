import { viewOf } from '../../parsers/bytes/cursor'
import { CONSTANT_REGISTER, type Instruction, type Operand } from '../../parsers/sass/model'
import { accessesOf } from '../isa/accesses'
import { effectsOf, operandRoles } from '../isa/effects'
import { fileOf, indexInFile, isValueFile, type RegisterId, registerId } from '../isa/registers'
import { evaluateRegister } from '../isa/values/evaluate'
import { divisionStep } from '../replay/division'
import { effectiveAddress } from './addresses'
import type { Place } from './history'
import { derive, type Known, type LaneSnapshot, type LaneValues } from './values'

const PLAIN_LOADS = new Set(['LDG', 'LD', 'LDS', 'LDL'])

/** The value of a predicate operand, with its `!` applied. No operand counts as true. */
export function truthOf(operand: Operand | null | undefined, values: LaneValues): Known | null {
  if (operand?.kind !== 'register' || !isValueFile(operand.file) || !operand.file.endsWith('P'))
    return { value: 1, confidence: 'recorded' }
  const known: Known | null =
    operand.index === CONSTANT_REGISTER
      ? { value: 1, confidence: 'recorded' }
      : values.register(registerId(operand.file, operand.index))
  return known && { ...known, value: operand.inverted === (known.value === 0) ? 1 : 0 }
}

/** Whether a lane takes a branch or an exit. Null also where that depends on the other lanes. */
export function isTaken({ guard, operands, modifiers }: Instruction, values: LaneValues): boolean | null {
  if (modifiers.some((modifier) => ['DIV', 'CONV', 'ANY'].includes(modifier))) return null
  const conditions = [truthOf(guard, values), truthOf(operands[0], values)]
  if (conditions.some((condition) => condition?.value === 0)) return false
  return conditions.includes(null) ? null : true
}

export function isPlainLoad({ opcode }: Instruction): boolean {
  return PLAIN_LOADS.has(opcode)
}

/** What an instruction leaves in one register when its guard holds. A load reads memory as it was dumped. */
export function resultOf(
  place: Place,
  register: RegisterId,
  values: LaneValues,
  memory: LaneSnapshot['memory'],
): Known | null {
  const { sass, index } = place
  const instruction = sass.instructions[index]!
  // A listing shows a patched immediate as it was before loading.
  if (sass.relocations.has(instruction.offset) || !effectsOf(sass, index).writes.includes(register)) return null
  if (isPlainLoad(instruction)) return loadedValue(place, register, values, memory)
  const result = { file: fileOf(register), index: indexInFile(register) }
  return derive(values, (inputs) => evaluateRegister(instruction, result, inputs)) ?? divisionStep(instruction, values)
}

function loadedValue(
  place: Place,
  register: RegisterId,
  values: LaneValues,
  memory: LaneSnapshot['memory'],
): Known | null {
  const instruction = place.sass.instructions[place.index]!
  const [access] = accessesOf(instruction)
  // The forms with more operands have a predicate or a second destination.
  if (!access || instruction.operands.length !== 2) return null
  const word = operandRoles(place.sass, place.index)?.[0]?.registers.indexOf(register) ?? -1
  const address = word < 0 ? null : effectiveAddress(place, access, values)
  const bytes = address && address.exact !== null && memory(access.space, address.exact, access.size)
  if (!bytes) return null

  const view = viewOf(bytes)
  const isSigned = instruction.modifiers.some((modifier) => modifier === 'S8' || modifier === 'S16')
  const narrow = access.size === 1 ? view.getUint8(0) : view.getUint16(0, true)
  const spareBits = 32 - 8 * access.size
  const value =
    access.size >= 4 ? view.getUint32(word * 4, true) : isSigned ? ((narrow << spareBits) >> spareBits) >>> 0 : narrow
  return { value, confidence: address.confidence }
}
