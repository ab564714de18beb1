import type { Hex } from '../../parsers/bytes/hex'

/** `recorded`: the input says so. `derived`: it follows from the input. `suspected`: it is the likeliest reading. */
export type Confidence = 'recorded' | 'derived' | 'suspected'

/** Names a function among the inputs of one run. It is opaque, and means nothing in another run. */
export type FunctionId = string

/** Names a warp among the inputs of one run, likewise. */
export type WarpId = string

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

/** A sentence or two, with how it is known. */
export interface Claim {
  text: string
  confidence: Confidence
  evidence: Evidence[]
}

/** Something that a reader would want and the inputs cannot tell. It reads "Unknown: `what`, because `because`." */
export interface Unknown {
  what: string
  because: string
  /** How to capture it next time, as a sentence. */
  remedy: string | null
}

export function weakest(...all: Confidence[]): Confidence {
  return all.includes('suspected') ? 'suspected' : all.includes('derived') ? 'derived' : 'recorded'
}
