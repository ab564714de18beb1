import { remember } from '../../parsers/lazy'
import type { SassFunction } from '../../parsers/sass/model'
import { type EffectTable, effectTableOf } from './effect-table'
import { perFunction } from './per-function'
import type { RegisterId } from './registers'

// This file presents one row of a function's `EffectTable` as objects. It is meant for code that looks at only a few
// instructions.

/** What an instruction does to registers in a lane where its guard holds. */
export interface Effects {
  /**
   * False if we do not know the opcode. The instruction then certainly reads its guard predicate, and may read any
   * other register.
   */
  readonly known: boolean
  /** The registers that are certainly read, including the guard predicate. */
  readonly reads: readonly RegisterId[]
  readonly writes: readonly RegisterId[]
  /** Registers that may be read: the arguments of a call, and parts of an operand that the hardware does not need. */
  readonly mayRead: readonly RegisterId[]
  /** Registers that an unknown instruction, or a call to code outside this function, may write. */
  readonly mayWrite: readonly RegisterId[]
}

const rowsOf = perFunction(() => new Map<number, Effects>())

export function effectsOf(fn: SassFunction, index: number): Effects {
  return remember(rowsOf(fn), index, () => rowOf(effectTableOf(fn), index))
}

function rowOf(table: EffectTable, index: number): Effects {
  const { registers, firstRead, firstWrite } = table
  const reads: RegisterId[] = []
  const writes: RegisterId[] = []
  for (let at = firstRead[index]!; at < firstWrite[index]!; at++) reads.push(registers[at]!)
  for (let at = firstWrite[index]!; at < firstRead[index + 1]!; at++) writes.push(registers[at]!)
  return {
    known: table.isKnown(index),
    reads,
    writes,
    mayRead: table.mayRead[index]!,
    mayWrite: table.mayWrite[index]!,
  }
}

/** What an instruction does with one printed operand. */
export interface OperandRole {
  role: 'read' | 'write'
  /**
   * The operand's registers, low word first. For a memory operand, these are the registers of its address, term by
   * term.
   */
  registers: readonly RegisterId[]
  /** The descriptor of a memory operand. */
  descriptor: readonly RegisterId[]
}

/** Gives a role for each printed operand. Null if the table of opcodes lacks the instruction. */
export function operandRoles(fn: SassFunction, index: number): OperandRole[] | null {
  const table = effectTableOf(fn)
  const layout = table.layoutOf(index)
  if (!layout) return null
  const roles = layout.roles.map((role) => ({ role, registers: [] as RegisterId[], descriptor: [] as RegisterId[] }))
  for (const run of layout.runs) {
    const { registers, descriptor } = roles[run.operand]!
    const start = table.startOf(fn.instructions[index]!, run)
    const end = start < 0 ? start : Math.min(start + run.width, run.fileEnd)
    for (let id = start; id < end; id++) (run.use === 'descriptor' ? descriptor : registers).push(id)
  }
  return roles
}
