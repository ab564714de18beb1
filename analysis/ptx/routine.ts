import { lazy } from '../../parsers/lazy'
import type { PtxFunction, PtxInstruction, PtxVariable } from '../../parsers/ptx/model'
import { namesIn } from '../../parsers/ptx/operands'
import { newScope, variableNamed } from '../../parsers/ptx/variables'
import type { RegisterId } from '../isa/registers'
import { number, register, type Value } from '../isa/values/value'
import { USUAL_STACK_TOP } from '../machine/launch'
import { summedRegisters } from './fusing'
import type { Registers } from './registers'

export const alignedUp = (offset: number, align: number): number => Math.ceil(offset / align) * align

const STACK_ALIGNMENT = 16

/** One function of a program, with its frame in local memory. */
export class Routine {
  /** The function's instructions, with a `ret` added for a lane that runs past the last one. */
  readonly instructions: readonly PtxInstruction[]
  /**
   * `entry` is the program index at which a call enters the function. `starts` has the index of each instruction's
   * first action.
   */
  entry = 0
  readonly starts: number[] = []
  /** The registers, variables and functions that this function's instructions refer to. */
  readonly variables = new Set<PtxVariable>()
  readonly callees = new Set<PtxFunction>()
  callsIndirectly = false
  /** The offset in the frame of each local variable, and of each `.param` for the calls that this function makes. */
  readonly offsets = new Map<PtxVariable, number>()
  readonly frameSize: number
  readonly frameAlignment: number
  /** The registers that hold the address of this function's frame, and that of its caller's. */
  readonly frameRegister: RegisterId
  readonly outerFrameRegister: RegisterId
  readonly summed = lazy(() => summedRegisters(this.instructions))

  constructor(
    readonly fn: PtxFunction,
    functions: ReadonlyMap<string, PtxFunction>,
    private readonly registers: Registers,
  ) {
    const { instructions, variables } = fn.body()
    const { line, source = null } = { line: fn.line, ...instructions.at(-1) }
    const end = { line, source, text: 'ret;', opcode: 'ret', guard: null, operands: [], scope: newScope(null) }
    this.instructions = [...instructions, end]
    for (const { opcode, operands, scope } of instructions) {
      for (const operand of operands)
        for (const name of namesIn(operand)) {
          const variable = variableNamed(scope, name)
          if (variable) this.variables.add(variable)
          else if (functions.has(name)) this.callees.add(functions.get(name)!)
        }
      // An indirect call names its prototype after its argument list, whereas a direct call ends with that list.
      this.callsIndirectly ||= opcode.startsWith('call') && operands.length > 2 && operands.at(-1)!.kind === 'name'
    }
    let [size, alignment] = [0, STACK_ALIGNMENT]
    for (const variable of variables.filter(({ space }) => space === 'local' || space === 'param').reverse()) {
      this.offsets.set(variable, alignedUp(size, variable.align))
      size = this.offsets.get(variable)! + variable.size
      alignment = Math.max(alignment, variable.align)
    }
    this.frameSize = alignedUp(size, STACK_ALIGNMENT)
    this.frameAlignment = alignment
    this.frameRegister = registers.fresh()
    this.outerFrameRegister = registers.fresh()
  }

  /** The local address of its frame. */
  get frame(): Value {
    if (this.fn.kind === 'function') return register(this.frameRegister)
    return number((USUAL_STACK_TOP - this.frameSize) & -this.frameAlignment)
  }

  /** The registers that a recursive call would overwrite, apart from `frameRegister`. */
  ownRegisters(): RegisterId[] {
    const { parameters, results } = this.fn
    const own = new Set([...parameters, ...results, ...[...this.variables].filter(({ space }) => space === 'reg')])
    return [this.outerFrameRegister, ...[...own].flatMap((variable) => this.registers.of(variable))]
  }
}
