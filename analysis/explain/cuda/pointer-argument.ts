import { CONSTANT_REGISTER, type Instruction, type Operand, type SassFunction } from '../../../parsers/sass/model'
import { flowOf } from '../../flow/flow'
import { operandRoles } from '../../isa/effects'
import type { RegisterId } from '../../isa/registers'
import type { AddressTerm } from '../../machine/addresses'
import { isPointerType } from '../../machine/arguments'
import { isPlainLoad } from '../../machine/execute'
import type { Place } from '../../machine/history'
import type { Argument } from '../../model/faults'

/** The pointer among a kernel's arguments that an address was made from. */
export interface PointerArgument {
  index: number
  /** Where it lies inside the argument, if that is a struct. */
  field: number | null
  value: bigint | null
}

const POINTER_SIZE = 8
const MOST_VISITS = 2000
/** No size or offset is this large, and every GPU address is. */
const LOWEST_POINTER = 1n << 36n

function isData(operand: Operand): boolean {
  return operand.kind !== 'register' || !operand.file.endsWith('P')
}

/** The indices of the operands that an instruction adds or copies, unscaled, into its result. */
function addends({ opcode, modifiers, operands }: Instruction): number[] {
  const sources = operands.flatMap((operand, at) => (isData(operand) ? at : [])).slice(1)
  if (/^U?(MOV|LDCU?|R2UR|IADD3?|VIADD|SEL)$/.test(opcode)) return sources
  if (/^U?LEA$/.test(opcode)) return sources.slice(1, 2)
  if (!/^U?IMAD$/.test(opcode) || modifiers.includes('HI')) return []
  const factor = operands[sources[1] ?? -1]
  const isPlainSum = factor?.kind === 'integer' && factor.value === 1n && !modifiers.includes('WIDE')
  return isPlainSum ? [sources[0]!, ...sources.slice(2)] : sources.slice(2)
}

/** The offsets in constant bank 0 of the words that are added into a register. None if it may be a pointer loaded from memory. */
function addedConstants(sass: SassFunction, index: number, register: RegisterId): Set<number> {
  const offsets = new Set<number>()
  const seen = new Set<string>()
  const pending: [reader: number, id: RegisterId, isCopy: boolean][] = [[index, register, true]]
  for (const [reader, id, isCopy] of pending)
    for (const writer of flowOf(sass).definitionsOf(reader, id).indices) {
      if (seen.has(`${writer} ${id}`) || seen.size >= MOST_VISITS) continue
      seen.add(`${writer} ${id}`)
      const instruction = sass.instructions[writer]!
      if (isCopy && isPlainLoad(instruction)) return new Set()
      const copies = isCopy && (instruction.opcode.endsWith('MOV') || instruction.modifiers.includes('MOV'))
      const roles = operandRoles(sass, writer) ?? []
      const word =
        roles.find(({ role, registers }) => role === 'write' && registers.includes(id))?.registers.indexOf(id) ?? -1
      for (const at of word < 0 ? [] : addends(instruction)) {
        const operand = instruction.operands[at]!
        const source = roles[at]!.registers[word]
        if (operand.kind === 'register' && source !== undefined && !operand.negated && !operand.inverted)
          pending.push([writer, source, copies])
        else if (
          operand.kind === 'constant' &&
          operand.bank === 0 &&
          operand.registers.every((each) => each.index === CONSTANT_REGISTER)
        )
          offsets.add(operand.displacement + 4 * word)
      }
    }
  return offsets
}

function pointerAt(args: readonly Argument[], offset: number): (PointerArgument & { type: string | null }) | null {
  const argument = args.find(
    (each) => offset >= Number(each.offset) && offset + POINTER_SIZE <= Number(each.offset) + each.size!,
  )
  if (!argument || offset % POINTER_SIZE !== 0) return null
  const field = offset - Number(argument.offset)
  const value = argument.value === null ? null : BigInt.asUintN(64, BigInt(argument.value) >> BigInt(8 * field))
  const isStruct = argument.size! > POINTER_SIZE
  return { index: argument.index, field: isStruct ? field : null, value, type: isStruct ? null : argument.type }
}

/** Follows the upper half of an address back through sums and copies. Null unless that leads to just one pointer. */
export function pointerArgument(
  { sass, index }: Place,
  terms: readonly AddressTerm[],
  args: readonly Argument[],
): PointerArgument | null {
  const upperHalves = terms.flatMap(({ registers }) => registers.slice(1))
  const offsets = new Set(upperHalves.flatMap((register) => [...addedConstants(sass, index, register)]))
  const candidates = [...offsets]
    .flatMap((offset) => pointerAt(args, offset - 4) ?? [])
    .filter(({ type }) => type === null || isPointerType(type) || !/\b(long|double)\b/.test(type))
  // Without a type, a 64-bit offset that is added to the pointer is told from it by its value.
  const pointers = candidates.filter(
    ({ type, value }) =>
      (type !== null && isPointerType(type)) || value === null || value === 0n || value >= LOWEST_POINTER,
  )
  const nonNull = pointers.filter(({ type, value }) => value !== 0n || type !== null)
  const [only, other] = nonNull.length > 0 ? nonNull : pointers
  return only && !other ? { index: only.index, field: only.field, value: only.value } : null
}
