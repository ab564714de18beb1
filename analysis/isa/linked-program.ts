import type { SassFunction } from '../../parsers/sass/model'
import { lastAtOrBefore } from '../../parsers/sorted'
import { type Action, NO_ACTION, type Program } from './action'
import { type CodePoint, instructionOf } from './address-terms'
import { controlOf } from './opcodes'
import type { RegisterId } from './registers'
import { SassProgram } from './sass-program'
import { truthOf } from './values/statement'
import { apply, number } from './values/value'
import { joined } from './values/words'

/** Gives the name of the separately compiled function that an instruction calls, or null if it is no such call. */
export function calleeAt(point: CodePoint): string | null {
  const instruction = instructionOf(point)
  return (controlOf(instruction) === 'call' && point.sass.relocations.get(instruction.offset)) || null
}

/**
 * A kernel with the functions that it calls, as one program. With `-G` or `-rdc`, each function has a code section of its
 * own. Here their instructions are numbered one function after another, so the kernel's keep their own indices.
 */
export class LinkedProgram implements Program {
  readonly length: number = 0
  readonly registerCount: number
  private readonly parts: { start: number; program: SassProgram }[] = []

  constructor(kernel: SassFunction, callees: readonly SassFunction[]) {
    for (const sass of [kernel, ...callees]) {
      this.parts.push({ start: this.length, program: SassProgram.of(sass) })
      this.length += sass.instructions.length
    }
    this.registerCount = this.parts[0]!.program.registerCount
  }

  /** Gives the index of a function's first instruction, or null if the function is not part of this program. */
  startOf(name: string | null): number | null {
    return this.parts.find(({ program }) => program.sass.name === name)?.start ?? null
  }

  pointAt(index: number): CodePoint {
    const { start, program } = this.parts[lastAtOrBefore(this.parts, index, (part) => part.start)]!
    return program.pointAt(index - start)
  }

  action(index: number): Action | null {
    const point = this.pointAt(index)
    const name = calleeAt(point)
    const callee = name === null ? null : this.startOf(name)
    if (callee !== null) {
      const { guard, operands } = instructionOf(point)
      const condition = joined('AND', truthOf(guard), truthOf(operands[0]))
      return { ...NO_ACTION, guard: truthOf(guard), control: { kind: 'call', condition, target: number(callee) } }
    }
    const action = SassProgram.of(point.sass).action(point.index)
    const start = index - point.index
    if (start === 0 || !action?.control || !('target' in action.control)) return action
    const target = apply((own) => (own < 0 ? own : start + own), action.control.target)
    return { ...action, control: { ...action.control, target } }
  }

  isUniform(id: RegisterId): boolean {
    return this.parts[0]!.program.isUniform(id)
  }
}
