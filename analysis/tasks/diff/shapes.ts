import { remember } from '../../../parsers/lazy'
import { codeAddressOperand, indexAtOffset, instructionAt } from '../../../parsers/sass/instruction'
import { type Instruction, INSTRUCTION_SIZE, type SassFunction } from '../../../parsers/sass/model'
import { flowOf } from '../../flow/flow'
import { effectsOf, operandRoles } from '../../isa/effects'
import { isPadding, loadsConstant, movedNumber } from '../../isa/idioms'
import { controlOf } from '../../isa/opcodes'
import { type RegisterId, registerRun } from '../../isa/registers'

/** Where a register that an instruction reads may come from. */
export interface ReadRegister {
  register: RegisterId
  /** Each writer, and which of its results the register is. */
  writers: { index: number; result: number }[]
  mayBeUnwritten: boolean
  /** True if the register may come from a line that the listing lacks. */
  isOutOfSight: boolean
}

/** An instruction without the details that may differ between two equivalent builds: offsets and register numbers. */
export interface Shape {
  instruction: Instruction
  text: string
  sources: ReadRegister[]
  /** True if the instruction always gives the same value, so that any other with the same text would do as well. */
  isConstant: boolean
  /** The indices of the instructions that this one branches to or names. */
  targets: number[]
}

/** A call's return offset is put into a register at most this many instructions before the call. */
const RETURN_ADDRESS_REACH = 16

function isReturnAddress(move: Instruction, sass: SassFunction): boolean {
  const offset = (movedNumber(move) ?? 0) - INSTRUCTION_SIZE
  const isNear = offset > move.offset && offset <= move.offset + RETURN_ADDRESS_REACH * INSTRUCTION_SIZE
  const call = isNear ? instructionAt(sass, offset) : null
  return call !== null && controlOf(call) === 'call'
}

function shapeText(instruction: Instruction, sass: SassFunction, isKnown: boolean): string {
  const text = instruction.text.replaceAll('.reuse', '')
  const symbol = sass.relocations.get(instruction.offset)
  const hasAddress =
    symbol !== undefined || codeAddressOperand(instruction) !== null || isReturnAddress(instruction, sass)
  const placeless = hasAddress ? text.replace(/(\S*\(.*\)|-?0x[\da-f]+)$/i, `…${symbol ?? ''}`) : text
  // An unknown instruction keeps its register numbers, because without its data flow a renamed register cannot be told
  // from a wrong one.
  return isKnown ? placeless.replace(/(?<![\w.])(U?[RP]|B)\d+\b/g, '$1') : placeless
}

/** The registers that an instruction reads, in the order of its operands and as often as they are named. */
function registersRead(sass: SassFunction, index: number, seesHidden: boolean): RegisterId[] {
  const { guard, operands } = sass.instructions[index]!
  const { reads } = effectsOf(sass, index)
  const named = (operandRoles(sass, index) ?? []).flatMap(({ role, registers, descriptor }, at) => [
    ...(seesHidden || (operands[at]!.kind === 'memory' && operands[at]!.descriptor) ? descriptor : []),
    ...(role === 'write' ? [] : registers),
  ])
  return [...(guard ? registerRun(guard, 1) : []), ...named].filter((register) => reads.includes(register))
}

/**
 * With `seesHidden`, descriptor registers that only the machine code names count as reads. Set it only if both sides of
 * the diff have machine code.
 */
export function shapesOf(sass: SassFunction, seesHidden: boolean): Shape[] {
  const flow = flowOf(sass)
  const end = sass.instructions.findLastIndex((instruction) => !isPadding(instruction)) + 1
  return sass.instructions.slice(0, end).map((instruction, index) => ({
    instruction,
    text: shapeText(instruction, sass, effectsOf(sass, index).known),
    isConstant: effectsOf(sass, index).reads.length === 0 && loadsConstant(instruction),
    sources: registersRead(sass, index, seesHidden).map((register) => {
      const { indices, fromEntry } = flow.definitionsOf(index, register)
      const writers = indices.map((at) => ({ index: at, result: effectsOf(sass, at).writes.indexOf(register) }))
      return { register, writers, mayBeUnwritten: fromEntry, isOutOfSight: fromEntry && !sass.complete }
    }),
    targets: (instruction.targets ?? []).map((offset) => indexAtOffset(sass, offset)),
  }))
}

/** Numbers texts, so that equal texts on either side get equal numbers. */
export function numbering(): (text: string) => number {
  const numbers = new Map<string, number>()
  return (text) => remember(numbers, text, () => numbers.size)
}

/** Refines each instruction's key with the keys of the instructions that produce its operands. */
export function deepen(
  shapes: readonly Shape[],
  keys: readonly number[],
  numberOf: (text: string) => number,
): number[] {
  const feeding = ({ writers }: ReadRegister): string =>
    writers
      .map(({ index, result }) => `${keys[index]}.${result}`)
      .sort()
      .join('|')
  return shapes.map(({ sources }, index) => numberOf(`${keys[index]}(${sources.map(feeding).join()})`))
}
