import type { Hex } from '../../parsers/bytes/hex'
import type { Argument, ArgumentField } from './arguments'
import type { Confidence } from './claims'
import type { HostFrame } from './frames'

export const CAUSE_KINDS = [
  'index',
  'pointer',
  'extent',
  'overflow',
  'alignment',
  'size',
  'tensor-map',
  'miscompile',
  'freed',
  'overrun',
] as const

/** The root cause of a fault: the one thing that the user should fix. */
export interface Cause {
  kind: (typeof CAUSE_KINDS)[number]
  confidence: Confidence
  /**
   * The value as source would spell it: `block_tables[89]`, `p.in_stride`. An argument with no known name is `arg4`.
   */
  name: string | null
  /** Hex for a pointer, otherwise decimal. */
  value: string | null
  /** The bound that an assert compared the value with. */
  bound: string | null
  /** The argument that is the value, or that points to the array holding it. */
  argument: number | null
  /** If `argument` is a struct, the byte offset of the member within it. */
  byte: number | null
  /** The value's index in that array, taking the elements to be as wide as the value. */
  element: number | null
  /** For an overflow, the offset of the instruction whose result wrapped around. */
  offset: Hex | null
  /** The faulting address as an expression, whose terms are spelled as `name` is. */
  formula: string | null
  /** With a record, the lines of the host program to look at, the likeliest first. */
  frames: HostFrame[]
}

/** The descriptor of a TMA copy. Its lists start with the innermost dimension. */
export interface TensorMap {
  /** The address of the descriptor itself. */
  address: Hex | null
  /** If the map is passed as a kernel argument, that argument's index. `byte` is the map's offset within it. */
  argument: number | null
  byte: number | null
  mode: 'tiled' | 'im2col'
  elementType: string | null
  base: Hex
  dims: number[]
  /** In bytes. */
  strides: number[]
  /** Null for im2col. */
  box: number[] | null
  coordinates: number[] | null
  /** The first and the last byte that the copy touches. */
  touched: [Hex, Hex] | null
}

/**
 * Where a value of the program is stored: a root such as an argument, and the chain of indexed loads that leads from
 * the root to the value, as in `table[3][5]`.
 */
export interface ValuePlace {
  argument: number | null
  /** If `argument` is a struct, the byte offset of the member within it. */
  byte: number | null
  /** The name of the root: an argument, a field, a variable of the module, or a built-in such as `blockIdx.x`. */
  name: string | null
  /** The index of each load on the way from the root, or null for one that is unknown. */
  elements: (number | null)[]
  /** For each load of a struct's member, how the source spells that step: `[2].charge`, `->next`. */
  members?: (string | null)[]
}

export function placeText({ argument, byte, name, elements, members }: ValuePlace): string {
  const root = name ?? `arg${argument}${byte === null ? '' : `.byte${byte}`}`
  return root + elements.map((element, nth) => (element !== null && members?.[nth]) || `[${element ?? '?'}]`).join('')
}

export function newCause(
  kind: Cause['kind'],
  confidence: Confidence,
  place: ValuePlace | null,
  more: Partial<Cause> = {},
): Cause {
  // A value that takes two or more loads to reach is not in the array that the argument points to, so `argument`,
  // `byte` and `element` stay null for it.
  const near = place && place.elements.length <= 1 ? place : null
  return {
    kind,
    confidence,
    name: place && placeText(place),
    value: null,
    bound: null,
    argument: near?.argument ?? null,
    byte: near?.byte ?? null,
    element: near?.elements[0] ?? null,
    offset: null,
    formula: null,
    frames: [],
    ...more,
  }
}

/**
 * Whether a cause's value was loaded from memory rather than passed as an argument. An index in the name does not
 * settle that, because an array inside a struct argument is indexed too. Such a cause has no `element`.
 */
export const liesInMemory = ({ name, argument, element }: Cause): boolean =>
  element !== null || /\[\?\]|->/.test(name ?? '') || (argument === null && name?.includes('[') === true)

/** Picks the first `most` fields of a struct argument, plus the field that holds the cause if it comes later. */
export function fieldsToShow(
  { index, fields }: Argument,
  cause: Cause | null,
  most: number,
): { field: ArgumentField; isCause: boolean }[] {
  const byte = cause?.argument === index ? (cause.byte ?? -1) : -1
  return fields
    .map((field) => ({ field, isCause: byte >= field.byte && byte < field.byte + field.size }))
    .filter(({ isCause }, nth) => isCause || nth < most)
}

/** Splits a formula into terms and operators, which alternate. The pieces at even indices are names or numbers. */
export const formulaPieces = (formula: string): string[] => formula.split(/( [-+×] \(?(?:- )?|\)$)/)

/** Lists the program values that a cause names: first the value to fix, then the other terms of the address formula. */
export function namesIn({ name, formula }: Cause): string[] {
  const terms = formulaPieces(formula ?? '').filter((piece, nth) => nth % 2 === 0 && /^[^\d]/.test(piece))
  return [...new Set([...(name === null ? [] : [name]), ...terms])]
}
