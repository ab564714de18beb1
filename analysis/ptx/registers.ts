import { remember } from '../../parsers/lazy'
import type { PtxVariable } from '../../parsers/ptx/model'
import type { RegisterId } from '../isa/registers'

/**
 * Three reserved registers: the flags that `add.cc` and `sub.cc` set, and the address of the caller's frame during a
 * call or a return.
 */
export const [CARRY, BORROW, CALLER_FRAME] = [0, 1, 2]

/** Gives an id to each 32-bit word of a program's registers, when it is first asked for. */
export class Registers {
  count = CALLER_FRAME + 1
  private readonly ids = new Map<PtxVariable, RegisterId[]>()
  private readonly variables: PtxVariable[] = []
  private readonly passing: RegisterId[] = []

  fresh(variable?: PtxVariable): RegisterId {
    if (variable) this.variables[this.count] = variable
    return this.count++
  }

  /**
   * Gives the ids of a variable's words, lowest first. A function's `.param` is passed by reference, so it has one
   * word, for its address.
   */
  of(variable: PtxVariable): RegisterId[] {
    const length = variable.space === 'reg' ? Math.ceil(Math.min(variable.size, 128) / 4) : 1
    return remember(this.ids, variable, () => Array.from({ length }, () => this.fresh(variable)))
  }

  /**
   * Gives the variable that a register is a word of. The registers for flags, frame addresses and argument passing
   * belong to no variable.
   */
  variableOf(id: RegisterId): PtxVariable | undefined {
    return this.variables[id]
  }

  /** The register that carries the `nth` word into or out of any call. */
  passed(nth: number): RegisterId {
    return (this.passing[nth] ??= this.fresh())
  }
}
