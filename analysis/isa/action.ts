import type { RegisterId } from './registers'
import { type Access, ONE, type Value } from './values/value'

// What the executor runs. It is the same for every instruction set.

/** One register that an instruction writes. */
export interface Output {
  readonly register: RegisterId
  readonly value: Value
}

/** How lanes go on, other than simply to the next instruction. Targets are indices in the program. */
export type Control =
  /** Only lanes in which `condition` holds go there, and it includes the guard. A target that is negative or unknown leaves their way open. */
  | { readonly kind: 'branch' | 'call'; readonly condition: Value; readonly target: Value }
  /** `target` serves a lane whose call the run has not seen. */
  | { readonly kind: 'return'; readonly condition: Value; readonly target: Value }
  | { readonly kind: 'exit' | 'trap'; readonly condition: Value }
  /** Waits for the live lanes in `mask`. With `isMutual`, only for those whose own `mask` is the same. */
  | { readonly kind: 'rejoin'; readonly mask: Value; readonly isMutual: boolean }
  /** Lanes that come here again and again are spinning, and a mutual rejoin no longer waits for them. */
  | { readonly kind: 'yield' }
  | BarrierControl

export interface BarrierControl {
  readonly kind: 'barrier'
  readonly scope: 'block' | 'cluster'
  readonly id: Value
  /** The threads that it expects. Zero stands for all that have not exited. */
  readonly count: Value
  readonly arrives: boolean
  readonly waits: boolean
  /** Each lane's predicate is counted, and the result goes to a register of each lane once the barrier opens. */
  readonly vote?: { readonly value: Value; readonly result: 'count' | 'all' | 'any'; readonly register: RegisterId }
}

/** Gives the values that decide where lanes go, or what they wait for. */
export function controlValues(control: Control | null): Value[] {
  if (!control || control.kind === 'yield') return []
  if (control.kind === 'barrier') return [control.id, control.count, control.vote?.value ?? control.id]
  return control.kind === 'rejoin'
    ? [control.mask]
    : [control.condition, 'target' in control ? control.target : control.condition]
}

/** All that one instruction does in the lanes where its guard holds. */
export interface Action {
  readonly guard: Value
  readonly outputs: readonly Output[]
  /** Stores, atomics and copies, in order. */
  readonly effects: readonly Value[]
  /** The addresses that the hardware checks, in the order of the operands. */
  readonly accesses: readonly Access[]
  readonly control: Control | null
  /** False if it is not known exactly. Its outputs are then unknown, and it may have changed shared or local memory. */
  readonly isExact: boolean
  /** True if its results are made up, alike for every instruction set. Only a launch that asks for it has such actions. */
  readonly isStandIn?: boolean
  /** True if shared or local memory may differ afterwards in a way that `effects` does not tell. */
  readonly disturbsMemory: boolean
}

export const NO_ACTION: Action = {
  guard: ONE,
  outputs: [],
  effects: [],
  accesses: [],
  control: null,
  isExact: true,
  disturbsMemory: false,
}

export interface Program {
  readonly length: number
  /** The initial length of a warp's array of registers. The array grows if the program uses more. */
  readonly registerCount: number
  /** Null for an instruction that may go anywhere. */
  action(index: number): Action | null
  /**
   * Gives a key that is equal for instructions that do exactly the same, so that they can be prepared once. Null for an
   * instruction that must be prepared by itself, such as a branch.
   */
  keyOf?(index: number): string | null
  /** Gives a list for each instruction, of the registers that are dead once it has executed. */
  deadAfter?(): readonly (readonly RegisterId[] | undefined)[]
  /** Whether a register belongs to the warp, and not to each lane. */
  isUniform(register: RegisterId): boolean
}
