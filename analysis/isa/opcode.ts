import type { Instruction, Operand, Pattern } from '../../parsers/sass/model'
import type { FaultKind } from '../model/faults'
import type { Behaviour } from './behaviours/behaviour'
import { NO_RESULT, type Signature } from './signature'
import type { AddressSpace, Direction } from './spaces'
import type { Definition } from './values/statement'

/** All that is known of an opcode. What is left out does not apply to it. */
export interface Opcode {
  /** What the opcode does, for the window. Modifiers refine this, and are not described. */
  readonly about: string
  /** Which operands the opcode reads and writes. Null for a form that is not known. */
  readonly signature: ByPattern<Signature | null>
  /** How its results follow from its operands. One that uses memory or passes control on has a behaviour instead. */
  readonly value?: Definition
  readonly behaviour?: Behaviour
  /** Made-up results for one that the executor does not compute, with which two programs can be compared. */
  readonly standIn?: Behaviour
  /** True if the opcode's sources are floating-point numbers. */
  readonly isFloat?: boolean
  /** True if the opcode works on the halves or the bytes of its words apart, unless it has `.F32`. */
  readonly isPacked?: boolean
  /** True if the opcode converts a floating-point number to an integer, and clamps one that is out of range. */
  readonly makesInteger?: boolean
  /** How each source, predicates aside, goes into the result. Without this, the result is computed from them. */
  readonly passes?: (sources: readonly Operand[], modifiers: readonly string[]) => Passing[]
  /** `masks` and `selects` can drop a source, and so can `compares` when it joins another predicate. */
  readonly operation?: 'masks' | 'selects' | 'compares'
  /** True if each bit of the result depends on one bit of each source at most. */
  readonly isBitwise?: ByForm<boolean>
  readonly memory?: ByPattern<MemoryEffect>
  readonly control?: ByPattern<ControlKind | null>
  /** For an exception with no error PC: the lane stands just after the instruction that raised it. */
  readonly raises?: FaultKind
  readonly convergence?: ByForm<Convergence>
  /** For an opcode that reads a cache policy, the beginnings of the PTX instructions that it is made from. */
  readonly ptx?: readonly string[]
  /**
   * What the opcode needs of the program, completing "OPCODE …", and the exceptions that are raised if the program
   * fails it.
   */
  readonly demands?: { kinds: readonly FaultKind[]; text: string }
}

/** Keys are opcodes, separated by spaces. A uniform twin, with its `U`, stands beside the opcode that it mirrors. */
export type Family = Readonly<Record<string, Opcode>>

/** An entry that is the same for every instruction with the opcode, or is picked by its modifiers and operands. */
export type ByForm<T, Given = Instruction> = T | ((instruction: Given) => T)

/** An entry that the numbers in the operands make no difference to, so that it can be picked by the pattern alone. */
export type ByPattern<T> = ByForm<T, Pattern>

export function forForm<T, Given>(entry: ByForm<T, Given>, instruction: Given): T {
  return typeof entry === 'function' ? (entry as (instruction: Given) => T)(instruction) : entry
}

/** `copied`: the result is this source, or one of several such. `added`: it is a term of a sum, unscaled. */
export type Passing = 'copied' | 'added' | 'computed'

export type ControlKind = 'branch' | 'call' | 'return' | 'exit'

export interface MemoryEffect {
  /** What each bracketed operand is for, where each lane gives its own address. */
  readonly perLane?: readonly (readonly [AddressSpace, Direction])[]
  /** The size of each such access in bytes, unless a modifier gives it; and how many lanes give one, unless all do. */
  readonly size?: number
  readonly lanes?: number
  /** `load`: the result is what memory holds there. `tensor-copy`: its second bracket has the address of a tensor map. */
  readonly kind?: 'load' | 'mbarrier' | 'tensor-copy'
  /** For a tensor copy. They are plain if there is one for each dimension. */
  readonly coordinates?: { count: number; isPlain: boolean }
  /** What else can differ afterwards: a bulk copy's destination, or `generic` where it waits for others' writes. */
  readonly changes?: readonly AddressSpace[]
}

export interface Convergence {
  /** True if the instruction gives wrong results unless the whole warp executes it together. */
  readonly needsWarp?: boolean
  /**
   * The instruction `opens`, `closes` or `leaves` a convergence barrier. `gathers` rejoins the warp, or expects it to
   * be split.
   */
  readonly rejoins?: 'opens' | 'closes' | 'leaves' | 'gathers'
  /** Whom a thread can be held here for. */
  readonly waitsFor?: 'warp' | 'block' | 'cluster'
  /** Whatever its operands, each lane gets its own result, or all get the same. */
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
