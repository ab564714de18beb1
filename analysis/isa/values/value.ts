import type { AddressSpace, Direction } from '../spaces'
import type { RegisterId } from '../registers'

// An instruction's results are described as values: small expression graphs over 32-bit words, which do not depend on
// the instruction's syntax. Words are signed 32-bit numbers throughout, and a predicate is 0 or 1.

/**
 * Computes one lane's result. Inputs that the operation does not have are 0. It returns NaN if the hardware's result
 * cannot be predicted.
 */
export type Compute = (a: number, b: number, c: number, d: number, e: number, f: number) => number

export interface Operation {
  readonly compute: Compute
  /**
   * A bit mask of the inputs in which the result is linear, modulo 2^32. Such an input can be solved for from the
   * result.
   */
  readonly linearIn?: number
  /** Says whether the known inputs alone decide the result. `open` is a bit mask of the inputs that are unknown. */
  readonly isSettled?: (open: number, a: number, b: number, c: number) => boolean
  /** True if the operation reads its inputs as floating-point numbers. */
  readonly isFloat?: boolean
  /** True if the hardware's result may differ in its last bits. */
  readonly isApproximate?: boolean
  /**
   * Says, from a result and the first four inputs, whether the GPU may legally give another result. The result is then
   * unsure in that lane.
   */
  readonly mayDiffer?: (result: number, a: number, b: number, c: number, d: number) => boolean
  /** Set if the result is one 32-bit half of a double. The executor then computes that double once for both halves. */
  readonly wordOf?: { readonly double: DoubleOperation; readonly isUpper: boolean }
}

/** Computes a double from the words of its inputs. */
export interface DoubleOperation {
  readonly compute: Compute
  /**
   * Says whether the GPU may legally give another result. It gets the computed double and the first four input words.
   */
  readonly mayDiffer?: Operation['mayDiffer']
}

/** A memory access, for which each lane gives its own address. Shared and local addresses have no upper word. */
export interface Access {
  readonly space: AddressSpace
  readonly direction: Direction
  /** The size in bytes. The address must be a multiple of it. */
  readonly size: number
  readonly low: Value
  readonly high: Value
  /** A lane where this is 0 makes no access. */
  readonly enabled: Value
  /** True if the program expects other threads to write there at any time. */
  readonly isVolatile?: boolean
}

/** An atomic's read-modify-write step. It changes `cell`, the words in memory, in place. */
export type Update = (cell: number[], operands: readonly number[]) => void

export type Value = { readonly inputs: readonly Value[] } & (
  | { readonly kind: 'number'; readonly value: number }
  | { readonly kind: 'unknown' }
  | { readonly kind: 'register'; readonly id: RegisterId }
  /** A special register, by its name in SASS such as SR_TID.X, or one of `LANE_SETS`. */
  | { readonly kind: 'special'; readonly name: string }
  /** A read of a constant bank. Its one input is the offset of the word in that bank. */
  | { readonly kind: 'constant'; readonly bank: number }
  | { readonly kind: 'operation'; readonly operation: Operation }
  /**
   * A choice, whose inputs are a condition and two values. With `isGuard`, the condition acts like a guard predicate:
   * it only says whether something happens, and does not count as a source of the result.
   */
  | { readonly kind: 'select'; readonly isGuard: boolean }
  /** A value from another lane. The inputs are the value and the lane to take it from. */
  | { readonly kind: 'shuffle' }
  /** One value, joined over the lanes that execute the instruction. */
  | { readonly kind: 'reduction'; readonly join: (a: number, b: number) => number }
  /**
   * The inputs of a load, a store and an atomic start with the `low`, `high` and `enabled` of their access. A load
   * extends its bytes with zeros.
   */
  | { readonly kind: 'load'; readonly access: Access; readonly byte: number; readonly size: number }
  | { readonly kind: 'store'; readonly access: Access; readonly byte: number; readonly size: number }
  /** An atomic update. Its result is the first 32 bits of what memory held before the update. */
  | { readonly kind: 'atomic'; readonly access: Access; readonly update: Update }
  /** One of the upper words that a wide atomic found in memory. Its input is that atomic. */
  | { readonly kind: 'atomic-word'; readonly word: number }
  /**
   * A bulk copy. Its inputs are both words of the destination, `enabled`, the byte count and both words of the source.
   * With no source, what arrives is unknown.
   */
  | { readonly kind: 'copy'; readonly to: AddressSpace; readonly from: AddressSpace | null }
)

