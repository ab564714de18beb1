import type { Instruction, MemoryOperand, Operand, RegisterOperand, SassFunction } from '../../parsers/sass/model'
import { abiOf } from './abi'
import { isPredicateOperand, type RegisterId, registerId, registerRun } from './registers'
import type { Signature, Width } from './signature'

/** What an instruction does with one printed operand. */
export interface OperandRole {
  role: 'read' | 'write'
  /** Low word first. For an operand in brackets, the registers of its address, term by term. */
  registers: readonly RegisterId[]
  /** The descriptor of a memory operand. */
  descriptor: readonly RegisterId[]
}

const NONE: readonly RegisterId[] = []

export function rolesBySignature(instruction: Instruction, signature: Signature): OperandRole[] {
  const resultCount = countResults(instruction.operands, signature.results)
  let results = 0
  let sources = 0
  return instruction.operands.map((operand, at): OperandRole => {
    const role = at < resultCount ? 'write' : 'read'
    if (isPredicateOperand(operand)) return { role, registers: registerRun(operand, 1), descriptor: NONE }
    if (operand.kind === 'word' && /^U?PR$/.test(operand.text)) return maskedPredicates(instruction, operand.text, at)
    const width = role === 'write' ? signature.resultWidths?.[results++] : signature.sourceWidths?.[sources++]
    return {
      role,
      registers: registersOf(operand, measure(width, instruction), instruction, signature),
      descriptor: operand.kind === 'memory' ? descriptorOf(operand, instruction) : NONE,
    }
  })
}

function countResults(operands: readonly Operand[], letters: string): number {
  let count = 0
  for (const letter of letters) {
    const operand = operands[count]
    if (operand?.kind !== 'register') break
    if (letter === 'p' ? isPredicateOperand(operand) : operand.file === 'R' || operand.file === 'UR') count++
  }
  return count
}

function measure(width: Width | undefined, instruction: Instruction): number {
  return typeof width === 'function' ? width(instruction) : (width ?? 1)
}

function registersOf(operand: Operand, width: number, instruction: Instruction, signature: Signature): RegisterId[] {
  switch (operand.kind) {
    case 'register':
      return registerRun(operand, operand.suffixes.includes('F32x2') || operand.suffixes.includes('64') ? 2 : width)
    case 'constant': {
      const bank = typeof operand.bank === 'object' && operand.bank ? registerRun(operand.bank, 2) : []
      return [...operand.registers.flatMap((term) => registerRun(term, 1)), ...bank]
    }
    case 'handle': {
      const widths = signature.handleWidths ?? {}
      const handleWidth = Object.hasOwn(widths, operand.space) ? measure(widths[operand.space], instruction) : width
      return operand.registers.flatMap((term) => registerRun(term, handleWidth))
    }
    case 'memory': {
      const isWide = isGlobalAddress(operand, instruction, signature) && instruction.modifiers.includes('E')
      return operand.registers.flatMap((term) => registerRun(term, termWidth(term, isWide ? 2 : width)))
    }
    default:
      return []
  }
}

/** Of two addresses, the global one is the last. */
export function isGlobalAddress(operand: Operand, { operands }: Instruction, signature: Signature): boolean {
  return signature.global === true && operand === operands.filter(({ kind }) => kind === 'memory').at(-1)
}

function termWidth({ suffixes }: RegisterOperand, unmarked: number): number {
  if (suffixes.includes('64')) return 2
  return suffixes.includes('U32') ? 1 : unmarked
}

/** In `LDGSTS [R9+UR4], desc[UR5][R2.64]` one field names UR4 and UR5, and the descriptor is UR5 alone. */
function descriptorOf(operand: MemoryOperand, { operands }: Instruction): readonly RegisterId[] {
  if (!operand.descriptor) return NONE
  const sharesField = operands.some(
    (other) => other !== operand && other.kind === 'memory' && other.registers.some(({ file }) => file === 'UR'),
  )
  return registerRun(operand.descriptor, sharesField ? 1 : 2)
}

/** `PR` stands for the predicates that the last operand picks: written if it comes first, and read otherwise. */
function maskedPredicates({ operands }: Instruction, word: string, at: number): OperandRole {
  const last = operands.at(-1)
  const mask = last?.kind === 'integer' ? Number(last.value & 0x7fn) : 0x7f
  const registers = [0, 1, 2, 3, 4, 5, 6]
    .filter((bit) => mask & (1 << bit))
    .map((bit) => registerId(word === 'PR' ? 'P' : 'UP', bit))
  return { role: at === 0 ? 'write' : 'read', registers, descriptor: NONE }
}

const URZ_FIELD = 63

/** The operand whose descriptor only the machine code names, or -1. */
export function operandWithHiddenDescriptor(
  instruction: Instruction,
  signature: Signature,
  arch: number | null,
): number {
  if (!abiOf(arch)?.hidesDescriptors || signature.hiddenDescriptorBit === undefined) return -1
  const { operands } = instruction
  // The field that would name the descriptor holds a uniform addend where there is one.
  if (operands.some((operand) => operand.kind === 'memory' && operand.registers.some(({ file }) => file === 'UR')))
    return -1
  return operands.findIndex(
    (operand) =>
      operand.kind === 'memory' &&
      operand.descriptor === null &&
      operand.registers.some(({ suffixes }) => suffixes.includes('64')) &&
      isGlobalAddress(operand, instruction, signature),
  )
}

/** Null without the machine code. */
export function readHiddenDescriptor(
  fn: SassFunction,
  { offset }: Instruction,
  signature: Signature,
): RegisterId[] | null {
  const byte = fn.code?.[offset + signature.hiddenDescriptorBit! / 8]
  if (byte === undefined) return null
  const index = byte & 0x3f
  return index === URZ_FIELD ? [] : registerRun({ file: 'UR', index }, 2)
}
