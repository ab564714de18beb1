import type { Hex } from '../../parsers/bytes/hex'

/** `recorded`: the input says so. `derived`: it follows from the input. `suspected`: it is the likeliest reading. */
export type Confidence = 'recorded' | 'derived' | 'suspected'

/** Names a function among the inputs of one run. It is opaque, and means nothing in another run. */
export type FunctionId = string

/** Names a warp among the inputs of one run. Like a `FunctionId`, it is opaque. */
export type WarpId = string

/**
 * The prefix of a placeholder id. A saved case uses such an id for a function or a warp that its report mentions but
 * that was not saved.
 */
export const LEFT_OUT = 'left-out'

export const isLeftOut = (id: FunctionId): boolean => id.startsWith(LEFT_OUT)

export type Evidence =
  | { kind: 'instruction'; functionId: FunctionId; offset: Hex }
  | { kind: 'lane'; warpId: WarpId; lane: number }
  | { kind: 'argument'; index: number }
  /** An index into the report's `findings`. */
  | { kind: 'finding'; index: number }
  /** An index into the report's `waits`. */
  | { kind: 'wait'; index: number }
  /** A 1-based line of a text input. */
  | { kind: 'line'; input: string; line: number }

/** A statement in a report, of a sentence or two, with its confidence and its evidence. */
export interface Claim {
  text: string
  confidence: Confidence
  evidence: Evidence[]
  /** True if the cause is known, and this claim is only evidence for it or background. */
  isDetail?: boolean
}

/**
 * Something that a reader would want to know and the inputs do not show. It is printed as "Unknown: `what`, because
 * `because`."
 */
export interface Unknown {
  what: string
  because: string
  /** A sentence on how to capture the missing information next time. */
  remedy: string | null
  /** True if the cause is known, and does not depend on this unknown. */
  isDetail?: boolean
}

export function weakest(...all: Confidence[]): Confidence {
  return all.includes('suspected') ? 'suspected' : all.includes('derived') ? 'derived' : 'recorded'
}

const FUNCTION_FIELDS = new Set(['functionId', 'currentFunctionId', 'goodFunctionId'])

export interface Renumbering {
  function(id: FunctionId): FunctionId
  warp(id: WarpId): WarpId
}

/**
 * Deep-copies plain data, passing each string through `replace`. `field` is the name of the property that holds the
 * string, or that holds the array with the string in it.
 */
export function mapStrings<T>(value: T, replace: (text: string, field: string) => string, field = ''): T {
  if (typeof value === 'string') return replace(value, field) as T
  if (Array.isArray(value)) return value.map((item: unknown) => mapStrings(item, replace, field)) as T
  if (typeof value !== 'object' || value === null) return value
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, mapStrings(item, replace, key)])) as T
}

export function renumber<T>(value: T, to: Renumbering): T {
  return mapStrings(value, (text, field) =>
    FUNCTION_FIELDS.has(field) ? to.function(text) : field === 'warpId' ? to.warp(text) : text,
  )
}

/** The functions and warps that a report, or a part of one, refers to, in order. */
export function idsIn(value: unknown): { functions: FunctionId[]; warps: WarpId[] } {
  const [functions, warps] = [new Set<FunctionId>(), new Set<WarpId>()]
  renumber(value, { function: (id) => (functions.add(id), id), warp: (id) => (warps.add(id), id) })
  return { functions: [...functions], warps: [...warps] }
}

/**
 * Changes the number that an id starts with. A function id starts with the number of its module, and a warp id with the
 * number of its input.
 */
export function withFirstNumber(id: string, change: (first: number) => number): string {
  return id.replace(/^\d+/, (first) => String(change(Number(first))))
}
