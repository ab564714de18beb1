import { type Hex, hex } from '../../parsers/bytes/hex'
import { InputError } from '../../parsers/errors'
import type { Instruction, SassFunction } from '../../parsers/sass/model'
import { effectsOf, operandRoles } from '../isa/effects'
import { controlSentence } from '../isa/encoding'
import { opcodeOf } from '../isa/opcodes'
import { isPredicate, registerLabel } from '../isa/registers'
import type { FunctionId } from '../model/claims'
import { counted } from '../model/format'
import type { Frame } from '../model/frames'
import type { CodeFunction } from '../workspace/code/catalog'
import { attachSourceText, framesAt } from '../workspace/code/frames'
import { machineWord } from '../workspace/code/loader'
import type { Workspace } from '../workspace/workspace'

/** An instruction, by its index in its function. */
export interface InstructionRef {
  functionId: FunctionId
  index: number
}

export interface ConstantSlot {
  /** Such as `c[0x0][0x210]`. */
  name: string
  /** The index of the kernel argument that it is a part of. */
  argument: number | null
  meaning: string
}

export interface InstructionView extends InstructionRef {
  offset: Hex
  text: string
  opcode: string
  description: string | null
  /** Null if the instruction is unknown. */
  reads: string[] | null
  writes: string[] | null
  /** The registers that hold one 64-bit value together, low word first. */
  pairs: string[][]
  constants: ConstantSlot[]
  scheduling: string | null
  /** The inline stack, innermost first. */
  frames: Frame[]
}

export async function loadInstruction(
  workspace: Workspace,
  { functionId, index }: InstructionRef,
): Promise<{ fn: CodeFunction; sass: SassFunction; instruction: Instruction }> {
  const fn = workspace.catalog.function(functionId)
  const { sass } = await workspace.loader.load(fn)
  const instruction = sass.instructions[index]
  if (!instruction) throw new InputError('mismatch', `function ${functionId} has no instruction ${index}`)
  return { fn, sass, instruction }
}

function describeSlot({ parameters }: SassFunction, bank: number, at: number): Omit<ConstantSlot, 'name'> {
  const argument =
    bank === 0 ? (parameters ?? []).findIndex(({ offset, size }) => at >= offset && at < offset + size) : -1
  const parameter = parameters?.[argument]
  if (parameter) {
    const part = at === parameter.offset ? '' : `, from its byte ${at - parameter.offset}`
    return { argument, meaning: `Kernel argument ${argument} (${counted(parameter.size, 'byte')})${part}.` }
  }
  if (bank !== 0) return { argument: null, meaning: `Data in constant bank ${bank}.` }
  const isDrivers = parameters?.[0] !== undefined && at < parameters[0].offset
  return {
    argument: null,
    meaning: isDrivers
      ? 'Launch data that the driver puts before the arguments.'
      : 'Launch data or a kernel argument: the input does not say which.',
  }
}

function constantsOf(sass: SassFunction, { operands }: Instruction): ConstantSlot[] {
  return operands.flatMap((operand) => {
    if (operand.kind !== 'constant' || typeof operand.bank !== 'number' || operand.symbolic) return []
    if (operand.registers.some(({ index }) => index >= 0)) return []
    const name = `c[${hex(operand.bank)}][${hex(operand.displacement)}]`
    return [{ name, ...describeSlot(sass, operand.bank, operand.displacement) }]
  })
}

export async function instructionView(workspace: Workspace, ref: InstructionRef): Promise<InstructionView> {
  const { fn, sass, instruction } = await loadInstruction(workspace, ref)
  const { offset, text, opcode } = instruction
  const { known, reads, writes } = effectsOf(sass, ref.index)
  const word = machineWord(fn, sass, offset)
  const frames = framesAt(workspace, { fn, offset })
  attachSourceText(workspace, frames)
  return {
    functionId: ref.functionId,
    index: ref.index,
    offset: hex(offset),
    text,
    opcode,
    description: opcodeOf(instruction).about || null,
    reads: known ? reads.map(registerLabel) : null,
    writes: known ? writes.map(registerLabel) : null,
    pairs: (operandRoles(sass, ref.index) ?? [])
      .flatMap(({ registers, descriptor }) => [registers, descriptor])
      .filter(([low, high, more]) => more === undefined && high === low! + 1 && !isPredicate(high))
      .map((pair) => pair.map(registerLabel)),
    constants: constantsOf(sass, instruction),
    scheduling: word && controlSentence(word),
    frames,
  }
}
