import { viewOf } from '../../parsers/bytes/cursor'
import { effectsOf, operandRoles } from '../isa/effects'
import { isLoad, memoryUsesOf } from '../isa/memory-uses'
import type { RegisterId } from '../isa/registers'
import { extended } from '../isa/values/bits'
import { outputFor } from '../isa/values/evaluate'
import { effectiveAddress } from './addresses'
import type { CodePoint } from './history'
import { derive, type Known, type LaneSnapshot, type LaneValues } from './values'

/** What an instruction leaves in one register when its guard holds. A load reads memory as it was dumped. */
export function resultOf(
  place: CodePoint,
  register: RegisterId,
  values: LaneValues,
  memory: LaneSnapshot['memory'],
): Known | null {
  const { sass, index } = place
  const instruction = sass.instructions[index]!
  // A listing shows a patched immediate as it was before loading.
  if (sass.relocations.has(instruction.offset) || !effectsOf(sass, index).writes.includes(register)) return null
  if (isLoad(instruction)) return loadedValue(place, register, values, memory)
  const output = outputFor(instruction, register)
  return output ? derive(output, values) : null
}

function loadedValue(
  place: CodePoint,
  register: RegisterId,
  values: LaneValues,
  memory: LaneSnapshot['memory'],
): Known | null {
  const instruction = place.sass.instructions[place.index]!
  const [access] = memoryUsesOf(instruction)
  // The forms with more operands have a predicate or a second destination.
  if (!access || instruction.operands.length !== 2) return null
  const word = operandRoles(place.sass, place.index)?.[0]?.registers.indexOf(register) ?? -1
  const address = word < 0 ? null : effectiveAddress(place, access, values)
  const bytes = address && address.exact !== null && memory(access.space, address.exact, access.size)
  if (!bytes) return null

  const view = viewOf(bytes)
  const isSigned = instruction.modifiers.some((modifier) => modifier === 'S8' || modifier === 'S16')
  const narrow = access.size === 1 ? view.getUint8(0) : view.getUint16(0, true)
  const value = access.size >= 4 ? view.getUint32(word * 4, true) : extended(narrow, 8 * access.size, isSigned)
  return { value, confidence: address.confidence }
}
