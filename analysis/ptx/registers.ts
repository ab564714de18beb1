import { remember } from '../../parsers/lazy'
import type { PtxVariable } from '../../parsers/ptx/model'
import type { RegisterId } from '../isa/registers'

/** What `add.cc` and `sub.cc` leave, and the frame of the function that is calling or is returned to. */
export const [CARRY, BORROW, CALLER_FRAME] = [0, 1, 2]

/** Numbers the words of a program's registers as they are first asked for. */
export class Registers {
  count = CALLER_FRAME + 1
  private readonly ids = new Map<PtxVariable, RegisterId[]>()
  private readonly variables: PtxVariable[] = []
  private readonly passing: RegisterId[] = []

  fresh(variable?: PtxVariable): RegisterId {
    if (variable) this.variables[this.count] = variable
    return this.count++
  }

  /** The lowest word first. A function's `.param` is passed by reference, so it has one word, for its address. */
  of(variable: PtxVariable): RegisterId[] {
    const length = variable.space === 'reg' ? Math.ceil(Math.min(variable.size, 128) / 4) : 1
    return remember(this.ids, variable, () => Array.from({ length }, () => this.fresh(variable)))
  }

  /** Gives the variable that a register is a word of. A carry, a frame or a word that is passed belongs to none. */
  variableOf(id: RegisterId): PtxVariable | undefined {
    return this.variables[id]
  }

  /** The register that carries the `nth` word into or out of any call. */
  passed(nth: number): RegisterId {
    return (this.passing[nth] ??= this.fresh())
  }
}
