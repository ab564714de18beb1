import type { RegisterId } from './registers'
import { type Access, ONE, type Value } from './values/value'

// These types describe instructions to the executor. SASS and PTX are both translated into them.

/** One register that an instruction writes. */
export interface Output {
  readonly register: RegisterId
  readonly value: Value
}

/**
 * An instruction's effect on control flow, other than falling through. Targets are instruction indices in the program.
 */
export type Control =
  /**
   * Only lanes in which `condition` holds jump, and `condition` includes the guard. If `target` is negative or unknown,
   * the executor cannot tell where those lanes go.
   */
  | { readonly kind: 'branch' | 'call'; readonly condition: Value; readonly target: Value }
  /** `target` is used only for a lane whose matching call was not executed in this run. */
  | { readonly kind: 'return'; readonly condition: Value; readonly target: Value }
  | { readonly kind: 'exit' | 'trap'; readonly condition: Value }
  /**
   * Reconverges the warp by waiting for the live lanes in `mask`. With `isMutual`, it waits only for those whose own
   * `mask` is the same.
   */
  | { readonly kind: 'rejoin'; readonly mask: Value; readonly isMutual: boolean }
  /** Lanes that yield many times are taken to be spinning, and a mutual `rejoin` then no longer waits for them. */
  | { readonly kind: 'yield' }
  | BarrierControl

export interface BarrierControl {
  readonly kind: 'barrier'
  readonly scope: 'block' | 'cluster'
  readonly id: Value
  /** The number of threads that the barrier expects. Zero means all threads that have not exited. */
  readonly count: Value
  readonly arrives: boolean
  readonly waits: boolean
  /**
   * For a barrier with a reduction: each thread contributes `value`, and gets the result in `register` when the barrier
   * is released.
   */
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
  /**
   * False if the instruction is not fully modelled. Its outputs are then unknown, and it may have changed shared or
   * local memory.
   */
  readonly isExact: boolean
  /**
   * True if the results are stand-ins: made-up values that are the same in SASS and PTX (see `values/stand-ins.ts`).
   * Only a launch that asks for stand-ins has such actions.
   */
  readonly isStandIn?: boolean
  /** True if the instruction may change shared or local memory in a way that `effects` does not describe. */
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
  /** Null for an instruction that may jump anywhere, such as one that could not be decoded. */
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