export type ValueOf<Kind extends Value['kind']> = Extract<Value, { kind: Kind }>

/**
 * The names of two pseudo special registers: the masks of the lanes that are at this instruction, and of those that
 * have not exited.
 */
export const LANE_SETS = { active: 'ACTIVE_LANES', live: 'LIVE_LANES' } as const

const NO_INPUTS: readonly Value[] = []

export const number = (value: number): Value => ({ kind: 'number', inputs: NO_INPUTS, value: value | 0 })
export const register = (id: RegisterId): Value => ({ kind: 'register', inputs: NO_INPUTS, id })
export const special = (name: string): Value => ({ kind: 'special', inputs: NO_INPUTS, name })
export const constant = (bank: number, offset: Value): Value => ({ kind: 'constant', inputs: [offset], bank })
export const shuffle = (value: Value, lane: Value): Value => ({ kind: 'shuffle', inputs: [value, lane] })
export const reduction = (join: (a: number, b: number) => number, value: Value): Value => ({
  kind: 'reduction',
  inputs: [value],
  join,
})

export const UNKNOWN: Value = { kind: 'unknown', inputs: NO_INPUTS }
export const ZERO = number(0)
export const ONE = number(1)
export const LANE = special('SR_LANEID')

/** Gives the number if a value is a literal, and null otherwise. */
export const numberIn = (value: Value): number | null => (value.kind === 'number' ? value.value : null)

export function computeWith({ compute }: Operation, words: ArrayLike<number>): number {
  return compute(words[0] ?? 0, words[1] ?? 0, words[2] ?? 0, words[3] ?? 0, words[4] ?? 0, words[5] ?? 0)
}

export function apply(what: Operation | Compute, ...inputs: Value[]): Value {
  const {
    compute,
    linearIn = 0,
    isSettled,
    isFloat,
    isApproximate,
    mayDiffer,
    wordOf,
  }: Operation = typeof what === 'function' ? { compute: what } : what
  // All operations get the same fields, so that V8 sees one shape in the executor's inner loop.
  const operation = { compute, linearIn, isSettled, isFloat, isApproximate, mayDiffer, wordOf }
  if (isApproximate || mayDiffer || !inputs.every(({ kind }) => kind === 'number'))
    return { kind: 'operation', inputs, operation }
  const result = computeWith(operation, inputs.map(numberIn) as number[])
  return Number.isNaN(result) ? UNKNOWN : number(result)
}

/** Passes a value on unchanged, but marks it as one that the GPU may compute differently. */
export const loosely = (value: Value): Value => apply({ compute: (word) => word, mayDiffer: () => true }, value)

export function select(condition: Value, ifSet: Value, ifClear: Value, isGuard = false): Value {
  if (condition.kind === 'number') return condition.value ? ifSet : ifClear
  return { kind: 'select', inputs: [condition, ifSet, ifClear], isGuard }
}

const addressOf = ({ low, high, enabled }: Access): Value[] => [low, high, enabled]

export function load(access: Access, byte: number, size = Math.min(access.size, 4)): Value {
  return { kind: 'load', inputs: addressOf(access), access, byte, size }
}

export function store(access: Access, byte: number, data: Value, size = Math.min(access.size, 4)): Value {
  return { kind: 'store', inputs: [...addressOf(access), data], access, byte, size }
}

/**
 * Describes an atomic, and gives the words that memory held before it, the lowest first. Evaluating the first word
 * performs the update.
 */
export function atomic(access: Access, update: Update, operands: readonly Value[]): Value[] {
  const first: Value = { kind: 'atomic', inputs: [...addressOf(access), ...operands], access, update }
  return Array.from({ length: Math.ceil(access.size / 4) }, (_, word) =>
    word === 0 ? first : { kind: 'atomic-word', inputs: [first], word },
  )
}
