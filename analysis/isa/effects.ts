import { remember } from '../../parsers/lazy'
import { CONSTANT_REGISTER, type Instruction, type Operand, type SassFunction } from '../../parsers/sass/model'
import { abiOf, CALL_MAY_READ, CALL_MAY_WRITE } from './abi'
import { controlOf, signatureOf } from './opcodes'
import { ALL_REGISTERS, type RegisterId, registerRun } from './registers'
import { type OperandRole, operandWithHiddenDescriptor, readHiddenDescriptor, rolesBySignature } from './roles'
import type { Signature } from './signature'

/** What an instruction does to registers in a lane where its guard holds. */
export interface Effects {
  /** False if the table lacks the instruction. It then reads its guard for sure, and may read and write anything. */
  readonly known: boolean
  /** The guard included. */
  readonly reads: readonly RegisterId[]
  readonly writes: readonly RegisterId[]
  /** Perhaps read: the arguments of a call, and parts of an operand that the hardware does not need. */
  readonly mayRead: readonly RegisterId[]
  /** Perhaps written, by an unknown instruction or by code outside this function. */
  readonly mayWrite: readonly RegisterId[]
  /** True if it also reads a descriptor that only the machine code names, and the input lacks that. */
  readonly hidesDescriptor: boolean
}

const NONE: readonly RegisterId[] = []
const NO_EFFECTS: Effects = {
  known: true,
  reads: NONE,
  writes: NONE,
  mayRead: NONE,
  mayWrite: NONE,
  hidesDescriptor: false,
}

const MOST_RECALLED = 30_000
/** The decoder gives equal words one list of operands, and most words in a library are repeats. */
const recalled = new Map<readonly Operand[], { text: string; arch: number | null; effects: Effects }>()
const effectsByFunction = new WeakMap<SassFunction, readonly Effects[]>()

/** By instruction index. */
export function allEffectsOf(fn: SassFunction): readonly Effects[] {
  return remember(effectsByFunction, fn, () => {
    // `map` would give arrays of two kinds, and V8 would compile each of their readers again.
    const effects: Effects[] = []
    for (const instruction of fn.instructions) effects.push(recallEffects(fn, instruction))
    return effects
  })
}

export function effectsOf(fn: SassFunction, index: number): Effects {
  return allEffectsOf(fn)[index]!
}

/** One for each printed operand. Null if the table lacks the instruction. */
export function operandRoles(fn: SassFunction, index: number): OperandRole[] | null {
  const instruction = fn.instructions[index]!
  const signature = signatureOf(instruction, fn.arch)
  return signature && resolveRoles(fn, instruction, signature).roles
}

/** `@!PT`, which ptxas uses for padding. */
export function neverExecutes({ guard }: Instruction): boolean {
  return guard !== null && guard.index === CONSTANT_REGISTER && guard.inverted
}

function resolveRoles(
  fn: SassFunction,
  instruction: Instruction,
  signature: Signature,
): { roles: OperandRole[]; hidesDescriptor: boolean } {
  const roles = rolesBySignature(instruction, signature)
  const described = roles[operandWithHiddenDescriptor(instruction, signature, fn.arch)]
  const descriptor = described ? readHiddenDescriptor(fn, instruction, signature) : NONE
  if (described && descriptor) described.descriptor = descriptor
  return { roles, hidesDescriptor: descriptor === null }
}

function recallEffects(fn: SassFunction, instruction: Instruction): Effects {
  const { text, operands } = instruction
  const known = recalled.get(operands)
  if (known?.text === text && known.arch === fn.arch) return known.effects
  const effects = computeEffects(fn, instruction)
  const textSaysAll =
    controlOf(instruction) !== 'call' &&
    !(abiOf(fn.arch)?.hidesDescriptors && operands.some(({ kind }) => kind === 'memory'))
  if (recalled.size >= MOST_RECALLED) recalled.clear()
  if (textSaysAll) recalled.set(operands, { text, arch: fn.arch, effects })
  return effects
}

function computeEffects(fn: SassFunction, instruction: Instruction): Effects {
  const signature = signatureOf(instruction, fn.arch)
  if (neverExecutes(instruction)) return { ...NO_EFFECTS, known: signature !== null }
  const reads = instruction.guard ? registerRun(instruction.guard, 1) : []
  if (!signature) return { ...NO_EFFECTS, known: false, reads, mayRead: ALL_REGISTERS, mayWrite: ALL_REGISTERS }

  const { roles, hidesDescriptor } = resolveRoles(fn, instruction, signature)
  const writes: RegisterId[] = []
  const spare: RegisterId[] = []
  roles.forEach(({ role, registers, descriptor }, operandIndex) => {
    const unneeded = signature.spare?.(instruction, operandIndex)
    registers.forEach((id, position) =>
      addOnce(role === 'write' ? writes : unneeded?.includes(position) ? spare : reads, id),
    )
    for (const id of descriptor) addOnce(reads, id)
  })
  const callsOut = controlOf(instruction) === 'call' && instruction.targets === null
  return {
    known: true,
    reads,
    writes,
    mayRead: callsOut ? CALL_MAY_READ : spare.length > 0 ? spare : NONE,
    mayWrite: callsOut ? CALL_MAY_WRITE : NONE,
    hidesDescriptor,
  }
}

function addOnce(ids: RegisterId[], id: RegisterId): void {
  if (!ids.includes(id)) ids.push(id)
}
