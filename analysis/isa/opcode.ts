import type { Instruction, Operand, Pattern } from '../../parsers/sass/model'
import type { FaultKind } from '../model/faults'
import type { Behaviour } from './behaviours/behaviour'
import { NO_RESULT, type Signature } from './signature'
import type { AddressSpace, Direction } from './spaces'
import type { Definition } from './values/statement'

/** Everything that Faultline knows about an opcode. An optional field is left out if it does not apply. */
export interface Opcode {
  /** What the opcode does, for the window. Modifiers refine this, and are not described. */
  readonly about: string
  /** Which operands the opcode reads and writes. Null for a form that is not known. */
  readonly signature: ByPattern<Signature | null>
  /** Computes the results from the operands. Memory and control-flow opcodes have a `behaviour` instead. */
  readonly value?: Definition
  readonly behaviour?: Behaviour
  /**
   * Gives made-up results for an opcode that the executor does not compute, so that PTX and SASS can still be compared.
   */
  readonly standIn?: Behaviour
  /** True if the opcode's sources are floating-point numbers. */
  readonly isFloat?: boolean
  /** True if the opcode works on each 16-bit half or each byte of a register separately, unless it has `.F32`. */
  readonly isPacked?: boolean
  /** True if the opcode converts a floating-point number to an integer, and clamps one that is out of range. */
  readonly makesInteger?: boolean
  /** Says for each non-predicate source whether it is copied or added into the result. The default is `computed`. */
  readonly passes?: (sources: readonly Operand[], modifiers: readonly string[]) => Passing[]
  /**
   * Marks opcodes whose result can be independent of a source: `masks` and `selects` always can, and `compares` can
   * when it combines its result with another predicate.
   */
  readonly operation?: 'masks' | 'selects' | 'compares'
  /** True if each bit of the result depends on one bit of each source at most. */
  readonly isBitwise?: ByForm<boolean>
  readonly memory?: ByPattern<MemoryEffect>
  readonly control?: ByPattern<ControlKind | null>
  /**
   * The kind of fault that the opcode can raise without an error PC. The lane's PC is then just after this instruction.
   */
  readonly raises?: FaultKind
  readonly convergence?: ByForm<Convergence>
  /** For an opcode that reads a cache policy, the prefixes of the PTX instructions that compile to it. */
  readonly ptx?: readonly string[]
  /**
   * The opcode's requirements, as text that completes the sentence "OPCODE …", and the exceptions that are raised if
   * the program violates them.
   */
  readonly demands?: { kinds: readonly FaultKind[]; text: string }
}

/**
 * A table of related opcodes. A key lists opcodes that share a record, separated by spaces. An opcode's uniform variant
 * goes in the same key, as in `'MOV UMOV'`.
 */
export type Family = Readonly<Record<string, Opcode>>

/** An entry that is the same for every instruction with the opcode, or is picked by its modifiers and operands. */
export type ByForm<T, Given = Instruction> = T | ((instruction: Given) => T)

/**
 * An entry that does not depend on register numbers or immediates, so that it can be picked from the `Pattern` alone.
 */
export type ByPattern<T> = ByForm<T, Pattern>

export function forForm<T, Given>(entry: ByForm<T, Given>, instruction: Given): T {
  return typeof entry === 'function' ? (entry as (instruction: Given) => T)(instruction) : entry
}

/**
 * How a source gets into a result. `copied`: the result equals this source, or is selected from several such sources.
 * `added`: the source is an unscaled term of a sum.
 */
export type Passing = 'copied' | 'added' | 'computed'

export type ControlKind = 'branch' | 'call' | 'return' | 'exit'

export interface MemoryEffect {
  /** The address space and direction of each memory operand, for an opcode in which each lane gives its own address. */
  readonly perLane?: readonly (readonly [AddressSpace, Direction])[]
  /**
   * `size` is the bytes per access, if no modifier gives it. `lanes` is how many lanes give an address, if not all do.
   */
  readonly size?: number
  readonly lanes?: number
  /**
   * `load` means that the result is the contents of the address. For `tensor-copy`, the second bracketed operand is the
   * address of a tensor map.
   */
  readonly kind?: 'load' | 'mbarrier' | 'tensor-copy'
  /** The number of coordinates of a tensor copy. `isPlain` is true if there is one for each dimension. */
  readonly coordinates?: { count: number; isPlain: boolean }
  /**
   * Other address spaces that may differ afterwards: a bulk copy's destination, or `generic` if the instruction waits
   * for other threads, which may have written anywhere.
   */
  readonly changes?: readonly AddressSpace[]
}

export interface Convergence {
  /** True if the instruction gives wrong results unless the whole warp executes it together. */
  readonly needsWarp?: boolean
  /**
   * The instruction `opens` (BSSY), `closes` (BSYNC) or `leaves` (BREAK) a convergence barrier. `gathers` means that it
   * reconverges the warp, as WARPSYNC does, or is meant for a diverged warp, as `BRA.DIV` is.
   */
  readonly rejoins?: 'opens' | 'closes' | 'leaves' | 'gathers'
  /** The group of threads that the instruction can wait for. */
  readonly waitsFor?: 'warp' | 'block' | 'cluster'
  /**
   * Set if, whatever the operands are, each lane gets a result of its own (`per-lane`) or all get the same
   * (`warp-wide`).
   */
  readonly result?: 'per-lane' | 'warp-wide'
}

/** The record of an opcode that writes no register. */
export const plain = (about: string): Opcode => ({ about, signature: NO_RESULT })

/** The exceptions that a bad operand of a complex instruction can raise. */
export const BAD_OPERAND: readonly FaultKind[] = [
  'illegal-instruction',
  'illegal-address',
  'out-of-range-address',
  'misaligned-address',
  'other',
]
