import { flowOf } from '../../analysis/flow/flow'
import { effectsOf } from '../../analysis/isa/effects'
import { type RegisterId, registerLabel, registerLabelled } from '../../analysis/isa/registers'
import { restoreInstructions } from '../../reports/case/stored-code'
import type { SassFunction } from './code'

export interface BasicBlock {
  /** Instruction indices, both inclusive. */
  first: number
  last: number
  /** Indices of blocks. */
  successors: number[]
  predecessors: number[]
}

/** Instructions are identified by their index in the function, and registers by name: `R6`, `UR4`, `P0`, `UP0`. */
export interface FunctionFlow {
  /** The blocks are in the order of the code, and the first is the entry. */
  blocks: BasicBlock[]
  /** False where code or branch targets are missing. Answers then cover only the paths that are known. */
  isComplete: boolean
  /** If `isKnown` is false, the instruction may read and write more registers than are listed. */
  effects(index: number): { isKnown: boolean; reads: string[]; writes: string[] }
  /**
   * Gives a register's reaching definitions just before the instruction at `index`. `fromEntry` is true if the register
   * may not have been written since the function's entry.
   */
  definitions(index: number, register: string): { indices: number[]; fromEntry: boolean }
  /** Gives the instructions that may read the value that the instruction at `index` writes to a register. */
  uses(index: number, register: string): number[]
}

function idOf(register: string): RegisterId {
  const id = registerLabelled(register)
  if (id === undefined) throw new RangeError(`${register} is not a register that holds a value`)
  return id
}

/** Control flow and def-use chains. */
export function analyseFlow(given: SassFunction): FunctionFlow {
  const fn = { ...given, instructions: restoreInstructions(given.instructions) }
  const flow = flowOf(fn)
  function checked(index: number): number {
    if (!fn.instructions[index]) throw new RangeError(`the function has no instruction with the index ${index}`)
    return index
  }
  return {
    blocks: flow.cfg.blocks.map(({ first, last, successors, predecessors }) => ({
      first,
      last,
      successors: [...successors],
      predecessors: [...predecessors],
    })),
    isComplete: flow.cfg.complete,
    effects(index) {
      const { known, reads, writes } = effectsOf(fn, checked(index))
      return { isKnown: known, reads: reads.map(registerLabel), writes: writes.map(registerLabel) }
    },
    definitions(index, register) {
      const { indices, fromEntry } = flow.definitionsOf(checked(index), idOf(register))
      return { indices: [...indices], fromEntry }
    },
    uses: (index, register) => [...flow.usesOf(checked(index), idOf(register))],
  }
}
