import { CONSTANT_REGISTER, type Instruction, type Operand } from '../../../parsers/sass/model'
import { indexInFile, isValueFile, type RegisterId, registerId, registerRun } from '../../isa/registers'

export type Place = { register: RegisterId } | { bank: number; offset: number; plus: RegisterId[] } | { value: number }

const MOVES = new Set(['MOV', 'UMOV', 'R2UR', 'LDC', 'ULDC', 'LDCU'])
const NARROW_LOAD = /^[US](?:8|16)$/

const isZero = (operand: Operand | undefined): boolean =>
  operand?.kind === 'register' && operand.index === CONSTANT_REGISTER && !operand.inverted

/** The places of which an instruction leaves one, unchanged, in a register. Null if it computes the value. */
export function copiedFrom({ opcode, modifiers, operands }: Instruction, register: RegisterId): Place[] | null {
  const [destination, ...sources] = operands.filter((each) => each.kind !== 'register' || !each.file.endsWith('P'))
  if (destination?.kind !== 'register' || !isValueFile(destination.file)) return null
  const word = indexInFile(register) - destination.index
  if (word < 0 || registerId(destination.file, destination.index + word) !== register) return null

  const places = copiedOperands(opcode, modifiers, sources)?.map((source) => placeOf(source, word))
  return places?.every((place) => place !== null) ? places : null
}

function copiedOperands(opcode: string, modifiers: readonly string[], sources: Operand[]): Operand[] | null {
  if (modifiers.some((modifier) => NARROW_LOAD.test(modifier) || ['X', 'HI', 'OR'].includes(modifier))) return null
  if (MOVES.has(opcode)) return sources.length === 1 ? sources : null
  if (/^U?SEL$/.test(opcode)) return sources
  if (/^U?IMAD$/.test(opcode)) return isZero(sources[0]) || isZero(sources[1]) ? sources.slice(2) : null
  const addends = sources.filter((source) => !isZero(source))
  return /^U?IADD3?$/.test(opcode) && addends.length === 1 ? addends : null
}

function placeOf(operand: Operand, word: number): Place | null {
  if (operand.kind === 'integer') return { value: Number(BigInt.asUintN(32, operand.value >> BigInt(32 * word))) }
  if ((operand.kind !== 'register' && operand.kind !== 'constant') || operand.negated || operand.inverted) return null
  if (operand.kind === 'register') {
    if (operand.index === CONSTANT_REGISTER) return { value: 0 }
    return isValueFile(operand.file) ? { register: registerId(operand.file, operand.index + word) } : null
  }
  const { bank, registers, displacement, symbolic } = operand
  const plus = registers.flatMap((term) => registerRun(term, 1))
  return typeof bank === 'number' && !symbolic ? { bank, offset: displacement + 4 * word, plus } : null
}
