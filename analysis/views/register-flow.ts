import type { SassFunction } from '../../parsers/sass/model'
import { ascending } from '../../parsers/sorted'
import { expressionsOf, walkBack } from '../flow/expressions'
import { flowOf } from '../flow/flow'
import { effectTableOf } from '../isa/effect-table'
import { effectsOf, operandRoles } from '../isa/effects'
import { type RegisterId, registerLabel, registerLabelled } from '../isa/registers'
import type { Workspace } from '../workspace/workspace'
import { type InstructionRef, loadInstruction } from './instruction'

const LARGEST_SLICE = 2000
/** The other readers of a value are looked for only if it has no more definitions than this. */
const MOST_DEFINITIONS_FOLLOWED = 16

/** A register as an instruction's text names it. */
export interface RegisterRef {
  name: string
  /**
   * The index of the operand that has the register, or -1 for the guard predicate. If it is null, a read of the
   * register is preferred to a write.
   */
  operand: number | null
}

export interface RegisterFlow extends InstructionRef {
  kind: 'register' | 'slice'
  /** The traced register, with the rest of its pair or quad. */
  registers: string[]
  /** Instruction indices, ascending. For a slice, these are all the instructions that the value depends on. */
  definitions: number[]
  uses: number[]
  /** The registers that some path brings here without a write. */
  unwritten: string[]
  /** False where code or branch targets are missing, or a slice was cut short. */
  isComplete: boolean
}

function resolve(
  sass: SassFunction,
  index: number,
  { name, operand }: RegisterRef,
): { registers: readonly RegisterId[]; isWritten: boolean } {
  const id = registerLabelled(name)
  if (id === undefined) return { registers: [], isWritten: false }
  const role = operand === null ? undefined : operandRoles(sass, index)?.[operand]
  if (role?.descriptor.includes(id)) return { registers: role.descriptor, isWritten: false }
  if (role?.registers.includes(id)) {
    // An address can add a uniform register to a register pair. Only the consecutive registers that start at the named
    // one are traced.
    const run = role.registers.slice(role.registers.indexOf(id)).filter((each, step) => each === id + step)
    return { registers: run, isWritten: role.role === 'write' }
  }
  const { reads, writes } = effectsOf(sass, index)
  return { registers: [id], isWritten: !reads.includes(id) && writes.includes(id) }
}

const sorted = (indices: Iterable<number>): number[] => [...new Set(indices)].sort(ascending)

/**
 * Traces a register. For a result, it finds the uses. For a source, it finds the reaching definitions, and all their
 * uses.
 */
export async function traceRegister(
  workspace: Workspace,
  ref: InstructionRef,
  register: RegisterRef,
): Promise<RegisterFlow> {
  const { sass } = await loadInstruction(workspace, ref)
  const flow = flowOf(sass)
  const { registers, isWritten } = resolve(sass, ref.index, register)
  const reaching = registers.map((id) => ({
    id,
    ...(isWritten ? { indices: [ref.index], fromEntry: false } : flow.definitionsOf(ref.index, id)),
  }))
  const readersOfUnwritten = (id: RegisterId): number[] =>
    sass.instructions.flatMap((_, at) =>
      effectTableOf(sass).reads(at, id) && flow.definitionsOf(at, id).fromEntry ? at : [],
    )
  const uses = reaching.flatMap(({ id, indices, fromEntry }) => [
    ...(indices.length > MOST_DEFINITIONS_FOLLOWED ? [] : indices.flatMap((writer) => flow.usesOf(writer, id))),
    ...(fromEntry && indices.length === 0 ? readersOfUnwritten(id) : []),
  ])
  return {
    ...ref,
    kind: 'register',
    registers: registers.map(registerLabel),
    definitions: sorted(reaching.flatMap(({ indices }) => indices)),
    uses: sorted(isWritten ? uses : [ref.index, ...uses]),
    unwritten: reaching.filter(({ fromEntry }) => fromEntry).map(({ id }) => registerLabel(id)),
    isComplete: flow.cfg.complete && reaching.every(({ indices }) => indices.length <= MOST_DEFINITIONS_FOLLOWED),
  }
}

/** All the instructions whose results flow, through registers, into one source or into the whole instruction. */
export async function backwardSlice(
  workspace: Workspace,
  ref: InstructionRef,
  register: RegisterRef | null,
): Promise<RegisterFlow> {
  const { sass } = await loadInstruction(workspace, ref)
  const flow = flowOf(sass)
  const named = register && resolve(sass, ref.index, register)
  const roots = named && !named.isWritten ? named.registers : effectsOf(sass, ref.index).reads
  const graph = expressionsOf(sass)
  const start = graph.inputsOf(ref.index, roots)
  const found = walkBack(start, (expression) => expression.inputs(), LARGEST_SLICE)
  const unwritten = [...start, ...found.flatMap((each) => each.inputs())].filter(({ fromEntry }) => fromEntry)
  return {
    ...ref,
    kind: 'slice',
    registers: roots.map(registerLabel),
    definitions: sorted(found.map(({ index }) => index)),
    uses: [ref.index],
    unwritten: sorted(unwritten.map((each) => each.register)).map(registerLabel),
    isComplete: flow.cfg.complete && found.length < LARGEST_SLICE,
  }
}
