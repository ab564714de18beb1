import { InputError } from '../../parsers/errors'
import { lazy, remember } from '../../parsers/lazy'
import type { PtxFunction, PtxInstruction, PtxModule, PtxVariable } from '../../parsers/ptx/model'
import { abiOf } from '../isa/abi'
import { type Action, NO_ACTION, type Program } from '../isa/action'
import { ifUnderstood } from '../isa/values/statement'
import { numberIn, UNKNOWN } from '../isa/values/value'
import { meaningsOf } from './instructions'
import { enteringFunction } from './instructions/calls'
import { Registers } from './registers'
import { alignedUp, Routine } from './routine'
import { type Linked, type Meaning, PtxStatement } from './statement'
import { deadRegisters } from './temporaries'

/**
 * One action of the program, with the instruction that it comes from. An instruction can be split into several actions.
 */
interface Entry {
  routine: Routine
  instruction: PtxInstruction
  meaning: Meaning | null
  action?: Action | null
}

/** What all the kernels of a module share. */
interface ModuleIndex {
  functions: Map<string, PtxFunction>
  ranks: Map<PtxVariable, number>
  /** Only the latest program is kept, since those of a whole library would take a gigabyte. */
  latest?: { key: string; program: PtxProgram }
}

const indices = new WeakMap<PtxModule, ModuleIndex>()

/**
 * A PTX kernel and the functions that it refers to, in the form that the executor runs. A result that PTX leaves
 * undefined is unknown. Where PTX lets ptxas or the hardware choose, the likeliest result is given and marked as
 * unsure, so that a difference in it does not count as an error.
 */
export class PtxProgram implements Program, Linked {
  readonly length: number
  /** The shared, global and const variables that the program uses, in the order of their declarations. */
  readonly variables: readonly PtxVariable[]
  /** The offset of each kernel parameter in constant bank 0. */
  readonly parameterOffsets: readonly number[]
  readonly registers = new Registers()
  readonly routines = new Map<string, Routine>()
  readonly deadAfter: NonNullable<Program['deadAfter']> = lazy(() => deadRegisters(this))
  private readonly entries: Entry[] = []

  private constructor(
    readonly kernel: PtxFunction,
    { functions, ranks }: ModuleIndex,
    readonly arch: number,
    readonly hasStandIns: boolean,
  ) {
    const reached = new Set([kernel])
    for (const fn of reached) {
      const routine = new Routine(fn, functions, this.registers)
      for (const callee of routine.callees) if (callee.kind === 'function') reached.add(callee)
      this.add(routine)
    }
    this.length = this.entries.length
    const routines = [...this.routines.values()]
    const named = new Set(routines.flatMap(({ variables }) => [...variables]))
    this.variables = [
      ...[...named].filter((variable) => ranks.has(variable)).sort((a, b) => ranks.get(a)! - ranks.get(b)!),
      ...routines.flatMap(({ fn }) => fn.body().variables.filter((variable) => named.has(variable))),
    ].filter(({ space }) => space === 'shared' || space === 'global' || space === 'const')
    let end = abiOf(arch)?.firstParameter ?? 0
    this.parameterOffsets = kernel.parameters.map(({ size, align }) => (end = alignedUp(end, align) + size) - size)
  }

  static of(module: PtxModule, kernelName: string, arch: number, hasStandIns = false): PtxProgram {
    const index = remember(indices, module, (): ModuleIndex => ({
      functions: new Map(module.functions.map((fn) => [fn.name, fn])),
      ranks: new Map(module.variables.map((variable, rank) => [variable, rank])),
    }))
    const kernel = index.functions.get(kernelName)
    if (kernel?.kind !== 'kernel') throw new InputError('mismatch', `the PTX has no kernel ${kernelName}`)
    const key = `${arch} ${hasStandIns} ${kernelName}`
    if (index.latest?.key !== key) index.latest = { key, program: new PtxProgram(kernel, index, arch, hasStandIns) }
    return index.latest.program
  }

  /**
   * Gives the local address of a variable in the kernel's own frame. Null for any other, since the address of a device
   * function's frame depends on its callers.
   */
  localAddressOf(variable: PtxVariable): number | null {
    const { frame, offsets } = this.routines.get(this.kernel.name)!
    return offsets.has(variable) ? numberIn(frame)! + offsets.get(variable)! : null
  }

  instructionAt(index: number): PtxInstruction {
    return this.entries[index]!.instruction
  }

  /** Actions are cached, so that every call gives the same `Value` objects and a run can recognise them by identity. */
  action(index: number): Action | null {
    const entry = this.entries[index]!
    return (entry.action ??= this.actionOf(entry))
  }

  get registerCount(): number {
    return this.registers.count
  }

  isUniform(): boolean {
    return false
  }

  private actionOf({ routine, instruction, meaning }: Entry): Action | null {
    const statement = new PtxStatement(instruction, routine, this)
    const guard = ifUnderstood(() => statement.guard())
    const parts = guard && meaning && ifUnderstood(() => meaning(statement))
    if (parts) return { ...NO_ACTION, guard, ...parts }
    if (!guard || /^(?:bra|brx|ret|exit)\b/.test(instruction.opcode)) return null
    return {
      ...NO_ACTION,
      guard,
      outputs: statement.mayWrite().map((register) => ({ register, value: UNKNOWN })),
      isExact: false,
      disturbsMemory: statement.name === 'call' || instruction.operands.some(({ kind }) => kind === 'address'),
    }
  }

  private add(routine: Routine): void {
    const { entries } = this
    this.routines.set(routine.fn.name, routine)
    routine.entry = entries.length
    if (routine.fn.kind === 'function')
      entries.push({ routine, instruction: routine.instructions[0]!, meaning: enteringFunction })
    for (const instruction of routine.instructions) {
      routine.starts.push(entries.length)
      for (const meaning of meaningsOf(instruction.opcode)) entries.push({ routine, instruction, meaning })
    }
  }
}
